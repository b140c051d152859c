"""A summary of the local memories' shadows, with one byte for each block. Most data is defined, and this says so fast.

A zero promises that the block's whole shadow is zero. Anything else says nothing. So whatever stores undefined bits
must mark their blocks, and a mark is only cleared when a later question finds the block defined.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Memory, Number, Value, i64, u8, u64
from jumar.sim import layout
from jumar.sim.compile.emitter import Emitter
from jumar.sim.native import addressing

HOST = Memory.HOST
_GROUP, _BLOCK = u8[64], u64[BLOCK_BYTES // 8]


def covers(memory: Memory) -> bool:
    return memory in layout.WINDOWS and memory not in (Memory.SCRATCH, Memory.PRIVATE)


def _bounds(m: Emitter, memory: Memory, address: Value, nbytes: Number) -> tuple[Value, Value]:
    """Host addresses of the bytes themselves, cut at the end of the window as a copy is."""
    span = addressing.span_of(m.core, memory, address, shadow=False, writing=False)
    return span.host, span.host + ir.clamp(ir.coerce(nbytes, i64), 0, span.room)


def mark(m: Emitter, memory: Memory, address: Value, nbytes: Number) -> None:
    """These bytes may now be undefined."""
    m.routine(_mark, *_bounds(m, memory, address, nbytes))


def is_defined(m: Emitter, memory: Memory, address: Value, nbytes: Number) -> Value:
    """Whether all the blocks that hold these bytes are wholly defined."""
    return m.routine(_is_defined, *_bounds(m, memory, address, nbytes))


def define(m: Emitter, memory: Memory, address: Value, nbytes: Number) -> None:
    """Clear the shadow of these bytes."""
    m.routine(_define, *_bounds(m, memory, address, nbytes))


def _mark(m: Emitter, low: Value, high: Value) -> None:
    layout.mark_summary(m.core.arena, low, high)


@contextmanager
def _each_marked_group(m: Emitter, low: Value, high: Value) -> Iterator[tuple[Value, Value]]:
    """Yields the addresses of a stretch of the summary that has a mark."""
    first, stop = layout.summary_of(m.core.arena, low), layout.summary_of(m.core.arena, high + BLOCK_BYTES - 1)
    with ir.loop(first, stop, _GROUP.size) as group:
        count = ir.minimum(stop - group, _GROUP.size)
        marks = ir.select(ir.iota(u8, _GROUP.lanes) < count.to(u8), ir.load(HOST, group, _GROUP), 0)
        with ir.if_(ir.reduce("or", marks.view(u64)) != 0, unlikely=True):
            yield group, group + count


def _is_defined(m: Emitter, low: Value, high: Value) -> Value:
    arena = m.core.arena
    with _each_marked_group(m, low, high) as (first, stop):
        shadow = arena + layout.ARENA_BYTES + (first - layout.summary_of(arena, arena)) * BLOCK_BYTES
        seen = ir.variable(0, _BLOCK)
        with ir.loop(shadow, shadow + (stop - first) * BLOCK_BYTES, BLOCK_BYTES) as block:
            seen.set(seen.get() | ir.load(HOST, block, _BLOCK))
        with ir.if_(ir.reduce("or", seen.get()) != 0):
            ir.return_(ir.as_value(False))
        ir.fill(HOST, first, 0, stop - first)
    return ir.as_value(True)


def _define(m: Emitter, low: Value, high: Value) -> None:
    with _each_marked_group(m, low, high):
        ir.fill(HOST, low + layout.ARENA_BYTES, 0, high - low)
        first, stop = layout.summary_of(m.core.arena, low + BLOCK_BYTES - 1), layout.summary_of(m.core.arena, high)
        ir.fill(HOST, first, 0, ir.maximum(stop - first, 0))
        ir.return_()
