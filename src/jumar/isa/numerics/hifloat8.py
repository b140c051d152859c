"""hifloat8: a prefix says how many of the remaining bits are exponent, so precision tapers away from 1."""

from __future__ import annotations

from math import inf, nan

from jumar import ir
from jumar.ir import Value
from jumar.isa.numerics.rounding import Rounding, is_nan, signed_bits
from jumar.isa.numerics.small_floats import MAGNITUDE, MANTISSA

_NAN, _INFINITY, _LARGEST = 0x80, 0x6F, 0x6E
_LOWEST_NORMAL, _LOWEST = -15, -22


def decode(codes: Value) -> Value:
    wide = codes.to(ir.i32)
    body = wide & 0x7F
    width = ir.select(body >= 0x20, (body >> 5) + 1, body >> 4)
    precision = ir.minimum(3, 5 - width)
    one = ir.const(1, wide.type)
    # The exponent's sign is stored in the place of its leading one.
    field, lead = body >> precision & (one << width) - 1, one << width >> 1
    exponent = ir.select((field & lead) != 0, -(field | lead), field | lead)
    normal = exponent + 127 << 23 | body << 23 - precision & MANTISSA
    tiny = ir.select(body == 0, 0, body + (126 + _LOWEST) << 23)
    magnitude = ir.select(body == _INFINITY, inf, ir.select(body < 8, tiny, normal).view(ir.f32))
    return ir.select(wide == _NAN, nan, ir.select(wide > _NAN, -magnitude, magnitude))


def encode(x: Value, rounding: Rounding, saturate: bool) -> Value:
    """The chip has two modes for it, so all but HYBRID round ties away from zero. `x` is float16 or float32."""
    wide = x.to(ir.f32)
    bits = signed_bits(wide)
    threshold = None
    if rounding is Rounding.HYBRID:
        threshold = (signed_bits(x).to(ir.i32) << 13 | 1 << 12 if x.dtype is ir.f16 else bits) & 0x3FFF
    rounded = _round(ir.minimum(bits & MAGNITUDE, 127 + 16 << 23), threshold)
    exponent = (rounded >> 23) - 127
    body = ir.select(exponent < _LOWEST_NORMAL, ir.maximum(exponent - (_LOWEST - 1), 0), _pack(rounded, exponent))
    body = ir.select(abs(rounded.view(ir.f32)) > 2.0**15, _LARGEST if saturate else _INFINITY, body)
    codes = ir.select((bits < 0) & (body != 0), body | 0x80, body)
    return ir.select(is_nan(wide), 0 if saturate else _NAN, codes).to(ir.u8)


def _exponent_width(exponent: Value) -> Value:
    return 32 - ir.unary("clz", abs(exponent))


def _round(magnitude: Value, threshold: Value | None) -> Value:
    """The float32 bits of the rounded magnitude. The 14 leading bits of what is dropped decide."""
    exponent = (magnitude >> 23) - 127
    dropped = 23 - ir.clamp(5 - _exponent_width(exponent), 0, 3)
    is_just_below = exponent == _LOWEST - 1
    fraction = ir.select(is_just_below, magnitude >> 10 | 0x2000, magnitude >> dropped - 14) & 0x3FFF
    needed = 0x2000 if threshold is None else ir.select(abs(exponent) < 4, 0x2000, threshold)
    return (magnitude >> dropped) + (fraction >= needed).to(ir.i32) << dropped


def _pack(rounded: Value, exponent: Value) -> Value:
    width = _exponent_width(exponent)
    precision = ir.minimum(3, 5 - width)
    prefix = ir.select(width >= 2, width - 1 << 5, width + 1 << 3)
    lead = ir.const(1, width.type) << width >> 1
    field = ir.select(exponent < 0, -exponent, exponent ^ lead)
    return prefix | field << precision | (rounded & MANTISSA) >> 23 - precision
