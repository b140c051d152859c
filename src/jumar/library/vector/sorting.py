"""Sort, and the calls that pack its input and unpack its output."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import DType, Ref, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, INT, UB, UB_OBJECT
from jumar.isa.records import A2_A3, api
from jumar.isa.reorder.copy import copying
from jumar.isa.reorder.merge import QUEUES, Merge
from jumar.isa.reorder.sort import (
    LABEL_FIELD,
    PAIRS_PER_REPEAT,
    PROPOSALS_PER_REPEAT,
    SCORE_FIELD,
    Y1_FIELD,
    MoveField,
    SortPairs,
    SortProposals,
    has_proposals,
    record_bytes,
)
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync import flags
from jumar.isa.tensor.types import place_of
from jumar.isa.vector.engine import issue_counted
from jumar.isa.vector.mask import MAX_REPEATS, Mask, leave_mask, leave_normal_mode
from jumar.isa.vector.support import FLOATS_EVERYWHERE, expect_dtype, require_aligned


def _per_repeat(m: Machine) -> int:
    return PROPOSALS_PER_REPEAT if has_proposals(m) else PAIRS_PER_REPEAT


def _index_parts(m: Machine, records: Place, indices: Place) -> list[tuple[Place, Place]]:
    """Where a record keeps its index, beside that part of a packed index. A float16 proposal splits it in two."""
    if not has_proposals(m):
        return [(records.as_type(ir.u32)[1], indices)]
    fields = (Y1_FIELD, LABEL_FIELD) if records.dtype is ir.f16 else (LABEL_FIELD,)
    return [(records[field], indices.as_type(records.dtype)[part]) for part, field in enumerate(fields)]


def _has_elements(place: Place) -> Value:
    return ir.as_value(True) if place.end is None else place.end > place.address


def _leave_mask_off(m: Machine) -> None:
    """Where the vendor splits records with `gather_mask`, it passes a mask of 0, and that stays in the register.

    That call also has the scalar unit read how many it kept.
    """
    flags.order(m, Pipe.V, Pipe.S)
    leave_normal_mode(m)
    leave_mask(m, Mask.leading(0))


def _merge_runs(m: Machine, dst: Place, tmp: Place, dtype: DType, total: Value) -> None:
    """Merge sorted runs four at a time, back and forth between the two tensors, until one is left in `dst`."""
    size = record_bytes(m, dtype)
    run, is_in_tmp = ir.variable(_per_repeat(m), ir.i64), ir.variable(False, ir.bool_)

    def merge_pass(target: Place, source: Place) -> None:
        with ir.loop(0, total, run.get() * QUEUES) as first:
            starts = [first + run.get() * number for number in range(QUEUES)]
            queues = tuple(source.at(start * size) for start in starts)
            lengths = tuple(ir.clamp(total - start, 0, run.get()) for start in starts)
            m.issue(Merge(target.at(first * size), queues, lengths, ir.const(0, ir.i64), ir.const(1, ir.i64)))

    with ir.while_(lambda: run.get() < total):
        m.barrier(Pipe.V)
        with ir.if_(is_in_tmp.get()):
            merge_pass(dst, tmp)
        with ir.else_():
            merge_pass(tmp, dst)
        is_in_tmp.set(~is_in_tmp.get())
        run.set(run.get() * QUEUES)
    with ir.if_(is_in_tmp.get()):
        m.barrier(Pipe.V)
        issue_counted(m, copying(dst, tmp), total * (size // dtype.size))


@api(
    "sort",
    Signature("Sort", (TypeOf("dst"), "is_full_sort"), by_reference=("tmp",)),
    {"dst": UB, "concat": UB, "index": UB, "tmp": UB, "repeat_time": INT, "is_full_sort": FLAG},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def SORT(
    m: Machine, dst: Place, concat: Place, index: Place, tmp: Place, repeat_time: Value, is_full_sort: bool = False
) -> None:
    expect_dtype(dst.dtype, concat=concat, tmp=tmp)
    expect_dtype(ir.u32, index=index)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    total = repeat_time * _per_repeat(m)
    if has_proposals(m):
        with ir.if_(_has_elements(index)):
            for field, part in _index_parts(m, concat, index):
                m.issue(MoveField(field, record_bytes(m, dst.dtype), part, ir.u32.size, total))
            m.barrier(Pipe.V)
            if dst.dtype is ir.f16:
                _leave_mask_off(m)
        m.issue(SortProposals(dst, concat, repeat_time))
    else:
        m.issue(SortPairs(dst, concat, index, repeat_time))
    if is_full_sort:
        _merge_runs(m, dst, tmp, dst.dtype, total)
        m.barrier(Pipe.V)


@api(
    "concat",
    Signature("Concat", (TypeOf("dst"),), by_reference=("dst",)),
    {"dst": UB_OBJECT, "src": UB_OBJECT, "tmp": UB_OBJECT, "repeat_time": INT},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def CONCAT(m: Machine, dst: Ref, src: Ref, tmp: Ref, repeat_time: Value) -> None:
    """It writes nothing to `dst`, but makes that tensor name the sort's input."""
    scores, records = place_of(src, m.is_checking), place_of(tmp, m.is_checking)
    expect_dtype(dst.type.dtype, src=scores, tmp=records)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    if has_proposals(m):
        require_aligned(m, src=scores, tmp=records)
        size, count = record_bytes(m, scores.dtype), repeat_time * PROPOSALS_PER_REPEAT
        m.issue(MoveField(records[SCORE_FIELD], size, scores, scores.dtype.size, count))
    source = tmp if has_proposals(m) else src
    dst.set({member.name: getattr(source, member.name) for member in source.type.fields})


@api(
    "extract",
    Signature("Extract", (TypeOf("dst_value"),)),
    {"dst_value": UB, "dst_index": UB, "src": UB, "repeat_time": INT},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def EXTRACT(m: Machine, dst_value: Place, dst_index: Place, src: Place, repeat_time: Value) -> None:
    expect_dtype(dst_value.dtype, src=src)
    expect_dtype(ir.u32, dst_index=dst_index)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    require_aligned(m, dst_value=dst_value, dst_index=dst_index, src=src)
    size, count = record_bytes(m, src.dtype), repeat_time * _per_repeat(m)
    m.issue(MoveField(dst_value, src.dtype.size, src[SCORE_FIELD if has_proposals(m) else 0], size, count))
    with ir.if_(_has_elements(dst_index) | (not has_proposals(m))):
        for field, part in _index_parts(m, src, dst_index):
            m.issue(MoveField(part, ir.u32.size, field, size, count))
        if m.chip.arch in A2_A3 or (has_proposals(m) and src.dtype is ir.f16):
            _leave_mask_off(m)
