"""The rule for a source that shares bytes with the destination, which the sanitizer enforces.

Within a repeat the two coincide or are apart, and no repeat reads what an earlier one wrote.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Memory, Value
from jumar.isa.machine import Machine, Number
from jumar.isa.vector.mask import Mask
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import BLOCKS_PER_REPEAT

_MARK = ir.i32


@dataclass(frozen=True, eq=False)
class Reach:
    """The lanes that an instruction covers: the first `count` of all its repeats, under `mask` in each."""

    lanes: int
    count: Value
    mask: Mask

    @property
    def repeats(self) -> Value:
        return ir.ceil_div(self.count, self.lanes)


@dataclass(frozen=True, eq=False)
class _Grid:
    """An operand's blocks. The strides are in bytes."""

    address: Value
    repeat_stride: Value
    block_stride: Value
    per_block: Value

    @classmethod
    def of(cls, stream: Stream, lanes: int) -> _Grid:
        parts = (stream.place.address, stream.repeat_bytes(lanes), stream.block_stride * BLOCK_BYTES, stream.per_block)
        return cls(*(ir.coerce(part, ir.i64) for part in parts))

    def at(self, repeat: Value, block: Number) -> Value:
        return self.address + repeat * self.repeat_stride + block * self.block_stride

    def end(self, reach: Reach) -> Value:
        return self.at(reach.repeats - 1, ir.ceil_div(reach.lanes, self.per_block) - 1) + BLOCK_BYTES

    @contextmanager
    def blocks(self, reach: Reach, repeat: Value) -> Iterator[tuple[Value, Value]]:
        """A loop over the blocks of a repeat that hold a lane which is on: a number from 1 up, and the address."""
        lanes = ir.minimum(reach.count - repeat * reach.lanes, reach.lanes)
        with ir.loop(ir.ceil_div(lanes, self.per_block)) as block:
            with ir.if_(reach.mask.bits(block * self.per_block, 64) << 64 - self.per_block != 0):
                yield (repeat * BLOCKS_PER_REPEAT + block + 1).to(_MARK), self.at(repeat, block)


def check_overlap(m: Machine, dst: Stream, source: Stream, reach: Reach, accumulates: bool) -> None:
    """An operation that `accumulates` may gather its repeats into src1."""
    hint = "a source may coincide with dst exactly, but no repeat may read what an earlier one wrote"
    if accumulates:
        hint += "; to accumulate into dst, pass it as src1, with a repeat stride of 0"
    written, read = _Grid.of(dst, reach.lanes), _Grid.of(source, reach.lanes)
    clash = m.routine(_first_clash, written, read, reach)
    is_allowed = (accumulates and source.name == "src1") & ((written.repeat_stride == 0) | (read.repeat_stride == 0))
    m.report(
        (clash >= 0) & ~is_allowed,
        "invalid-argument",
        "error",
        source.name + " overlaps dst at UB address {}, so the result is undefined",
        clash,
        hint=hint,
    )


def _mark(address: Value) -> Value:
    return address // BLOCK_BYTES * _MARK.size


def _first_clash(m: Machine, written: _Grid, read: _Grid, reach: Reach) -> Value:
    """The address of a block that breaks the rule, or -1. Each block is marked with the first number to write it."""
    clash = ir.variable(-1, ir.i64)
    is_in_place = (written.address == read.address) & (written.repeat_stride == read.repeat_stride)
    is_in_place &= (written.block_stride == BLOCK_BYTES) & (read.block_stride == BLOCK_BYTES)
    is_in_place &= written.repeat_stride >= BLOCKS_PER_REPEAT * BLOCK_BYTES
    with ir.if_((written.address < read.end(reach)) & (read.address < written.end(reach)) & ~is_in_place):
        start = _mark(ir.minimum(written.address, read.address))
        ir.fill(Memory.SCRATCH, start, 0, _mark(ir.maximum(read.end(reach), written.end(reach))) - start)
        with ir.loop(reach.repeats) as repeat:
            with written.blocks(reach, repeat) as (number, address):
                with ir.if_(ir.load(Memory.SCRATCH, _mark(address), _MARK) == 0):
                    ir.store(Memory.SCRATCH, _mark(address), number)
            with read.blocks(reach, repeat) as (number, address):
                writer = ir.load(Memory.SCRATCH, _mark(address), _MARK)
                with ir.if_((writer != 0) & (writer != number) & (clash.get() < 0)):
                    clash.set(address)
    return clash.get()
