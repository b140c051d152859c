"""C's mathematical functions and conversions. Each works on a scalar, or on every lane of a vector."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from jumar import ir
from jumar.chips import Arch
from jumar.ir import DType, Value, ValueType
from jumar.isa import numerics
from jumar.isa.builtins.operands import built_in, unspelt
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, Scalar, Static
from jumar.isa.records import WHOLE_CHIPS, Api, Arguments, Context
from jumar.isa.signatures import Verbatim, builtin

Function = Callable[..., Value]

LANEWISE: dict[str, Any] = {"pure": True, "inline": True, "runs_in": Context.ANY}
_NAN_CODE = 0x7F
"""A NaN in both of the signed 8-bit floats."""


def libm(name: str, first: DType = ir.f64) -> Function:
    """The host's function, in double precision so that the rounded result is the same on every host.

    `first` is the type of its first parameter.
    """

    def function(*operands: Value) -> Value:
        type_ = ir.common_type(*operands[first is not ir.f64 :])
        wide = [ir.coerce(operand, type_).to(ir.f64) for operand in operands]
        wide[0] = wide[0].to(first)
        if not wide[0].lanes:
            return ir.coerce(ir.invoke(name, *wide, returns=ir.f64), type_)
        result = ir.declare(wide[-1].type)
        with ir.loop(wide[0].lanes) as lane:
            result.set(ir.insert(result.get(), lane, ir.invoke(name, *(x[lane] for x in wide), returns=ir.f64)))
        return ir.coerce(result.get(), type_)

    return function


def _widened(function: Function, in_f64: Function | None = None) -> Function:
    """Narrow floats are computed as float32. `in_f64` is for doubles, where `function` cannot take them."""

    def compute(*operands: Value) -> Value:
        dtype = operands[0].dtype
        if dtype is ir.f64:
            return (in_f64 or function)(*operands)
        return function(*(operand.to(ir.f32) for operand in operands)).to(dtype)

    return compute


def _extreme(pick: Function) -> Function:
    """As C's fmin and fmax do, prefer a number to a NaN."""
    return lambda a, b: ir.select(b != b, a, pick(a, b)) if a.dtype.is_float else pick(a, b)


def _round_half_away(x: Value) -> Value:
    whole = ir.unary("trunc", x)
    return ir.select(abs(x - whole) >= 0.5, whole + ir.binary("copysign", 1.0, x), whole)


def _unary(op: str) -> Function:
    return _widened(lambda x: ir.unary(op, x))


minimum, maximum, _exp = _extreme(ir.minimum), _extreme(ir.maximum), _widened(numerics.exp, libm("exp"))
_TRANSCENDENTAL = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf log10 log1p"
_OF_ONE: dict[str, Function] = {
    **{name: libm(name) for name in _TRANSCENDENTAL.split()},
    "exp": _exp,
    "exp2": _widened(numerics.exp2, libm("exp2")),
    "exp10": lambda x: libm("pow")(ir.const(10, x.dtype), x),
    "log": _widened(numerics.ln, libm("log")),
    "log2": _widened(numerics.log2, libm("log2")),
    "rsqrt": _widened(numerics.rsqrt, lambda x: 1.0 / ir.unary("sqrt", x)),
    "sigmoid": _widened(lambda x: 1.0 / (1.0 + _exp(-x))),
    **{name: _unary(name) for name in ("sqrt", "floor", "ceil", "trunc")},
    "nearbyint": _unary("rint"),
    "round": _widened(_round_half_away),
}
_OF_TWO: dict[str, Function] = {
    **{name: libm(name) for name in ("pow", "atan2", "hypot", "fmod")},
    "copysign": _widened(lambda x, y: ir.binary("copysign", x, y)),
    "fmin": minimum,
    "fmax": maximum,
}
_TESTS: dict[str, Function] = {
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
}


def _shaped_like(value: Value, dtype: DType) -> ValueType:
    return dtype[value.lanes] if value.lanes else dtype


def function_record(name: str, function: Function, parameters: str, returns: DType | None = None) -> Api:
    def result(args: Arguments) -> ValueType:
        floats = (value for parameter, value in args.items() if parameter != "n")
        return _shaped_like(args["x"], returns) if returns else ir.common_type(*floats)

    # C's library declares these, so our headers do not.
    arguments = ", ".join(f"{{{parameter}}}" for parameter in parameters)
    text = "(1 / (1 + expf(-{x})))" if name == "sigmoid" else f"{name}{'' if name in _TESTS else 'f'}({arguments})"
    spelling = None if "." in name else Verbatim(text, name)

    def body(m: Machine, **operands: Value) -> Value:
        return function(*operands.values())

    operands = dict.fromkeys(parameters, Scalar())
    return Api(name, spelling, operands, body, result=result, chips=(Arch.A950,), **LANEWISE)


FUNCTIONS = {
    **{name: function_record(name, function, "x") for name, function in _OF_ONE.items()},
    **{name: function_record(name, function, "xy") for name, function in _OF_TWO.items()},
    **{name: function_record(name, function, "x", ir.bool_) for name, function in _TESTS.items()},
    "fma": function_record("fma", _widened(ir.fma), "xyz"),
}


def is_coded(dtype: DType) -> bool:
    """Whether the IR holds it as bits, and cannot compute with it."""
    return dtype.bits == 4 or (dtype.bits == 8 and dtype.is_float)


@unspelt(
    "conversion",
    {"x": Scalar(), "source": Static(DType), "target": Static(DType), "saturate": FLAG},
    "jumar::word(jumar::convert<{source}, {target}, {saturate}>({x}))",
    result=lambda args: _shaped_like(args["x"], ir.u8 if is_coded(args["target"]) else args["target"]),
    **LANEWISE,
)
def CONVERT(m: Machine, x: Value, source: DType, target: DType, saturate: bool) -> Value:
    """A coded float is held as its bits. Into one with `saturate`, a NaN stays but an infinity does not."""
    if target.is_float and not saturate:
        result = numerics.convert(x, source, target)
        return result.view(ir.u8) if is_coded(target) else result
    value = numerics.widen(x, source) if is_coded(source) else x
    if not is_coded(target):
        return value.to(target)
    wide = value.to(ir.f32)
    return ir.select(wide != wide, _NAN_CODE, numerics.narrow(wide, target, saturate=True))


_SMALL_FLOAT: dict[str, Any] = {**LANEWISE, "chips": WHOLE_CHIPS}


@built_in(
    builtin("jumar_widen", "dtype"),
    {"bits": Scalar(ir.u8), "dtype": Static(DType)},
    result=lambda args: _shaped_like(args["bits"], ir.f32),
    **_SMALL_FLOAT,
)
def WIDEN(m: Machine, bits: Value, dtype: DType) -> Value:
    """C++'s conversion of an 8-bit float."""
    return numerics.widen(bits.to(ir.u8), dtype)


@built_in(
    builtin("jumar_narrow", "dtype"),
    {"x": Scalar(ir.f32), "dtype": Static(DType)},
    result=lambda args: _shaped_like(args["x"], ir.u8),
    **_SMALL_FLOAT,
)
def NARROW(m: Machine, x: Value, dtype: DType) -> Value:
    """C++'s conversion to an 8-bit float, which saturates as the vector unit's does."""
    rounding = numerics.Rounding.ROUND if dtype is ir.hif8 else numerics.Rounding.RINT
    return numerics.narrow(x, dtype, rounding, saturate=True).view(ir.u8)
