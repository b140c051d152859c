"""CreateVecIndex and ArithProgression: evenly spaced numbers.

Before the 950, the scalar unit writes the first block, and the vector unit makes each later block or repeat from the
one before. The 950 makes a repeat at once. Floats round as they are added up, which a product would not reproduce.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, CoreKind, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import INT, UB, UINT8, UINT16, UINT32, Scalar
from jumar.isa.records import Api, Trait, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector.arithmetic import ADDS
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MASK_LANES,
    MAX_COUNT,
    MAX_REPEATS,
    Mask,
    MaskArgument,
    Run,
    counted_runs,
    lanes_of,
    leave_mask,
    mask_operand,
    masked_runs,
)
from jumar.isa.vector.operations import add, multiply
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import MAX_STRIDE, VectorInstruction, lanes_per_block, on_chips, require_aligned

_DTYPES = (ir.f16, ir.f32, ir.i16, ir.i32)
_START = {"dst": UB, "first_value": Scalar("dst")}
_WINDOW = 16


def _options(*more_on_950: ir.DType) -> dict[str, Any]:
    return {"pipe": Pipe.V, "dtypes": on_chips(_DTYPES, _DTYPES + more_on_950)}


@dataclass(frozen=True, eq=False)
class Progression(VectorInstruction):
    """The 950's form, over the repeats from `skipped` on."""

    dst: Stream
    first: Value
    step: Value
    skipped: Value
    repeats: Value
    mask: Mask

    def footprint(self, m: Machine) -> Iterator[Access]:
        lanes = _lanes(self.dst.place)
        dst = self.dst.from_repeat(self.skipped, lanes)
        yield dst.strided_access(Use.WRITE, lanes, self.repeats, self.mask, self.mask.extent())

    def meaning(self, m: Machine) -> None:
        dtype, lanes, step = self.dst.place.dtype, _lanes(self.dst.place), ir.splat(self.step, _WINDOW)
        stride = multiply(ir.splat(ir.const(lanes, ir.i32).to(dtype), _WINDOW), step)
        with ir.loop(0, self.mask.extent(), _WINDOW) as lane:
            indices = (ir.iota(ir.i32, _WINDOW) + lane.to(ir.i32)).to(dtype)
            terms, bits = (
                ir.variable(add(multiply(indices, step), ir.splat(self.first, _WINDOW))),
                self.mask.bits(lane, _WINDOW),
            )
            with ir.loop(self.skipped + self.repeats) as repeat:
                with ir.if_(repeat >= self.skipped):
                    window = self.dst.from_repeat(repeat, lanes).window(lane, _WINDOW, True)
                    window.store_where(terms.get(), bits == bits.dtype.max, lambda: bits.view(ir.bool_[_WINDOW]))
                terms.set(add(terms.get(), stride))

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32)


def _lanes(dst: Place) -> int:
    return min(lanes_of(dst.dtype), MASK_LANES)


def _in_registers(m: Machine, dst: Stream, first: Value, step: Value, runs: AbstractContextManager[Run]) -> None:
    with runs as run:
        m.issue(Progression(dst, first, step, ir.coerce(run.first, ir.i64), run.repeats, run.mask))


def _term(first: Value | int, step: Value, index: Number) -> Value:
    wide = ir.f32 if step.dtype.is_float else ir.i64
    return (ir.coerce(first, wide) + step.to(wide) * ir.as_value(index).to(wide)).to(step.dtype)


def _first_repeat(m: Machine, dst: Place, first: Value, step: Value, count: Value, block_stride: Number = 1) -> None:
    require_aligned(m, dst=dst)
    block, pitch = lanes_per_block(dst.dtype), block_stride * BLOCK_BYTES
    with ir.loop(ir.minimum(count, block)) as index:
        scalar_memory.write(m, dst[index], _term(first, step, index), Trait.AUTO_SYNCED)
    flags.order(m, Pipe.S, Pipe.V)
    with ir.loop(1, ir.ceil_div(count, block)) as number:
        here, length = dst.at(number * pitch), ir.minimum(count - number * block, block)
        ADDS.step(m, length, here, here.at(-pitch), _term(0, step, block))
        leave_mask(m, Mask.leading(length))


def _progression(m: Machine, dst: Place, first: Value, step: Value, count: Value, is_index: bool) -> None:
    lanes = lanes_of(dst.dtype)
    m.in_range("count", count, 0, MAX_COUNT)
    if m.chip.is_950:
        return _in_registers(m, Stream("dst", dst), first, step, counted_runs(_lanes(dst), count))
    with m.only_on(CoreKind.AIV):
        _first_repeat(m, dst, first, step, ir.minimum(count, lanes))
        with ir.loop(lanes, count, lanes) as start:
            length = ir.minimum(count - start, lanes)
            ADDS.over(m, length, dst[start], dst[start - lanes], _term(0, step, lanes))
            leave_mask(m, Mask.leading(ir.select((length == lanes) & (not is_index), MASK_LANES, length)))
            with ir.if_((length == lanes) | (not is_index)):
                m.barrier(Pipe.V)


def _counted_indices(m: Machine, dst: Place, first_value: Value, count: Value) -> None:
    _progression(m, dst, first_value, ir.const(1, dst.dtype), count, is_index=True)


def _masked_indices(
    m: Machine,
    dst: Place,
    first_value: Value,
    mask: MaskArgument,
    repeat_time: Value,
    dst_blk_stride: Value,
    dst_rep_stride: Value,
) -> None:
    lanes, block, one = lanes_of(dst.dtype), lanes_per_block(dst.dtype), ir.const(1, dst.dtype)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    m.in_range("dst_blk_stride", dst_blk_stride, 0, MAX_STRIDE)
    m.in_range("dst_rep_stride", dst_rep_stride, 0, ir.u8.max)
    if m.chip.is_950:
        with mask_operand(m, mask):
            strided = Stream("dst", dst, dst_blk_stride, dst_rep_stride)
            return _in_registers(m, strided, first_value, one, masked_runs(m, lanes, repeat_time))
    with m.only_on(CoreKind.AIV):
        if isinstance(mask, tuple):
            with ir.loop(lanes) as lane, ir.if_(ir.select(lane < 64, *mask) >> lane % 64 & 1 != 0):
                element = dst[lane // block * block * dst_blk_stride + lane % block]
                scalar_memory.write(m, element, _term(first_value, one, lane), Trait.AUTO_SYNCED)
            flags.order(m, Pipe.S, Pipe.V)
        else:
            m.in_range("mask", mask, 0, lanes)
            message = "mask is {}, less than a block, so the vendor's header computes from the block before dst"
            m.report((mask > 0) & (mask < block), "invalid-argument", "warning", message, mask, hint="give it as bits")
            _first_repeat(m, dst, first_value, one, ir.as_value(mask), dst_blk_stride)
        pitch = dst_rep_stride * BLOCK_BYTES
        with ir.loop(1, repeat_time) as repeat:
            work = ADDS.plan(m, dst.at(repeat * pitch), dst.at((repeat - 1) * pitch), _term(0, one, lanes))
            ADDS.run_masked(m, work.with_strides([(dst_blk_stride, dst_rep_stride)] * 2), mask, ir.const(1, ir.i64))
            m.barrier(Pipe.V)


_REPEATED = {"repeat_time": UINT8, "dst_blk_stride": UINT16, "dst_rep_stride": UINT8}
_INDICES = Signature("CreateVecIndex")
CREATE_VEC_INDEX = [
    Api("create_vec_index", _INDICES, {**_START, "count": UINT32}, _counted_indices, **_options(ir.i8, ir.i64)),
    *(
        Api("create_vec_index", _INDICES, {**_START, "mask": mask, **_REPEATED}, _masked_indices, **_options())
        for mask in MASK_FORMS
    ),
]


@api(
    "arith_progression",
    Signature("ArithProgression"),
    {**_START, "diff_value": Scalar("dst"), "count": INT},
    **_options(ir.i64),
)
def ARITH_PROGRESSION(m: Machine, dst: Place, first_value: Value, diff_value: Value, count: Value) -> None:
    """Before the 950, it writes whole blocks past its first."""
    block = 1 if m.chip.is_950 else lanes_per_block(dst.dtype)
    if not m.chip.is_950:
        with ir.if_(count <= block):
            flags.order(m, Pipe.V, Pipe.S)
    whole = ir.select(count > block, ir.round_up(count, block), count)
    _progression(m, dst, first_value, diff_value, whole, is_index=False)
    if not m.chip.is_950:
        lanes = lanes_of(dst.dtype)
        with ir.if_((count > lanes) & (count % lanes > lanes - block)):
            # A tail that is rounded up to a whole repeat still has a mask of its own.
            leave_mask(m, Mask.leading(ir.const(lanes, ir.i64)))
