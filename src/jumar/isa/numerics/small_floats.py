"""The 8-bit and 4-bit floats with fixed fields. Their codes are uint8 lanes."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.numerics.rounding import Rounding, is_finite, is_nan, round_integral, signed_bits

MAGNITUDE = 0x7FFFFFFF
EXPONENT = 0x7F800000
MANTISSA = 0x007FFFFF


@dataclass(frozen=True)
class _Format:
    mantissa_bits: int
    bias: int
    largest: int
    """The code of the largest finite number. The next one is infinity or NaN, if the format has either."""
    nan: int | None = None


_FORMATS = {
    ir.e4m3: _Format(3, 7, 0x7E, 0x7F),
    ir.e5m2: _Format(2, 15, 0x7B, 0x7E),
    ir.e2m1: _Format(1, 1, 7),
    ir.e1m2: _Format(2, 1, 7),
}


def decode(codes: Value, dtype: DType) -> Value:
    """By way of float16, whose subnormals line up with these and cost the host nothing extra."""
    if dtype is ir.e8m0:
        power = ir.maximum(codes.to(ir.i32) << 23, 1 << 22).view(ir.f32)
        return ir.select(codes == 0xFF, nan, power)
    wide = codes.to(ir.u16)
    if dtype is ir.e5m2:
        return (wide << 8).view(ir.f16).to(ir.f32)
    format_, sign = _FORMATS[dtype], 1 << dtype.bits - 1
    magnitude = wide & sign - 1
    half = magnitude << 10 - format_.mantissa_bits | (wide & sign) << 16 - dtype.bits
    if format_.nan is not None:
        half = ir.select(magnitude == format_.nan, 0x7E00, half)
    return half.view(ir.f16).to(ir.f32) * 2.0 ** (15 - format_.bias)


def encode(x: Value, dtype: DType, rounding: Rounding, saturate: bool) -> Value:
    if dtype is ir.e8m0:
        return _encode_power(x, rounding)
    format_, bits = _FORMATS[dtype], signed_bits(x)
    codes = _unbounded_code(bits, format_, rounding)
    sign = bits >> 32 - dtype.bits & 1 << dtype.bits - 1
    if saturate or format_.nan is None:
        return ir.select(is_nan(x), 0, ir.minimum(codes, format_.largest) | sign).to(ir.u8)
    limit = ir.select(_stays_finite(x, rounding), format_.largest, format_.largest + 1)
    return (ir.select(is_nan(x), format_.nan, ir.minimum(codes, limit)) | sign).to(ir.u8)


def _unbounded_code(bits: Value, format_: _Format, rounding: Rounding) -> Value:
    """The magnitude's code if the exponent had no upper limit: binades below, plus steps into this one."""
    dropped, lowest = 23 - format_.mantissa_bits, 128 - format_.bias << 23
    magnitude = ir.minimum(bits & MAGNITUDE, 127 + 20 << 23)
    binade = ir.maximum(magnitude & EXPONENT, lowest)
    if rounding is Rounding.RINT:
        # Adding a number whose last place is one step makes the host do the rounding.
        anchor = binade + (dropped << 23)
        steps = signed_bits(magnitude.view(ir.f32) + anchor.view(ir.f32)) - anchor
    else:
        per_step = (ir.const(254 + format_.mantissa_bits << 23, ir.i32) - binade).view(ir.f32)
        steps = abs(round_integral((magnitude | bits & ~MAGNITUDE).view(ir.f32) * per_step, rounding)).to(ir.i32)
    return (binade - lowest >> dropped) + steps


def _stays_finite(x: Value, rounding: Rounding) -> Value | bool:
    """Whether a number beyond the largest one is rounded back to it."""
    if rounding in (Rounding.TRUNC, Rounding.ODD):
        return is_finite(x)
    if rounding in (Rounding.FLOOR, Rounding.CEIL):
        return is_finite(x) & (x > 0.0 if rounding is Rounding.FLOOR else x < 0.0)
    return False


def _encode_power(x: Value, rounding: Rounding) -> Value:
    """e8m0 has no sign, zero or infinity: it takes the magnitude, and always saturates."""
    magnitude = ir.minimum(signed_bits(x) & MAGNITUDE, 254 << 23)
    increment = {Rounding.CEIL: MANTISSA, Rounding.RINT: 1 << 22, Rounding.ROUND: 1 << 22}.get(rounding, 0)
    codes = ir.select(magnitude <= 1 << 22, 0, magnitude + increment >> 23)
    return ir.select(is_nan(x), 0xFF, codes).to(ir.u8)
