"""CreateVecIndex and ArithProgression: evenly spaced numbers.

The scalar unit writes the first block, and the vector unit makes each later block or repeat from the one before. So
floats round as they are added up, which a product would not reproduce.
"""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, CoreKind, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.operands import INT, UB, UINT8, UINT16, UINT32, Scalar
from jumar.isa.records import A2_A3, Api, Trait, api
from jumar.isa.scalar import memory as scalar_memory
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector.arithmetic import ADDS
from jumar.isa.vector.mask import MASK_FORMS, MAX_COUNT, MAX_REPEATS, MaskArgument, lanes_of
from jumar.isa.vector.support import MAX_STRIDE, lanes_per_block, require_aligned

_OPTIONS: dict[str, Any] = {"pipe": Pipe.V, "dtypes": dict.fromkeys(A2_A3, (ir.f16, ir.f32, ir.i16, ir.i32))}
_START = {"dst": UB, "first_value": Scalar("dst")}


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


def _progression(m: Machine, dst: Place, first: Value, step: Value, count: Value) -> None:
    lanes = lanes_of(dst.dtype)
    m.in_range("count", count, 0, MAX_COUNT)
    with m.only_on(CoreKind.AIV):
        _first_repeat(m, dst, first, step, ir.minimum(count, lanes))
        with ir.loop(lanes, count, lanes) as start:
            ADDS.step(m, ir.minimum(count - start, lanes), dst[start], dst[start - lanes], _term(0, step, lanes))


def _counted_indices(m: Machine, dst: Place, first_value: Value, count: Value) -> None:
    _progression(m, dst, first_value, ir.const(1, dst.dtype), count)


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
    with m.only_on(CoreKind.AIV):
        if isinstance(mask, tuple):
            with ir.loop(lanes) as lane, ir.if_(ir.select(lane < 64, *mask) >> lane % 64 & 1 != 0):
                element = dst[lane // block * block * dst_blk_stride + lane % block]
                scalar_memory.write(m, element, _term(first_value, one, lane), Trait.AUTO_SYNCED)
            flags.order(m, Pipe.S, Pipe.V)
        else:
            m.in_range("mask", mask, 0, lanes)
            _first_repeat(m, dst, first_value, one, ir.as_value(mask), dst_blk_stride)
        pitch = dst_rep_stride * BLOCK_BYTES
        with ir.loop(1, repeat_time) as repeat:
            work = ADDS.plan(m, dst.at(repeat * pitch), dst.at((repeat - 1) * pitch), _term(0, one, lanes))
            ADDS.run_masked(m, work.with_strides([(dst_blk_stride, dst_rep_stride)] * 2), mask, ir.const(1, ir.i64))
            m.barrier(Pipe.V)


_REPEATED = {"repeat_time": UINT8, "dst_blk_stride": UINT16, "dst_rep_stride": UINT8}
_INDICES = Signature("CreateVecIndex")
CREATE_VEC_INDEX = [
    Api("create_vec_index", _INDICES, {**_START, "count": UINT32}, _counted_indices, **_OPTIONS),
    *(
        Api("create_vec_index", _INDICES, {**_START, "mask": mask, **_REPEATED}, _masked_indices, **_OPTIONS)
        for mask in MASK_FORMS
    ),
]


@api(
    "arith_progression",
    Signature("ArithProgression"),
    {**_START, "diff_value": Scalar("dst"), "count": INT},
    **_OPTIONS,
)
def ARITH_PROGRESSION(m: Machine, dst: Place, first_value: Value, diff_value: Value, count: Value) -> None:
    """Past its first block it writes whole blocks."""
    block = lanes_per_block(dst.dtype)
    _progression(m, dst, first_value, diff_value, ir.select(count > block, ir.round_up(count, block), count))
