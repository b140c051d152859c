"""Vector clocks. Nearly all synchronisation stays inside a block, where a join is one vector maximum."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value, i32, i64
from jumar.sanitizer.native.routines import address, allocate, free, routine
from jumar.sanitizer.native.state import BLOCK_LANE, CLOCK, DETECTOR, FIRST_BLOCK, LANES, OTHERS, TIMES

_VECTOR = i32[LANES]
_LAST = ir.i32.max


def _load(at: Value) -> Value:
    return ir.load(Memory.HOST, at, _VECTOR)


def _raise_to(at: Value, times: Value) -> None:
    ir.store(Memory.HOST, at, ir.maximum(_load(at), times))


def _row(others: Value, index: Value | int = 0) -> Value:
    return others + OTHERS.size + index * TIMES.size


def _count(others: Value) -> Value:
    count = ir.variable(0, i64)
    with ir.if_(others != 0):
        count.set(Ref(OTHERS, others).count)
    return count.get()


def _share(others: Value) -> Value:
    with ir.if_(others != 0):
        Ref(OTHERS, others).references += 1
    return others


@routine(CLOCK)
def release(clock: Ref) -> None:
    with ir.if_(clock.others != 0):
        others = Ref(OTHERS, clock.others)
        others.references -= 1
        with ir.if_(others.references == 0):
            free(clock.others)
        clock.others = 0


def copy(clock: Ref, source: Ref) -> None:
    """Into a clock that holds nothing yet."""
    clock.set(source)
    _share(source.others)


def _block_at(rows: Value, index: Value, count: Value) -> Value:
    block = ir.variable(_LAST, i32)
    with ir.if_(index < count):
        block.set(Ref(TIMES, rows + index * TIMES.size)[BLOCK_LANE])
    return block.get()


@routine(DETECTOR, CLOCK, i64, i64, i64)
def absorb(detector: Ref, clock: Ref, rows: Value, count: Value, shared: Value) -> None:
    """Take in rows about any blocks. `shared` is the list that they make up, if any, to adopt where it says it all."""
    own_rows, own_count = _row(clock.others), _count(clock.others)
    merged = allocate(OTHERS.size + (own_count + count) * TIMES.size)
    mine, theirs, total = (ir.variable(0, i64) for _ in range(3))
    learnt, knew_more = ir.variable(False), ir.variable(False)
    with ir.while_(lambda: (mine.get() < own_count) | (theirs.get() < count)):
        blocks = _block_at(own_rows, mine.get(), own_count), _block_at(rows, theirs.get(), count)
        old, new = ir.variable(0, _VECTOR), ir.variable(0, _VECTOR)
        for side, start, index, block in zip((old, new), (own_rows, rows), (mine, theirs), blocks, strict=True):
            with ir.if_(block == ir.minimum(*blocks)):
                side.set(_load(start + index.get() * TIMES.size))
                index.set(index.get() + 1)
        learnt.set(learnt.get() | ir.reduce("or", new.get() > old.get()))
        knew_more.set(knew_more.get() | ir.reduce("or", old.get() > new.get()))
        with ir.if_(ir.minimum(*blocks) == clock.times[BLOCK_LANE]):
            _raise_to(address(clock), new.get())
        ir.store(Memory.HOST, _row(merged, total.get()), ir.maximum(old.get(), new.get()))
        total.set(total.get() + 1)
    adopts = (shared != 0) & ~knew_more.get()
    with ir.if_(adopts | learnt.get()):
        release(clock)
    with ir.if_(learnt.get() & ~adopts):
        detector.lists += 1
        Ref(OTHERS, merged).set((1, detector.lists, total.get()))
        clock.others = merged
    with ir.else_():
        free(merged)
        with ir.if_(adopts):
            clock.others = _share(shared)


@routine(DETECTOR, CLOCK, CLOCK)
def join_others(detector: Ref, clock: Ref, source: Ref) -> None:
    with ir.if_((source.others != clock.others) & (source.others != 0)):
        others = Ref(OTHERS, source.others)
        with ir.if_(others.serial != clock.absorbed):
            clock.absorbed = others.serial
            absorb(detector, clock, _row(source.others), others.count, source.others)


@routine(DETECTOR, CLOCK, CLOCK)
def join(detector: Ref, clock: Ref, source: Ref) -> None:
    with ir.if_(source.others != clock.others, unlikely=True):
        join_others(detector, clock, source)
    with ir.if_(source.times[BLOCK_LANE] == clock.times[BLOCK_LANE]):
        _raise_to(address(clock), _load(address(source)))
    with ir.else_():
        absorb(detector, clock, source, 1, 0)


@routine(DETECTOR, CLOCK, CLOCK, i64)
def inherit(detector: Ref, clock: Ref, source: Ref, oldest_block: Value) -> None:
    """Take what `source` knows of ranks, and of the blocks from `oldest_block` on."""
    with ir.loop(_count(source.others)) as index:
        block = Ref(TIMES, _row(source.others, index))[BLOCK_LANE]
        with ir.if_((block < FIRST_BLOCK) | (block >= oldest_block)):
            absorb(detector, clock, _row(source.others, index), 1, 0)


@routine(CLOCK, i64, i64, returns=i32)
def time_elsewhere(clock: Ref, block: Value, lane: Value) -> Value:
    low, high = ir.variable(0, i64), ir.variable(_count(clock.others))
    with ir.while_(lambda: low.get() < high.get()):
        middle = low.get() + high.get() >> 1
        row = Ref(TIMES, _row(clock.others, middle))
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
