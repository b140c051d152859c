"""LLVM's pure operations in our IR. An integer is held as a signed one of 8 to 64 bits, and a pointer as an int64."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.cpp.llvm.model import REGISTER, Scalar, Type
from jumar.ir import Value
from jumar.isa.records import NotSimulated

_OPERATIONS = {"udiv": "div", "sdiv": "div", "urem": "rem", "srem": "rem", "lshr": "shr", "ashr": "shr"}
_UNSIGNED = ("udiv", "urem", "lshr")


def dtype_of(type_: Type) -> Any:
    """A register is held as a vector of bytes, and all else has a dtype."""
    assert isinstance(type_, Scalar)
    if type_ == REGISTER:
        return ir.u8[REGISTER.size]
    if type_.bits > 64:
        raise NotSimulated("the scalar unit has no 128-bit integers and no long double")
    return type_.float_type or (ir.bool_ if type_.bits == 1 else ir.signed(type_.size * 8))


def wrapped(value: Value, type_: Any) -> Value:
    """An integer of an odd width, such as a bit-field's, keeps its sign in the spare bits."""
    spare = value.dtype.bits - type_.bits
    return value << spare >> spare if spare else value


def unsigned(value: Value, type_: Any) -> Value:
    if value.dtype is ir.bool_:
        return value.to(ir.u8)
    number = value.to(ir.unsigned(value.dtype.bits))
    return number if type_.bits == value.dtype.bits else number & (1 << type_.bits) - 1


def signed(value: Value) -> Value:
    return -value.to(ir.i8) if value.dtype is ir.bool_ else value


def binary(op: str, type_: Type, left: Value, right: Value) -> Value:
    dtype = left.dtype
    if dtype.is_float:
        return ir.binary(op[1:], left, right)
    if dtype is ir.bool_ and op not in ("and", "or", "xor"):
        return binary(op, Scalar(8), left.to(ir.i8), right.to(ir.i8)) & 1 != 0
    if op in _UNSIGNED:
        left, right = unsigned(left, type_), unsigned(right, type_)
    return wrapped(ir.binary(_OPERATIONS.get(op, op), left, right).to(dtype), type_)


def compare_integers(predicate: str, type_: Type, left: Value, right: Value) -> Value:
    if predicate[0] == "u":
        left, right = unsigned(left, type_), unsigned(right, type_)
    elif predicate[0] == "s":
        left, right = signed(left), signed(right)
    return ir.binary(predicate[-2:], left, right)


def compare_floats(predicate: str, left: Value, right: Value) -> Value:
    """An unordered predicate holds where its opposite, ordered one does not."""
    opposites = {"ueq": "one", "une": "oeq", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt", "uno": "ord"}
    if predicate in opposites:
        return ~compare_floats(opposites[predicate], left, right)
    if predicate == "ord":
        return (left == left) & (right == right)
    if predicate == "one":
        return (left < right) | (left > right)
    return ir.as_value(predicate == "true") if predicate in ("true", "false") else ir.binary(predicate[1:], left, right)


def cast(op: str, source: Type, target: Type, value: Value) -> Value:
    dtype = dtype_of(target)
    if op == "bitcast":
        return value.view(dtype)
    if op in ("fptrunc", "fpext"):
        return value.to(dtype)
    if op == "fptoui":
        value = value.to(ir.unsigned(max(dtype.bits, 8)))
    elif op != "fptosi":
        value = signed(value) if op in ("sext", "sitofp", "trunc") else unsigned(value, source)
    if dtype is ir.bool_:
        return value.to(ir.i8) & 1 != 0
    return value.to(dtype) if dtype.is_float else wrapped(value.to(dtype), target)


def _as_unsigned(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: function(*(value.to(ir.unsigned(value.dtype.bits)) for value in values)).to(values[0].dtype)


def _ignoring_nan(function: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    return lambda left, right: ir.select(right != right, left, function(left, right))


def _round_away(value: Value) -> Value:
    whole = ir.unary("trunc", value)
    return ir.select(abs(value - whole) >= 0.5, whole + ir.binary("copysign", ir.const(1, value.type), value), whole)


def _swap_bytes(value: Value) -> Value:
    last = value.dtype.size - 1
    return sum(((value >> 8 * byte & 0xFF) << 8 * (last - byte) for byte in range(last + 1)), ir.const(0, value.type))


def _funnel_left(high: Value, low: Value, count: Value) -> Value:
    return high << count | low >> 1 >> ~count


def _in_class(value: Value, classes: Value) -> Value:
    """`classes` has a bit for each of: two kinds of NaN, and from minus infinity up to infinity in eight steps."""
    bits = value.view(ir.signed(value.dtype.bits))
    infinity = ir.const(float("inf"), value.type).view(bits.dtype)
    magnitude = bits & bits.dtype.max
    steps = ((magnitude != 0), (magnitude >= infinity & -infinity), (magnitude >= infinity))
    rank = sum((step.to(ir.i32) for step in steps), ir.const(0, ir.i32))
    return classes >> ir.select(value != value, 1, ir.select(bits < 0, 5 - rank, 6 + rank)) & 1 != 0


def _unary(op: str) -> Callable[..., Value]:
    return lambda value, *flags: ir.unary(op, value)


INTRINSICS: dict[str, Callable[..., Value]] = {
    **{name: _unary(name) for name in ("sqrt", "floor", "ceil", "trunc", "rint", "abs")},
    **{name: _unary(op) for name, op in {"fabs": "abs", "ctpop": "popcount", "ctlz": "clz", "cttz": "ctz"}.items()},
    **dict.fromkeys(("nearbyint", "roundeven"), _unary("rint")),
    "round": _round_away,
    "smin": ir.minimum,
    "smax": ir.maximum,
    "umin": _as_unsigned(ir.minimum),
    "umax": _as_unsigned(ir.maximum),
    "minnum": _ignoring_nan(ir.minimum),
    "maxnum": _ignoring_nan(ir.maximum),
    "copysign": lambda left, right: ir.binary("copysign", left, right),
    "fma": ir.fma,
    "bswap": _as_unsigned(_swap_bytes),
    "fshl": _as_unsigned(_funnel_left),
    "is.fpclass": _in_class,
    "expect": lambda value, expected: value,
    "is.constant": lambda value: ir.as_value(False),
    "threadlocal.address": lambda address: address,
}
"""By their names, without `llvm.` and the types."""
