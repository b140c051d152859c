"""What a vector instruction loses to conflicts between the banks of UB."""

from __future__ import annotations

from typing import Annotated

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES
from jumar.ir import Ref, Value, i64, u8
from jumar.isa.footprint import Use
from jumar.isa.vector.support import BLOCKS_PER_REPEAT
from jumar.timeline.engine.state import (
    MAX_OPERANDS,
    ModelRef,
    StreamRef,
    routine,
)

_COLUMNS = 16
"""Bits 8:5 of an address: on A2 the group, and on the 950 the group and the bank in it."""
_A2_BANK_SHIFT = 16


def note_operand(stream: Ref, event: Ref) -> None:
    operand, is_dense = stream.operands[stream.operand_count], event.nbytes > BLOCK_BYTES
    stream.operand_count += 1
    operand.address, operand.use = event.address, event.use
    operand.blocks = ir.minimum(
        ir.select(is_dense, ir.ceil_div(event.nbytes, BLOCK_BYTES), event.counts[2]), BLOCKS_PER_REPEAT
    )
    operand.repeats = ir.select(is_dense, ir.ceil_div(event.nbytes, REPEAT_BYTES), event.counts[1])
    operand.block_stride = ir.select(is_dense, BLOCK_BYTES, event.strides[2])
    operand.repeat_stride = ir.select(is_dense, REPEAT_BYTES, event.strides[1])


def _columns_of(operand: Ref, repeat: Value) -> Value:
    """How many of a repeat's blocks fall in each column. One block that is read eight times counts once."""
    counts, first = ir.variable(0, u8[_COLUMNS]), operand.address + repeat * operand.repeat_stride
    with ir.loop(ir.select(operand.block_stride == 0, 1, operand.blocks)) as block:
        column = (first + block * operand.block_stride >> 5 & _COLUMNS - 1).to(u8)
        counts.set(counts.get() + (ir.iota(u8, _COLUMNS) == column).to(u8))
    return counts.get()


def _write_cycles_on_950(columns: Value) -> Value:
    """The two banks of a group share one write in a cycle."""
    return ir.reduce("max", columns[: _COLUMNS // 2] + columns[_COLUMNS // 2 :])


def note_register(stream: Ref, event: Ref) -> None:
    """Inside a register function, only the blocks of one strided store are taken to conflict."""
    with ir.if_((event.nbytes == BLOCK_BYTES) & (event.counts[2] > 1)):
        stream.operand_count = 0
        note_operand(stream, event)
        columns = _columns_of(stream.operands[0], ir.const(0, i64))
        stream.conflict_cycles += ir.maximum(_write_cycles_on_950(columns), 1) - 1


def _cycles_of_repeat(model: Ref, stream: Ref, repeat: Value) -> tuple[Value, Value]:
    """What its accesses take, and the least that any placement of them would."""
    target = stream.operands[stream.operand_count - 1]
    written, reads, clashes = _columns_of(target, repeat), ir.variable(0, u8[_COLUMNS]), ir.variable(False)
    with ir.loop(stream.operand_count - 1) as index, ir.scope() as counted:
        source = stream.operands[index]
        with ir.if_((index > 0) & (source.address == stream.operands[0].address)):
            ir.leave(counted)
        columns = _columns_of(source, repeat)
        reads.set(reads.get() + columns)
        same_bank = source.address >> _A2_BANK_SHIFT == target.address >> _A2_BANK_SHIFT
        shared = ir.reduce("or", (columns != 0) & (written != 0))
        clashes.set(clashes.get() | (same_bank & shared & ir.reduce("or", columns != written)))
    on_a2 = ir.maximum(ir.reduce("max", ir.maximum(reads.get(), written)), clashes.get().to(u8) + 1)
    both = reads.get() + written
    on_950 = ir.maximum(ir.reduce("max", both), _write_cycles_on_950(written))
    least_on_950 = ir.ceil_div(ir.reduce("add", both).to(i64), _COLUMNS)
    return ir.select(model.is_950 != 0, on_950, on_a2).to(i64), ir.select(model.is_950 != 0, least_on_950, 1)


@routine
def with_conflicts(model: ModelRef, stream: StreamRef, duration: Value, lost: Annotated[Ref, i64]) -> Value:
    """The duration of an elementwise instruction, judged by two repeats. It adds the avoidable part to `lost`."""
    with ir.if_((stream.operand_count == 0) | (stream.operand_count > MAX_OPERANDS)):
        ir.return_(duration)
    repeats, cycles, least = stream.operands[stream.operand_count - 1].repeats, ir.variable(0, i64), ir.variable(0, i64)
    samples = ir.minimum(repeats, 2)
    with ir.loop(samples) as repeat:
        with ir.if_(stream.operands[stream.operand_count - 1].use != Use.READ):
            taken, needed = _cycles_of_repeat(model, stream, repeat)
            cycles.set(cycles.get() + taken)
            least.set(least.get() + needed)
    actual, best = (
        ir.maximum(duration, ((total.get() * repeats).to(ir.f64) * model.cycle).to(i64) // ir.maximum(samples, 1))
        for total in (cycles, least)
    )
    lost.set(lost.get() + actual - best)
    return actual
