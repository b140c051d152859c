"""The rounding modes, and how each follows from rounding to nearest."""

from __future__ import annotations

from enum import Enum
from math import inf

from jumar import ir
from jumar.ir import DType, Value


class Rounding(Enum):
    RINT = "to nearest, ties to even"
    FLOOR = "down"
    CEIL = "up"
    ROUND = "to nearest, ties away from zero"
    TRUNC = "toward zero"
    ODD = "to odd"
    HYBRID = "by a threshold from the source's low bits; hifloat8 only"


def signed_bits(x: Value) -> Value:
    """A float's bits as a signed integer, which is negative when the sign is set."""
    return x.view(ir.signed(x.dtype.bits))


def is_nan(x: Value) -> Value:
    return ~(x == x)


def is_finite(x: Value) -> Value:
    return abs(x) < inf


def to_float32(x: Value) -> Value:
    """For rounding, and with -0 as +0. The sum stops LLVM from rounding in float16, which it does lane by lane."""
    return x.to(ir.f32) + 0.0 if x.dtype is ir.f16 else x.to(ir.f32)


def round_integral(x: Value, rounding: Rounding = Rounding.RINT) -> Value:
    """Round floats to whole numbers of the same type."""
    if x.dtype.bits < 32:
        return ir.binary("copysign", round_integral(to_float32(x), rounding), x.to(ir.f32)).to(x.dtype)
    if rounding in (Rounding.RINT, Rounding.FLOOR, Rounding.CEIL, Rounding.TRUNC):
        return ir.unary(rounding.name.lower(), x)
    whole = ir.unary("trunc", x)
    if rounding is Rounding.ODD:
        goes_away = (abs(x - whole) > 0.0) & (ir.unary("trunc", whole * 0.5) * 2.0 == whole)
    else:
        goes_away = abs(x - whole) >= 0.5
    return ir.select(goes_away, whole + ir.binary("copysign", ir.const(1.0, x.type), x), whole)


def _from_nearest(nearest: Value, error: Value, rounding: Rounding) -> Value:
    """Round `nearest + error` another way, given that it rounds to `nearest` and that `error` is exact."""
    if rounding is Rounding.RINT:
        return nearest
    bits = signed_bits(nearest)
    is_negative = bits < 0
    outward = ir.select(is_negative, -error, error)
    if rounding in (Rounding.ROUND, Rounding.HYBRID):
        gap = abs((bits + 1).view(nearest.dtype).to(error.dtype) - nearest.to(error.dtype))
        return ir.select(outward + outward == gap, bits + 1, bits).view(nearest.dtype)
    rounded = ir.select(outward < 0.0, bits - 1, bits)
    is_inexact = abs(error) > 0.0
    if rounding is Rounding.ODD:
        rounded = ir.select(is_inexact, rounded | 1, rounded)
    elif rounding is not Rounding.TRUNC:
        goes_away = is_negative if rounding is Rounding.FLOOR else ~is_negative
        rounded = ir.select(is_inexact & goes_away, rounded + 1, rounded)
    return rounded.view(nearest.dtype)


def round_to(x: Value, dtype: DType, rounding: Rounding) -> Value:
    """Round floats once, to a narrower type that the IR can convert to."""
    nearest = x.to(dtype)
    return nearest if rounding is Rounding.RINT else _from_nearest(nearest, x - nearest.to(x.dtype), rounding)


def rounded_sum(a: Value, b: Value, rounding: Rounding) -> Value:
    total = a + b
    if rounding is Rounding.RINT:
        return total
    from_b = total - a
    return _from_nearest(total, (a - (total - from_b)) + (b - from_b), rounding)
