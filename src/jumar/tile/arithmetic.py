"""TIR's operators and mathematical functions, on scalars or on any number of lanes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.footprint import Place
from jumar.isa.records import NotSimulated
from jumar.tile import tir
from jumar.tile.tir import Node

if TYPE_CHECKING:
    from jumar.tile.importer import Handler, Importer

_WIDENING_OPERATORS = ("Add", "Sub", "Mul", "Div", "Mod", "FloorDiv", "FloorMod")
_WIDENING_CALLS = ("tirx.shift_left", "tirx.shift_right", *(f"tirx.bitwise_{op}" for op in ("and", "or", "xor", "not")))
_NAN_CODE = 0x7F
"""A NaN in both of the signed 8-bit floats."""


def _is_coded(dtype: DType) -> bool:
    """Whether the IR holds it as bits, and cannot compute with it."""
    return dtype.bits == 4 or (dtype.bits == 8 and dtype.is_float)


def cast(value: Value, source: DType, target: DType) -> Value:
    """C++'s conversion. Into an 8-bit float it saturates, and keeps a NaN."""
    if source is target:
        return value
    if 4 in (source.bits, target.bits):
        raise NotSimulated(f"a cast from {source} to {target} needs T.simd.vcvt")
    if _is_coded(source):
        value = numerics.widen(value, source)
    if _is_coded(target):
        wide = value.to(ir.f32)
        return ir.select(wide != wide, _NAN_CODE, numerics.narrow(wide, target, saturate=True))
    return value != 0 if target is ir.bool_ else value.to(target)


def _number(importer: Importer, node: Node) -> Value:
    """An operand as C++ sees it: an 8-bit float is a float, and sums of short integers are not cut short."""
    dtype = tir.dtype_of(node)
    is_short = dtype.is_integer and dtype.bits in (8, 16) and tir.lanes_of(node) == 1
    if is_short and tir.kind(node) in _WIDENING_OPERATORS:
        return apply(importer, tir.kind(node), _number(importer, node.a), _number(importer, node.b))
    if is_short and tir.is_call(node, *_WIDENING_CALLS):
        return _FUNCTIONS[tir.operation(node).removeprefix("tirx.")](*(_number(importer, arg) for arg in node.args))
    value = importer.expr(node)
    if isinstance(value, Place):
        return value.address.to(ir.u64)
    return value.to(ir.i32) if is_short else cast(value, dtype, ir.f32) if _is_coded(dtype) else value


def _constant(number: float, node: Node) -> Value:
    dtype = tir.dtype_of(node)
    return cast(ir.const(number, ir.f32), ir.f32, dtype) if _is_coded(dtype) else ir.const(number, tir.type_of(node))


def apply(importer: Importer, operator: str, a: Value, b: Value) -> Value:
    """One of TIR's binary operators, by the name of its node."""
    if operator in ("Div", "Mod", "FloorDiv", "FloorMod") and b.dtype.is_integer:
        importer.require(b != 0, "invalid-argument", "division by zero")
    return _BINARY[operator](a, b)


def _operator(importer: Importer, node: Node) -> Value:
    result = apply(importer, tir.kind(node), _number(importer, node.a), _number(importer, node.b))
    return cast(result, result.dtype, tir.dtype_of(node))


def _binary(op: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: ir.binary(op, a, b)


def _power_of_two(value: Value) -> int | None:
    known = value.value if isinstance(value, ir.Const) else None
    return known if isinstance(known, int) and known > 0 and known.bit_count() == 1 else None


def floor_div(a: Value, b: Value) -> Value:
    if a.dtype.is_float:
        return _FUNCTIONS["floor"](a / b)
    if divisor := _power_of_two(b):
        return a >> divisor.bit_length() - 1
    return a // b - _rounds_up(a % b, b).to(a.dtype)


def floor_mod(a: Value, b: Value) -> Value:
    if a.dtype.is_float:
        return a - floor_div(a, b) * b
    if divisor := _power_of_two(b):
        return a & divisor - 1
    rest = a % b
    return ir.select(_rounds_up(rest, b), rest + b, rest)


def _rounds_up(rest: Value, divisor: Value) -> Value:
    return (rest != 0) & ((rest ^ divisor) < 0)


def _extreme(pick: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    """As C's fmin and fmax do, prefer a number to a NaN."""
    return lambda a, b: ir.select(b != b, a, pick(a, b)) if a.dtype.is_float else pick(a, b)


minimum, maximum = _extreme(ir.minimum), _extreme(ir.maximum)


def _choice(importer: Importer, condition: Node, then: Node, otherwise: Node) -> Value:
    return importer.choose(importer.expr(condition), lambda: importer.expr(then), lambda: importer.expr(otherwise))


def _and(importer: Importer, node: Node) -> Value:
    return importer.choose(importer.expr(node.a), lambda: importer.expr(node.b), lambda: ir.as_value(False))


def _or(importer: Importer, node: Node) -> Value:
    return importer.choose(importer.expr(node.a), lambda: ir.as_value(True), lambda: importer.expr(node.b))


def _cast(importer: Importer, node: Node) -> Any:
    if tir.is_handle(node) or tir.is_handle(node.value):
        return _reinterpreted(importer, node.value, node)
    source, target = tir.dtype_of(node.value), tir.dtype_of(node)
    if source.is_integer and source.bits > 4:
        value = _number(importer, node.value)
        return cast(value, value.dtype, target)
    return cast(importer.expr(node.value), source, target)


def _reinterpreted(importer: Importer, source: Node, target: Node) -> Any:
    value = importer.expr(source)
    if tir.is_handle(target):
        return value if tir.is_handle(source) else importer.pointer_to(value.to(ir.i64))
    if isinstance(value, Place):
        return value.address.to(tir.dtype_of(target))
    return importer.reinterpret(value, source, target)


_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    **{name: _binary(name.lower()) for name in ("Add", "Sub", "Mul", "Div", "EQ", "NE", "LT", "LE", "GT", "GE")},
    "Mod": lambda a, b: _libm("fmod")(a, b) if a.dtype.is_float else a % b,
    "FloorDiv": floor_div,
    "FloorMod": floor_mod,
    "Min": minimum,
    "Max": maximum,
}
OPERATORS: dict[str, Handler] = {
    "IntImm": lambda importer, node: ir.const(node.value, tir.type_of(node)),
    "FloatImm": lambda importer, node: _constant(node.value, node),
    "Cast": _cast,
    **dict.fromkeys(_BINARY, _operator),
    "And": _and,
    "Or": _or,
    "Not": lambda importer, node: ~importer.expr(node.a),
    "Select": lambda importer, node: _choice(importer, node.condition, node.true_value, node.false_value),
}


def _libm(name: str) -> Callable[..., Value]:
    """The host's function, in double precision so that the rounded result is the same on every host."""

    def function(*operands: Value) -> Value:
        type_ = ir.common_type(*operands)
        wide = [ir.coerce(operand, type_).to(ir.f64) for operand in operands]
        if not wide[0].lanes:
            return ir.coerce(ir.invoke(name, *wide, returns=ir.f64), type_)
        result = ir.declare(wide[0].type)
        with ir.loop(wide[0].lanes) as lane:
            result.set(ir.insert(result.get(), lane, ir.invoke(name, *(x[lane] for x in wide), returns=ir.f64)))
        return ir.coerce(result.get(), type_)

    return function


def _widened(function: Callable[..., Value], in_f64: Callable[..., Value] | None = None) -> Callable[..., Value]:
    """Narrow floats are computed as float32. `in_f64` is for doubles, where `function` cannot take them."""

    def compute(*operands: Value) -> Value:
        dtype = operands[0].dtype
        if dtype is ir.f64:
            return (in_f64 or function)(*operands)
        return function(*(operand.to(ir.f32) for operand in operands)).to(dtype)

    return compute


def _round_half_away(x: Value) -> Value:
    whole = ir.unary("trunc", x)
    return ir.select(abs(x - whole) >= 0.5, whole + ir.binary("copysign", 1.0, x), whole)


def _unary(op: str) -> Callable[[Value], Value]:
    return lambda x: ir.unary(op, x)


sine, cosine, power = _libm("sin"), _libm("cos"), _libm("pow")
_TRANSCENDENTAL = "tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf log10 log1p hypot fmod"
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _libm(name) for name in _TRANSCENDENTAL.split()},
    "sin": sine,
    "cos": cosine,
    "pow": power,
    "exp10": lambda x: power(ir.const(10, x.dtype), x),
    "exp": _widened(numerics.exp, _libm("exp")),
    "exp2": _widened(numerics.exp2, _libm("exp2")),
    "log": _widened(numerics.ln, _libm("log")),
    "log2": _widened(numerics.log2, _libm("log2")),
    "rsqrt": _widened(numerics.rsqrt, lambda x: 1.0 / ir.unary("sqrt", x)),
    "sigmoid": _widened(lambda x: 1.0 / (1.0 + _FUNCTIONS["exp"](-x))),
    **{name: _widened(_unary(name)) for name in ("sqrt", "floor", "ceil", "trunc")},
    "nearbyint": _widened(_unary("rint")),
    "round": _widened(_round_half_away),
    "fabs": abs,
    "copysign": _widened(_binary("copysign")),
    "fma": _widened(ir.fma),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "popcount": _unary("popcount"),
    "clz": _unary("clz"),
    "bitwise_and": _binary("and"),
    "bitwise_or": _binary("or"),
    "bitwise_xor": _binary("xor"),
    "bitwise_not": _unary("not"),
    "shift_left": _binary("shl"),
    "shift_right": _binary("shr"),
    "likely": lambda x: x,
}


def _function(function: Callable[..., Value]) -> Handler:
    def handler(importer: Importer, call: Node) -> Value:
        result = function(*(_number(importer, arg) for arg in call.args))
        return cast(result, result.dtype, tir.dtype_of(call))

    return handler


def _large_constant(importer: Importer, call: Node) -> Value:
    low, high = (int(arg) for arg in call.args)
    return ir.const(high << 32 | low, tir.type_of(call))


OPERATIONS: dict[str, Handler] = {
    **{f"tirx.{name}": _function(function) for name, function in _FUNCTIONS.items()},
    "tirx.if_then_else": lambda importer, call: _choice(importer, *call.args),
    "tirx.reinterpret": lambda importer, call: _reinterpreted(importer, call.args[0], call),
    "tirx.large_uint_imm": _large_constant,
    "tl.infinity": lambda importer, call: _constant(math.inf, call),
}
