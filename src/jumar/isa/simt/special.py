"""The mathematical functions that threads have beyond the common ones. Each is computed in float64 and rounded once."""

from __future__ import annotations

import math
from collections.abc import Callable

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.builtins.functions import Function, function_record, libm
from jumar.isa.records import Api

_ROOT_PI = math.sqrt(math.pi)
_NEWTON_STEPS = 8
_BESSEL_TERMS = 128
_MOST_ORDER = 1 << 16
"""Of a Bessel function, whose time grows with it."""

_exp, _log, _erfc, _sin, _cbrt = map(libm, ("exp", "log", "erfc", "sin", "cbrt"))


def _sqrt(x: Value) -> Value:
    return ir.unary("sqrt", x)


def _norm(*parts: Value) -> Value:
    """An infinity wins over a NaN."""
    total = _sqrt(sum((part * part for part in parts[1:]), parts[0] * parts[0]))
    for part in parts:
        total = ir.select(abs(part) == math.inf, math.inf, total)
    return total


def _turned(x: Value) -> Value:
    """The same angle, in half turns from -1 to 1."""
    return x - ir.unary("rint", x * 0.5) * 2.0


def _sinpi(x: Value) -> Value:
    angle = _turned(x)
    sine = _sin(ir.select(abs(angle) > 0.5, ir.binary("copysign", 1.0, angle) - angle, angle) * math.pi)
    return ir.select(sine == 0.0, ir.binary("copysign", 0.0, x), sine)


def _cospi(x: Value) -> Value:
    return _sin((0.5 - abs(_turned(x))) * math.pi)


def _erfcinv(x: Value) -> Value:
    """Newton's method on the logarithm of erfc, which is concave, so that it converges from any start."""
    tail = ir.select(x > 1.0, 2.0 - x, x)
    wanted = _log(tail)
    root = ir.variable(_sqrt(-wanted))
    with ir.loop(_NEWTON_STEPS):
        guess = root.get()
        reached = _erfc(guess)
        root.set(guess + (_log(reached) - wanted) * reached * _exp(guess * guess) * (_ROOT_PI / 2))
    size = ir.select(tail == 0.0, math.inf, root.get())
    return ir.select(x > 1.0, -size, size)


def _erfinv(x: Value) -> Value:
    near_zero = x * (_ROOT_PI / 2) * (x * x * (math.pi / 12) + 1.0)
    return ir.select(abs(x) < 1e-4, near_zero, ir.binary("copysign", _erfcinv(1.0 - abs(x)), x))


def _erfcx(x: Value) -> Value:
    small = 0.5 / (x * x)
    return ir.select(x < 25.0, _exp(x * x) * _erfc(x), (1.0 - small * (1.0 - 3.0 * small)) / (x * _ROOT_PI))


def _modified_bessel(order: int) -> Function:
    """By its power series, which overflows a float32 long before it runs out of terms."""

    def function(x: Value) -> Value:
        term = ir.variable(x * 0.5 if order else ir.coerce(1.0, x.type))
        total = ir.variable(term.get())
        with ir.loop(1, _BESSEL_TERMS) as k:
            term.set(term.get() * (x * x) * (0.25 / (k * (k + order)).to(ir.f64)))
            total.set(total.get() + term.get())
        return total.get()

    return function


def _bessel(name: str) -> Function:
    return lambda n, x: libm(name, first=ir.i32)(ir.clamp(n, -_MOST_ORDER, _MOST_ORDER), x)


def _scaled(x: Value, exponent: Value) -> Value:
    return x * (ir.clamp(exponent.to(ir.i64), -1022, 1023) + 1023 << 52).view(ir.f64)


def _is_ordinary(x: Value) -> Value:
    return (x != 0.0) & (abs(x) < math.inf)


def _exponent(x: Value) -> Value:
    """That which `frexp` gives."""
    return ir.select(_is_ordinary(x), libm("logb")(x) + 1.0, 0.0).to(ir.i32)


def _ilogb(x: Value) -> Value:
    return ir.select(x != x, ir.i32.min, libm("logb")(x).to(ir.i32))


def _fraction(x: Value) -> Value:
    return ir.binary("copysign", ir.select(abs(x) == math.inf, 0.0, x - ir.unary("trunc", x)), x)


def _quotient(x: Value, y: Value) -> Value:
    """The sign and the low three bits of the one that `remainder` takes away."""
    rest = libm("fmod")(abs(x), abs(y) * 8.0)
    low = ir.unary("rint", (rest - libm("remainder")(rest, abs(y))) / abs(y)).to(ir.i32) & 7
    return ir.select((x < 0.0) != (y < 0.0), -low, low)


def _next_after(x: Value, y: Value) -> Value:
    bits = x.view(ir.signed(x.dtype.bits))
    smallest = ir.binary("copysign", ir.const(1, bits.type).view(x.dtype), y)
    moved = ir.select((y > x) == (x > 0.0), bits + 1, bits - 1).view(x.dtype)
    return ir.select((x != x) | (y != y), x + y, ir.select(x == y, y, ir.select(x == 0.0, smallest, moved)))


def _record(name: str, function: Function, parameters: str = "x", returns: DType | None = None) -> Api:
    def in_float64(*operands: Value) -> Value:
        lanes = max(operand.lanes for operand in operands)
        dtype = next(operand.dtype for operand in operands if operand.dtype.is_float)
        wide = (operand.to(ir.f64) if operand.dtype.is_float else operand for operand in operands)
        return function(*(ir.splat(each, lanes) if lanes > each.lanes else each for each in wide)).to(returns or dtype)

    return function_record(name, in_float64, parameters, returns)


def _reciprocal(function: Function) -> Callable[..., Value]:
    return lambda *operands: 1.0 / function(*operands)


_OF_ONE: dict[str, Function] = {
    **{name: libm(name) for name in ("expm1", "cbrt", "erfc", "tgamma", "lgamma", "logb", "j0", "j1", "y0", "y1")},
    **{f"cyl_bessel_i{order}": _modified_bessel(order) for order in (0, 1)},
    "rcbrt": _reciprocal(_cbrt),
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
    "erfinv": _erfinv,
    "erfcinv": _erfcinv,
    "erfcx": _erfcx,
    "normcdf": lambda x: _erfc(x * -math.sqrt(0.5)) * 0.5,
    "normcdfinv": lambda x: _erfcinv(x * 2.0) * -math.sqrt(2),
}
FUNCTIONS = {
    **{name: _record(name, function) for name, function in _OF_ONE.items()},
    **{name: _record(name, _norm, operands) for name, operands in (("norm3d", "xyz"), ("norm4d", "xyzw"))},
    **{
        name: _record(name, _reciprocal(_norm), operands)
        for name, operands in (("rhypot", "xy"), ("rnorm3d", "xyz"), ("rnorm4d", "xyzw"))
    },
    **{name: _record(name, _bessel(name), "nx") for name in ("jn", "yn")},
    **{name: _record(name, _scaled, "xn") for name in ("ldexp", "scalbn", "scalbln")},
    **{name: _record(name, lambda x: ir.unary("rint", x), returns=ir.i64) for name in ("lrint", "llrint")},
    **{name: _record(name, libm("round"), returns=ir.i64) for name in ("lround", "llround")},
    "ilogb": _record("ilogb", _ilogb, returns=ir.i32),
    "remainder": _record("remainder", libm("remainder"), "xy"),
    "fdim": _record("fdim", lambda x, y: ir.select(x <= y, 0.0, x - y), "xy"),
    "nextafter": function_record("nextafter", _next_after, "xy"),
}
OF_TWO_RESULTS = {
    "frexp": (
        _record("frexp.fraction", lambda x: _scaled(x, -_exponent(x))),
        _record("frexp.exponent", _exponent, returns=ir.i32),
    ),
    "modf": (_record("modf.fraction", _fraction), _record("modf.whole", lambda x: ir.unary("trunc", x))),
    "remquo": (FUNCTIONS["remainder"], _record("remquo.quotient", _quotient, "xy", ir.i32)),
}
"""A record for each result."""
