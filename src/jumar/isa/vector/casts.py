"""Casts, and the operations that end in one."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum

from jumar import ir
from jumar.chips import Arch
from jumar.ir import DType, Value
from jumar.ir.types import bf16, e1m2, e2m1, e4m3, e5m2, f16, f32, f64, hif8, i4, i8, i16, i32, i64, u8, u16, u32
from jumar.isa import control, numerics
from jumar.isa.control import Bit, is_set
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.operands import UINT32, Choice
from jumar.isa.records import Refusal
from jumar.isa.vector import operations
from jumar.isa.vector.dequantize import dequantizing
from jumar.isa.vector.engine import Operation, Work, work_of
from jumar.isa.vector.family import (
    BINARY,
    MIXED,
    MIXED_BINARY,
    ONE_SOURCE,
    TWO_SOURCES,
    UNARY,
    Family,
    Pair,
    Signatures,
    issue_masked,
    signatures_of,
)
from jumar.isa.vector.mask import Mask, MaskArgument, is_counting, leave_mask, mask_operand, read_mask


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6
    CAST_HYBRID = 7

    @property
    def rounding(self) -> Rounding:
        return Rounding.RINT if self is RoundMode.CAST_NONE else Rounding[self.name.removeprefix("CAST_")]


def _modes(names: str, *groups: tuple[DType, Iterable[DType]]) -> dict[Pair, tuple[RoundMode, ...]]:
    modes = tuple(RoundMode[f"CAST_{name}"] for name in names.split())
    return {(src, dst): modes for src, targets in groups for dst in targets}


_FIVE = "RINT FLOOR CEIL ROUND TRUNC"
_SCALED = {(i32, f16): tuple(RoundMode)}
_A2_CASTS = {
    **_modes("NONE", (i4, [f16]), (i8, [f16]), (u8, [f16]), (i16, [f32]), (f16, [f32]), (bf16, [f32])),
    **_modes("NONE", (i32, [i16, i64]), (i64, [i32])),
    **_modes(_FIVE, (f16, [i16, i32]), (bf16, [i32]), (f32, [i16, bf16, i32, f32, i64]), (i64, [f32])),
    **_modes(f"NONE {_FIVE}", (i16, [f16]), (f16, [i4, i8, u8]), (i32, [f32])),
    **_modes(f"NONE {_FIVE} ODD", (f32, [f16])),
    **_SCALED,
}
_950_CASTS = {
    **_A2_CASTS,
    **_modes("NONE", (i4, [i16, bf16]), (i8, [i16, i32]), (u8, [u16, u32]), (i16, [i4, u8, i32, u32])),
    **_modes("NONE", (u16, [u8, u32]), (i32, [u8, u16]), (u32, [u8, i16, u16])),
    **_modes("NONE", (e2m1, [bf16]), (e1m2, [bf16]), (hif8, [f16, f32]), (e5m2, [f32]), (e4m3, [f32])),
    **_modes(_FIVE, (f16, [bf16]), (bf16, [e2m1, e1m2, f16]), (i64, [f64]), (f64, [bf16, f32])),
    **_modes("ROUND HYBRID", (f16, [hif8]), (f32, [hif8])),
    **_modes("RINT", (f32, [e5m2, e4m3])),
    **_modes("TRUNC", (f64, [i32, i64])),
}
_INFERENCE_CASTS = {
    **_modes("NONE", (i8, [f16]), (u8, [f16]), (i16, [f16]), (f16, [i4, f32]), (i32, [i16, f32])),
    **_modes("NONE FLOOR CEIL ROUND TRUNC", (f16, [i8, u8])),
    **_modes("RINT", (f16, [i16])),
    **_modes(_FIVE, (f16, [i32]), (f32, [i32])),
    **_modes("NONE ODD", (f32, [f16])),
    **_SCALED,
}
CASTS = {Arch.A2: _A2_CASTS, Arch.A3: _A2_CASTS, Arch.A950: _950_CASTS, Arch.INFERENCE: _INFERENCE_CASTS}
"""The rounding modes of each pair of dtypes."""


_EVEN_LANES = 0x5555555555555555


def _convert(src: DType, dst: DType, rounding: Rounding, x: Value) -> Value:
    if src is dst:
        return numerics.round_integral(x + 0.0, rounding)
    return numerics.convert(x, src, dst, rounding, saturate=dst.bits == 8)


def _whole(rounding: Rounding, x: Value) -> Value:
    """The 950 keeps the sign of -0, which A2 drops."""
    return numerics.round_integral(x, rounding)


def _from_double(dst: DType, rounding: Rounding, x: Value) -> Value:
    """The library does this by integer steps. They know neither subnormals nor a rounding that stays finite."""
    size, least = abs(x), 2.0**-127
    x = ir.select(size < 2 * least, ir.binary("copysign", (size - least) * 2, x), x)
    x = ir.select(size < least, 0.0, ir.select(size >= 2.0**128, x * math.inf, x))
    return numerics.convert(x, f64, dst, rounding)


def _as_controlled(src: DType, dst: DType, rounding: Rounding, x: Value, words: Value) -> Value:
    """As the 950's control register says. Every lane of `words` holds it."""
    word, result = words[0], ir.variable(_convert(src, dst, rounding, x))
    is_unsaturated = is_set(word, Bit.OVERRIDES_CALLS) & is_set(
        word, Bit.FLOATS_OVERFLOW if dst.is_float else Bit.CASTS_WRAP
    )
    with ir.if_(is_unsaturated, unlikely=True):
        result.set(numerics.convert(x, src, dst, rounding, wrap=True))
    if dst in (e4m3, e5m2):
        with ir.else_(), ir.if_(is_set(word, Bit.FLOAT8_KEEPS_NAN), unlikely=True):
            result.set(ir.select(x != x, numerics.convert(x, src, dst, rounding), result.get()))
    return result.get()


def _is_controlled(src: DType, dst: DType) -> bool:
    if dst.is_float:
        return dst.bits == 8
    return bool(src.is_float or src.min < dst.min or src.max > dst.max)


def _plan_cast(m: Machine, dst: Place, src: Place, round_mode: RoundMode) -> Work:
    if round_mode is RoundMode.CAST_HYBRID and not m.chip.is_950:
        raise Refusal(f"{m.chip.name} does not have CAST_HYBRID")
    if (src.dtype, dst.dtype) in _SCALED:
        return dequantizing(m, dst, src)
    # The library casts between pairs that the call does not have.
    modes = CASTS[m.chip.arch].get((src.dtype, dst.dtype), (round_mode,))
    if round_mode not in modes:
        raise Refusal(
            f"cast from {src.dtype} to {dst.dtype} does not have {round_mode.name} on {m.chip.name}; "
            f"it has {', '.join(mode.name for mode in modes)}"
        )
    if m.chip.is_950 and src.dtype is dst.dtype:
        return work_of(Operation(_whole, (round_mode.rounding,)), dst, src)
    if src.dtype is f64 and dst.dtype.is_float:
        return work_of(Operation(_from_double, (dst.dtype, round_mode.rounding)), dst, src)
    options = src.dtype, dst.dtype, round_mode.rounding
    if m.chip.is_950 and _is_controlled(src.dtype, dst.dtype):
        return replace(work_of(Operation(_as_controlled, options), dst, src), scalars=(control.read(m),))
    return work_of(Operation(_convert, options), dst, src)


class _Cast(Family):
    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        """On the 950, both 4-bit elements of a byte go by the first one's lane."""
        if not (m.chip.is_950 and any(stream.place.dtype.bits == 4 for stream in work.streams)):
            return super().run_masked(m, work, mask, repeat_times)
        with mask_operand(m, mask):
            given = read_mask(m)
            pairs = Mask(*((word & _EVEN_LANES) * 3 for word in given.words))
            leave_mask(m, Mask.select(is_counting(m), Mask(given.low + (given.low & 1), given.high), pairs))
            issue_masked(m, work, repeat_times)
            leave_mask(m, given)


CAST = _Cast(
    "cast",
    "Cast",
    {**ONE_SOURCE, "round_mode": Choice(RoundMode)},
    _plan_cast,
    CASTS,
    UNARY,
    MIXED,
    masked_lanes=(32, 64, 128),
    count=UINT32,
)


def _then_cast(compute: operations.Compute, dst: DType, wraps: bool, a: Value, b: Value) -> Value:
    """Only the 950, which adds first and casts afterwards, wraps a sum of int16."""
    result = compute(a.to(i32), b.to(i32)) if a.dtype is i16 and not wraps else compute(a, b)
    return numerics.convert(result, result.dtype, dst)


def _casting(name: str, cpp: str, compute: operations.Compute, signatures: Signatures) -> Family:
    def plan(m: Machine, dst: Place, src0: Place, src1: Place) -> Work:
        return work_of(Operation(_then_cast, (compute, dst.dtype, m.chip.is_950)), dst, src0, src1)

    return Family(name, cpp, TWO_SOURCES, plan, signatures, BINARY, MIXED_BINARY, count=UINT32)


_FROM_INT64 = [(i64, f32), (i64, i32)]
_RECTIFIED = signatures_of([(f16, i8), (i16, i8), (f32, f16)], _FROM_INT64)
ADD_RELU_CAST = _casting("add_relu_cast", "AddReluCast", operations.add_relu, _RECTIFIED)
SUB_RELU_CAST = _casting("sub_relu_cast", "SubReluCast", operations.subtract_relu, _RECTIFIED)
MUL_CAST = _casting("mul_cast", "MulCast", operations.multiply, signatures_of([(f16, i8), (f16, u8)], _FROM_INT64))
