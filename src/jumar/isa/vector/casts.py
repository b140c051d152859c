"""Casts, the operations that end in one, and dequantisation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import ArrayType, DType, Field, Memory, Ref, StructType, Value
from jumar.ir.types import bf16, e1m2, e2m1, e4m3, e5m2, f16, f32, f64, hif8, i4, i8, i16, i32, i64, u8, u16, u32
from jumar.isa import api_scratch, numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.numerics import Rounding
from jumar.isa.operands import UB, Scalar, Static, Struct
from jumar.isa.records import WHOLE_CHIPS, Instruction, Refusal, api
from jumar.isa.vector import operations
from jumar.isa.vector.arithmetic import MIXED, MIXED_BINARY, ONE_SOURCE, TWO_SOURCES, work_of
from jumar.isa.vector.engine import Operation, Work
from jumar.isa.vector.family import BINARY, UNARY, Family, Pair, Signatures, on_chips
from jumar.isa.vector.mask import BLOCK_BYTES
from jumar.isa.vector.streams import Table, require_aligned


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
    **_modes(_FIVE, (f16, [i32]), (f32, [i64])),
    **_modes("NONE ODD", (f32, [f16])),
    **_SCALED,
}
CASTS = {Arch.A2: _A2_CASTS, Arch.A3: _A2_CASTS, Arch.A950: _950_CASTS, Arch.INFERENCE: _INFERENCE_CASTS}
"""The rounding modes of each pair of dtypes."""

_DEQ_SCALE = Register("deq_scale", ir.u64)
"""A float16 scale, or a packed scale, offset and sign, or the block address of 16 of those."""
_OFFSET_BIT, _OFFSET_BITS, _SIGN_BIT = 37, 9, 46
_SCALE_BITS = 0xFFFFE000
DEQ_TABLE_LENGTH = 16


def _convert(src: DType, dst: DType, rounding: Rounding, x: Value) -> Value:
    if src is dst:
        return numerics.round_integral(x + 0.0, rounding)
    return numerics.convert(x, src, dst, rounding, saturate=dst.bits == 8)


def _dequantize(x: Value, scale: Value) -> Value:
    return x.to(f32) * scale


def _half_scale(m: Machine) -> tuple[Value]:
    return (m.register(_DEQ_SCALE).get().to(u16).view(f16).to(f32),)


def _plan_cast(m: Machine, dst: Place, src: Place, round_mode: RoundMode) -> Work:
    if round_mode is RoundMode.CAST_HYBRID and not m.chip.is_950:
        raise Refusal(f"{m.chip.name} does not have CAST_HYBRID")
    if (src.dtype, dst.dtype) in _SCALED:
        return replace(work_of(Operation(_dequantize), dst, src), scalars=_half_scale(m))
    modes = CASTS[m.chip.arch].get((src.dtype, dst.dtype), (round_mode,))
    if round_mode not in modes:
        raise Refusal(
            f"cast from {src.dtype} to {dst.dtype} does not have {round_mode.name} on {m.chip.name}; "
            f"it has {', '.join(mode.name for mode in modes)}"
        )
    return work_of(Operation(_convert, (src.dtype, dst.dtype, round_mode.rounding)), dst, src)


CAST = Family(
    "cast",
    "Cast",
    {**ONE_SOURCE, "round_mode": Static(RoundMode)},
    _plan_cast,
    CASTS,
    UNARY,
    MIXED,
    masked_lanes=(32, 64, 128),
)


def _then_cast(compute: operations.Compute, dst: DType, a: Value, b: Value) -> Value:
    """A sum of int16 does not wrap on its way to the cast."""
    result = compute(a.to(i32), b.to(i32)) if a.dtype is i16 else compute(a, b)
    return numerics.convert(result, result.dtype, dst)


def _casting(name: str, cpp: str, compute: operations.Compute, signatures: Signatures) -> Family:
    def plan(m: Machine, dst: Place, src0: Place, src1: Place) -> Work:
        return work_of(Operation(_then_cast, (compute, dst.dtype)), dst, src0, src1)

    return Family(name, cpp, TWO_SOURCES, plan, signatures, BINARY, MIXED_BINARY)


_FROM_INT64 = [(i64, f32), (i64, i32)]
_RECTIFIED = on_chips([(f16, i8), (i16, i8), (f32, f16)], _FROM_INT64)
ADD_RELU_CAST = _casting("add_relu_cast", "AddReluCast", operations.add_relu, _RECTIFIED)
SUB_RELU_CAST = _casting("sub_relu_cast", "SubReluCast", operations.subtract_relu, _RECTIFIED)
MUL_CAST = _casting("mul_cast", "MulCast", operations.multiply, on_chips([(f16, i8), (f16, u8)], _FROM_INT64))


def _add_dequantize_relu(a: Value, b: Value, scale: Value) -> Value:
    return numerics.relu(_dequantize(a + b, scale))


def _plan_add_deq_relu(m: Machine, dst: Place, src0: Place, src1: Place) -> Work:
    # The vendor builds it from seven instructions.
    api_scratch.borrow(m)
    return replace(work_of(Operation(_add_dequantize_relu, cycles=7), dst, src0, src1), scalars=_half_scale(m))


ADD_DEQ_RELU = Family(
    "add_deq_relu", "AddDeqRelu", TWO_SOURCES, _plan_add_deq_relu, on_chips([(i32, f16)]), BINARY, "{is_set_mask}"
)


def _requantize(x: Value, settings: Value) -> Value:
    scale = (settings.to(u32) & _SCALE_BITS).view(f32)
    offset = (settings << 64 - _OFFSET_BIT - _OFFSET_BITS >> 32).to(i32) >> 32 - _OFFSET_BITS
    lowest = ir.select(settings >> _SIGN_BIT & 1 == 1, i8.min, 0)
    scaled = ir.clamp(numerics.round_integral(x.to(f32) * scale), -256.0, 255.0).to(i32)
    return ir.clamp(scaled + offset, lowest, lowest + 255)


def _plan_cast_deq(m: Machine, dst: Place, src: Place, is_vec_deq: bool, half_block: bool) -> Work:
    if src.dtype is i32:
        return _plan_cast(m, dst, src, RoundMode.CAST_RINT)
    half = BLOCK_BYTES // 2
    require_aligned(m, "dst", dst)
    settings: Value | Table = m.register(_DEQ_SCALE).get()
    if isinstance(settings, Value) and is_vec_deq:
        table = Place(Memory.UB, ir.u64, (settings & 0x3FFF) * BLOCK_BYTES)
        settings = Table("the table of set_deq_scale", table, DEQ_TABLE_LENGTH)
    work = work_of(Operation(_requantize), dst.at(half * half_block), src)
    return replace(work, dst=replace(work.dst, block_bytes=half), scalars=(settings,))


CAST_DEQ = Family(
    "cast_deq",
    "CastDeq",
    ONE_SOURCE,
    _plan_cast_deq,
    {**on_chips([(i16, i8), (i16, u8), (i32, f16)]), Arch.INFERENCE: [(i16, i8), (i16, u8)]},
    UNARY,
    "{dst.T}, {src.T}, {is_set_mask}, {is_vec_deq}, {half_block}",
    "{dst.T}, {src.T}, {is_vec_deq}, {half_block}",
    {"is_vec_deq": True, "half_block": True},
)

VDEQ_INFO = StructType(
    "VdeqInfo",
    (
        Field("scale", ArrayType(f32, DEQ_TABLE_LENGTH), cpp="vdeqScale"),
        Field("offset", ArrayType(i16, DEQ_TABLE_LENGTH), cpp="vdeqOffset"),
        Field("sign_mode", ArrayType(ir.bool_, DEQ_TABLE_LENGTH), cpp="vdeqSignMode"),
    ),
    "AscendC::VdeqInfo",
)


def _packed(scale: Value, offset: Value, sign_mode: Value) -> Value:
    offset_field = offset.to(ir.u64) & (1 << _OFFSET_BITS) - 1
    return scale.view(u32).to(ir.u64) | offset_field << _OFFSET_BIT | sign_mode.to(ir.u64) << _SIGN_BIT


@api("set_deq_scale", "AscendC::SetDeqScale({scale})", {"scale": Scalar(f16)})
def SET_DEQ_SCALE(m: Machine, scale: Value) -> None:
    m.register(_DEQ_SCALE).set(scale.view(u16))


@api(
    "set_deq_scale",
    "AscendC::SetDeqScale({scale}, {offset}, {sign_mode})",
    {"scale": Scalar(f32), "offset": Scalar(i16), "sign_mode": Scalar(ir.bool_)},
)
def SET_DEQ_SCALE_AND_OFFSET(m: Machine, scale: Value, offset: Value, sign_mode: Value) -> None:
    m.in_range("offset", offset, -256, 255)
    m.register(_DEQ_SCALE).set(_packed(scale, offset, sign_mode))


@dataclass(frozen=True, eq=False)
class _WriteEntry(Instruction):
    place: Place
    entry: Value
    pipe = Pipe.S

    def footprint(self, m: Machine) -> Iterable[Access]:
        yield Access(self.place, Use.WRITE, ir.u64.size, name="vdeq")

    def meaning(self, m: Machine) -> None:
        self.place.store(self.entry)


@api(
    "set_deq_scale",
    "AscendC::SetDeqScale({vdeq}, {vdeq_info})",
    {"vdeq": UB, "vdeq_info": Struct(VDEQ_INFO)},
    dtypes={arch: [ir.u64] for arch in WHOLE_CHIPS},
)
def SET_DEQ_TABLE(m: Machine, vdeq: Place, vdeq_info: Ref) -> None:
    require_aligned(m, "vdeq", vdeq)
    with ir.loop(DEQ_TABLE_LENGTH) as index:
        entry = _packed(vdeq_info.scale[index], vdeq_info.offset[index], vdeq_info.sign_mode[index])
        m.issue(_WriteEntry(vdeq[index], entry))
    m.register(_DEQ_SCALE).set(vdeq.address // BLOCK_BYTES)
