"""Conversion between any two number types, with one rounding.

The 8-bit floats and the 4-bit types travel as uint8 codes, one in each lane.
"""

from __future__ import annotations

from math import inf

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.numerics import hifloat8, small_floats
from jumar.isa.numerics.rounding import Rounding, is_nan, round_integral, round_to, rounded_sum, to_float32

_LARGEST = {ir.f16: 65504.0, ir.bf16: (2 - 2.0**-7) * 2.0**127, ir.f32: (2 - 2.0**-23) * 2.0**127, ir.f64: inf}


def convert(
    x: Value, src: DType, dst: DType, rounding: Rounding = Rounding.RINT, saturate: bool = False, wrap: bool = False
) -> Value:
    """Convert lanes that hold `src`, as that type or as its bits, to `dst`.

    With `saturate`, a float result is never infinite, and NaN becomes 0. An integer result saturates, and NaN
    becomes 0; with `wrap`, a finite source keeps its low bits instead.
    """
    x = _decoded(x, src)
    if not dst.is_float:
        whole = _float_to_integer(x, dst, rounding, wrap) if src.is_float else _fit_integer(x, dst, wrap)
        return whole.to(ir.u8) & 0xF if dst is ir.i4 else whole.to(dst)
    if dst is ir.hif8 and src is ir.f16:
        return hifloat8.encode(x, rounding, saturate)
    if not src.is_float:
        if rounding is Rounding.RINT and dst in (ir.f32, ir.f64):
            return x.to(dst)
        x = _integer_to_float(x, rounding if dst is ir.f64 else Rounding.ODD)
    if dst is ir.f64:
        return x.to(ir.f64)
    if x.dtype is ir.f64 and dst is ir.f32:
        return round_to(_saturated(x, dst) if saturate else x, dst, rounding)
    # Rounding to odd first keeps what the second rounding needs to know.
    return narrow(round_to(x, ir.f32, Rounding.ODD) if x.dtype is ir.f64 else x.to(ir.f32), dst, rounding, saturate)


def widen(x: Value, src: DType) -> Value:
    """As float32."""
    return convert(x, src, ir.f32)


def narrow(x: Value, dst: DType, rounding: Rounding = Rounding.RINT, saturate: bool = False) -> Value:
    """From float32."""
    if not dst.is_float or dst is ir.f64:
        return convert(x, ir.f32, dst, rounding)
    if dst is ir.hif8:
        return hifloat8.encode(x, rounding, saturate)
    if dst.bits <= 8:
        return small_floats.encode(x, dst, rounding, saturate)
    x = _saturated(x, dst) if saturate else x
    return x if dst is ir.f32 else round_to(x, dst, rounding)


def scale_in(word: Value) -> Value:
    """The float32 in the low half of a quantisation word, of whose mantissa the chip keeps 10 bits."""
    return (word.to(ir.u32) & 0xFFFFE000).view(ir.f32)


def unpack_nibbles(packed: Value) -> Value:
    """Bytes as twice as many 4-bit codes, the low one first."""
    wide = (packed if packed.lanes else ir.splat(packed, 1)).view(ir.u8).to(ir.u16)
    return ((wide | wide << 4) & 0x0F0F).view(ir.u8)


def pack_nibbles(codes: Value) -> Value:
    pairs = codes.view(ir.u16[codes.lanes // 2]) & 0x0F0F
    return (pairs | pairs >> 4).to(ir.u8)


def _decoded(x: Value, src: DType) -> Value:
    """The same numbers in a type that the IR computes with."""
    if src is ir.i4:
        return x.view(ir.i8) << 4 >> 4
    if src.is_float and src.bits <= 8:
        return hifloat8.decode(x.view(ir.u8)) if src is ir.hif8 else small_floats.decode(x.view(ir.u8), src)
    return x.view(src)


def _saturated(x: Value, dst: DType) -> Value:
    return ir.select(is_nan(x), 0.0, ir.clamp(x, -_LARGEST[dst], _LARGEST[dst]))


def _fit_integer(x: Value, dst: DType, wrap: bool) -> Value:
    if not wrap and dst.min > x.dtype.min:
        x = ir.maximum(x, dst.min)
    return ir.minimum(x, dst.max) if not wrap and dst.max < x.dtype.max else x


def _float_to_integer(x: Value, dst: DType, rounding: Rounding, wrap: bool) -> Value:
    whole = round_integral(x if x.dtype is ir.f64 else to_float32(x), rounding)
    fitted = whole.to(dst) if dst.bits >= 32 else ir.clamp(whole, float(dst.min), float(dst.max)).to(ir.i32)
    if not wrap:
        return fitted
    low_bits = whole - ir.unary("trunc", whole * 2.0**-64) * 2.0**64
    magnitude = abs(low_bits).to(ir.u64)
    return ir.select(abs(whole) == inf, fitted, ir.select(whole < 0.0, -magnitude, magnitude).to(fitted.dtype))


def _integer_to_float(x: Value, rounding: Rounding) -> Value:
    """Exact, unless a 64-bit integer needs more than a float64's digits."""
    if x.dtype.bits <= 32:
        return x.to(ir.f32 if x.dtype.bits <= 16 else ir.f64)
    high = (x >> 32).to(ir.i32 if x.dtype.is_signed else ir.u32)
    return rounded_sum(high.to(ir.f64) * 2.0**32, x.to(ir.u32).to(ir.f64), rounding)
