"""Vector clocks. Nearly all synchronisation stays inside a block, where a join is one vector maximum."""

from __future__ import annotations

from typing import Annotated, Any

from jumar import ir
from jumar.ir import Memory, Pointee, Ref, Value, i32, i64
from jumar.sanitizer.native.state import (
    BLOCK_LANE,
    FIRST_BLOCK,
    LANES,
    OTHERS,
    TIMES,
    ClockRef,
    DetectorRef,
    routine,
)
from jumar.sim.native import heap
from jumar.sim.native.routines import Int32

_VECTOR = i32[LANES]
_LAST = ir.i32.max
_RowsRef = Annotated[Ref, ir.Items(TIMES)]
_OthersOrNull = Annotated[Pointee, ir.pointer(OTHERS)]


def _load(times: Ref) -> Value:
    return ir.load(Memory.HOST, ir.host_address(times), _VECTOR)


def _store(times: Ref, vector: Value) -> None:
    ir.store(Memory.HOST, ir.host_address(times), vector)


def _raise_to(times: Ref, vector: Value) -> None:
    _store(times, ir.maximum(_load(times), vector))


def _rows(others: Ref) -> Pointee:
    return heap.tail_of(others, TIMES)


def as_rows(times: Ref) -> Any:
    """One row, as an array of rows."""
    return ir.pointee(ir.Items(times.type), ir.host_address(times))


def _count(others: Pointee) -> Value:
    count = ir.variable(0, i64)
    with ir.if_(others != 0):
        count.set(others.count)
    return count.get()


def _share(others: Pointee) -> Pointee:
    with ir.if_(others != 0):
        others.references += 1
    return others


@routine
def release(clock: ClockRef) -> None:
    with ir.if_(clock.others != 0):
        others = clock.others
        ir.assert_(lambda: others.references > 0, "a list of clocks is released no more often than it is shared")
        others.references -= 1
        with ir.if_(others.references == 0):
            heap.delete(clock.others)
        clock.others = 0


def copy(clock: Ref, source: Ref) -> None:
    """Into a clock that holds nothing yet."""
    clock.set(source)
    _share(source.others)


def _block_at(rows: Ref, index: Value, count: Value) -> Value:
    block = ir.variable(_LAST, i32)
    with ir.if_(index < count):
        block.set(rows[index][BLOCK_LANE])
    return block.get()


@routine
def absorb(detector: DetectorRef, clock: ClockRef, rows: _RowsRef, count: Value, shared: _OthersOrNull) -> None:
    """Take in rows about any blocks. `shared` is the list that they make up, if any, to adopt where it says it all."""
    own_rows, own_count = _rows(clock.others), _count(clock.others)
    merged = heap.new_with_tail(OTHERS, TIMES, own_count + count)
    mine, theirs, total = (ir.variable(0, i64) for _ in range(3))
    learnt, knew_more = ir.variable(False), ir.variable(False)
    with ir.while_(lambda: (mine.get() < own_count) | (theirs.get() < count)):
        blocks = _block_at(own_rows, mine.get(), own_count), _block_at(rows, theirs.get(), count)
        old, new = ir.variable(0, _VECTOR), ir.variable(0, _VECTOR)
        for side, start, index, block in zip((old, new), (own_rows, rows), (mine, theirs), blocks, strict=True):
            with ir.if_(block == ir.minimum(*blocks)):
                side.set(_load(start[index.get()]))
                index.set(index.get() + 1)
        learnt.set(learnt.get() | ir.reduce("or", new.get() > old.get()))
        knew_more.set(knew_more.get() | ir.reduce("or", old.get() > new.get()))
        with ir.if_(ir.minimum(*blocks) == clock.times[BLOCK_LANE]):
            _raise_to(clock.times, new.get())
        _store(_rows(merged)[total.get()], ir.maximum(old.get(), new.get()))
        total.set(total.get() + 1)
    adopts = (shared != 0) & ~knew_more.get()
    with ir.if_(adopts | learnt.get()):
        release(clock)
    with ir.if_(learnt.get() & ~adopts):
        detector.lists += 1
        merged.set((1, detector.lists, total.get()))
        clock.others = merged
    with ir.else_():
        heap.delete(merged)
        with ir.if_(adopts):
            clock.others = _share(shared)


@routine
def join_others(detector: DetectorRef, clock: ClockRef, source: ClockRef) -> None:
    with ir.if_((source.others != clock.others) & (source.others != 0)):
        others = source.others
        with ir.if_(others.serial != clock.absorbed):
            clock.absorbed = others.serial
            absorb(detector, clock, _rows(source.others), others.count, source.others)


@routine
def join(detector: DetectorRef, clock: ClockRef, source: ClockRef) -> None:
    with ir.if_(source.others != clock.others, unlikely=True):
        join_others(detector, clock, source)
    with ir.if_(source.times[BLOCK_LANE] == clock.times[BLOCK_LANE]):
        _raise_to(clock.times, _load(source.times))
    with ir.else_():
        absorb(detector, clock, as_rows(source.times), 1, 0)


@routine
def inherit(detector: DetectorRef, clock: ClockRef, source: ClockRef, oldest_block: Value) -> None:
    """Take what `source` knows of ranks, and of the blocks from `oldest_block` on."""
    with ir.loop(_count(source.others)) as index:
        block = _rows(source.others)[index][BLOCK_LANE]
        with ir.if_((block < FIRST_BLOCK) | (block >= oldest_block)):
            absorb(detector, clock, as_rows(_rows(source.others)[index]), 1, 0)


@routine
def time_elsewhere(clock: ClockRef, block: Value, lane: Value) -> Int32:
    low, high = ir.variable(0, i64), ir.variable(_count(clock.others))
    with ir.while_(lambda: low.get() < high.get()):
        middle = low.get() + high.get() >> 1
        row = _rows(clock.others)[middle]
        with ir.if_(row[BLOCK_LANE] == block):
            ir.return_(row[lane])
        with ir.if_(row[BLOCK_LANE] < block):
            low.set(middle + 1)
        with ir.else_():
            high.set(middle)
    return ir.const(0, i32)


def time_of(clock: Ref, block: Value, lane: Value) -> Value:
    time = ir.variable(clock.times[lane])
    with ir.if_(block != clock.times[BLOCK_LANE]):
        time.set(time_elsewhere(clock, block, lane))
    return time.get()
