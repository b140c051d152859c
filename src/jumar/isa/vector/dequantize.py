"""`set_deq_scale`, and the calls that scale integers by it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import ArrayType, Field, Memory, Ref, Value
from jumar.ir.types import f16, f32, i8, i16, i32, u8, u32
from jumar.isa import numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT32, Scalar, Struct, vendor_struct
from jumar.isa.records import A2_A3, Instruction, api
from jumar.isa.signatures import Signature, types_of
from jumar.isa.vector import api_scratch, operations
from jumar.isa.vector.deq_scale import DEQ_SCALE, half_scale, set_half_scale
from jumar.isa.vector.engine import Operation, Work, issue_counted, work_of
from jumar.isa.vector.family import BINARY, ONE_SOURCE, TWO_SOURCES, UNARY, Family, issue_masked, signatures_of
from jumar.isa.vector.mask import MaskArgument
from jumar.isa.vector.streams import Table
from jumar.isa.vector.support import on_chips, require_aligned

_OFFSET_BIT, _OFFSET_BITS, _SIGN_BIT = 37, 9, 46
_TABLE_BLOCK_BITS = 0x3FFF
DEQ_TABLE_LENGTH = 16


def _dequantize(x: Value, scale: Value) -> Value:
    return x.to(f32) * scale


def dequantizing(m: Machine, dst: Place, src: Place) -> Work:
    """From int32 to float16."""
    return replace(work_of(Operation(_dequantize), dst, src), scalars=(half_scale(m),))


def _add_dequantize(a: Value, b: Value, scale: Value) -> Value:
    return _dequantize(a + b, scale)


def _add_dequantize_relu(a: Value, b: Value, scale: Value) -> Value:
    return numerics.relu(_add_dequantize(a, b, scale))


def _plan_add_deq_relu(m: Machine, dst: Place, src0: Place, src1: Place) -> Work:
    # The vendor builds it from seven instructions.
    if m.chip.arch in A2_A3:
        api_scratch.borrow(m)
    return replace(work_of(Operation(_add_dequantize_relu, cycles=7), dst, src0, src1), scalars=(half_scale(m),))


class _ThroughSources(Family):
    """On A2 and A3 the vendor keeps the scaled sums in src0, and then in src1 as float16, so both are lost."""

    def _spoil(self, m: Machine, work: Work, issue: Callable[[Work], None]) -> None:
        if m.chip.arch not in A2_A3:
            return
        first, second = work.sources
        floats = first.place.as_type(f32)
        scaling = work_of(Operation(_add_dequantize, cycles=0), floats, first.place, second.place)
        narrowing = work_of(Operation(operations.copy, cycles=0), second.place.as_type(f16), floats)
        steps = replace(scaling, sources=work.sources, scalars=work.scalars), narrowing
        is_apart = (work.dst.place.address != first.place.address) & (work.dst.place.address != second.place.address)
        for step in steps:
            m.barrier(Pipe.V)
            with ir.if_(is_apart):
                issue(step)
        m.barrier(Pipe.V)

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        super().run_counted(m, work, count)
        self._spoil(m, work, lambda step: issue_counted(m, step, count))

    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        super().run_masked(m, work, mask, repeat_times)
        self._spoil(m, work, lambda step: issue_masked(m, step, repeat_times))


ADD_DEQ_RELU = _ThroughSources(
    "add_deq_relu", "AddDeqRelu", TWO_SOURCES, _plan_add_deq_relu, signatures_of([(i32, f16)]), BINARY, ("is_set_mask",)
)


def _requantize(x: Value, settings: Value) -> Value:
    scale = numerics.scale_in(settings)
    offset = (settings << 64 - _OFFSET_BIT - _OFFSET_BITS >> 32).to(i32) >> 32 - _OFFSET_BITS
    lowest = ir.select(settings >> _SIGN_BIT & 1 == 1, i8.min, 0)
    scaled = ir.clamp(numerics.round_integral(x.to(f32) * scale), -256.0, 255.0).to(i32)
    return ir.clamp(scaled + offset, lowest, lowest + 255)


def _plan_cast_deq(m: Machine, dst: Place, src: Place, is_vec_deq: bool, half_block: bool) -> Work:
    if src.dtype is i32:
        return dequantizing(m, dst, src)
    half = BLOCK_BYTES // 2
    require_aligned(m, dst=dst)
    register = m.register(DEQ_SCALE).get()
    settings: Value | Table = register
    if is_vec_deq:
        table = Place(Memory.UB, ir.u64, (register & _TABLE_BLOCK_BITS) * BLOCK_BYTES)
        settings = Table("the table of set_deq_scale", table, DEQ_TABLE_LENGTH)
    work = work_of(Operation(_requantize), dst.at(half * half_block), src)
    return replace(work, dst=replace(work.dst, block_bytes=half), scalars=(settings,))


CAST_DEQ = Family(
    "cast_deq",
    "CastDeq",
    ONE_SOURCE,
    _plan_cast_deq,
    {**signatures_of([(i16, i8), (i16, u8), (i32, f16)]), Arch.INFERENCE: [(i16, i8), (i16, u8)]},
    UNARY,
    (*types_of("dst", "src"), "is_set_mask", "is_vec_deq", "half_block"),
    (*types_of("dst", "src"), "is_vec_deq", "half_block"),
    {"is_vec_deq": True, "half_block": True},
    count=UINT32,
)

VDEQ_INFO = vendor_struct(
    "VdeqInfo",
    Field("scale", ArrayType(f32, DEQ_TABLE_LENGTH), cpp="vdeqScale"),
    Field("offset", ArrayType(i16, DEQ_TABLE_LENGTH), cpp="vdeqOffset"),
    Field("sign_mode", ArrayType(ir.bool_, DEQ_TABLE_LENGTH), cpp="vdeqSignMode"),
)


def _packed(m: Machine, scale: Value, offset: Value, sign_mode: Value) -> Value:
    m.in_range("offset", offset, -256, 255)
    offset_field = offset.to(ir.u64) & (1 << _OFFSET_BITS) - 1
    return scale.view(u32).to(ir.u64) | offset_field << _OFFSET_BIT | sign_mode.to(ir.u64) << _SIGN_BIT


@api("set_deq_scale", Signature("SetDeqScale"), {"scale": Scalar(f16)})
def SET_DEQ_SCALE(m: Machine, scale: Value) -> None:
    set_half_scale(m, scale)


@api(
    "set_deq_scale",
    Signature("SetDeqScale"),
    {"scale": Scalar(f32), "offset": Scalar(i16), "sign_mode": Scalar(ir.bool_)},
)
def SET_DEQ_SCALE_AND_OFFSET(m: Machine, scale: Value, offset: Value, sign_mode: Value) -> None:
    m.register(DEQ_SCALE).set(_packed(m, scale, offset, sign_mode))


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
    Signature("SetDeqScale"),
    {"vdeq": UB, "vdeq_info": Struct(VDEQ_INFO)},
    dtypes=on_chips([ir.u64], [ir.u64], [ir.u64]),
)
def SET_DEQ_TABLE(m: Machine, vdeq: Place, vdeq_info: Ref) -> None:
    require_aligned(m, vdeq=vdeq)
    with ir.loop(DEQ_TABLE_LENGTH) as index:
        entry = _packed(m, vdeq_info.scale[index], vdeq_info.offset[index], vdeq_info.sign_mode[index])
        m.issue(_WriteEntry(vdeq[index], entry))
    m.register(DEQ_SCALE).set(vdeq.address // BLOCK_BYTES)
