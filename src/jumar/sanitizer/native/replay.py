"""The routines that Python calls: they open a launch, replay its events and close it."""

from __future__ import annotations

from typing import Annotated

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Pointee, Value, i64
from jumar.sanitizer.native import accesses, clocks, cores, history, polling, signals, trees
from jumar.sanitizer.native.state import (
    BLOCK,
    BLOCK_LANE,
    LAUNCH,
    RECENT,
    TIMES,
    BlockRef,
    DetectorRef,
    LaunchRef,
    Role,
    SurveyRef,
    routine,
)
from jumar.sim.events import EventsRef, Kind
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.native import heap

_NO_BLOCK = -1
_LaunchOrNull = Annotated[Pointee, ir.pointer(LAUNCH)]


@routine
def open_launch(detector: DetectorRef, launch: LaunchRef, previous: _LaunchOrNull, oldest_block: Value) -> None:
    """It starts with what the `previous` launch of its rank had learnt of the other ranks."""
    detector.empty.references = 1 << 62
    launch.blocks = heap.new_array(ir.pointer(BLOCK), launch.block_count, zeroed=True)
    launch.start.times[BLOCK_LANE] = launch.finish.times[BLOCK_LANE] = _NO_BLOCK
    with ir.if_(previous != 0):
        clocks.inherit(detector, launch.start, previous.finish, oldest_block)
    rank = ir.declare(TIMES)
    rank[0], rank[BLOCK_LANE] = launch.began, launch.rank
    clocks.absorb(detector, launch.start, clocks.as_rows(rank), 1, 0)


@routine
def open_block(launch: LaunchRef, index: Value) -> BlockRef:
    block = heap.new(BLOCK, zeroed=True)
    block.number, block.running = launch.first_block + index, launch.cores
    with ir.loop(CORES_PER_BLOCK) as within:
        core = block.cores[within]
        core.index, core.counts[Pipe.S] = within, 1
        with ir.loop(len(Pipe)) as pipe:
            clocks.copy(core.clocks[pipe], launch.start)
            core.clocks[pipe].times[BLOCK_LANE] = block.number
    return block


@routine
def close_block(detector: DetectorRef, launch: LaunchRef, index: Value) -> None:
    block = launch.blocks[index]
    with ir.loop(CORES_PER_BLOCK) as within:
        core = block.cores[within]
        trees.clear(core.ub)
        polling.drop_sightings(core)
        with ir.loop(len(Pipe)) as pipe:
            clocks.join_others(detector, launch.finish, core.clocks[pipe])
            clocks.release(core.clocks[pipe])
            with heap.each_link(core.first_deferred[pipe]) as waiting:
                cores.discard(waiting)
    with ir.loop(len(Memory)) as memory:
        trees.clear(block.trees[memory])
    heap.delete(block.counter_waits)
    heap.delete(block)
    launch.blocks[index] = 0


@routine
def replay(detector: DetectorRef, launch: LaunchRef, events: EventsRef, count: Value) -> None:
    position = ir.variable(0, i64)
    with ir.while_(lambda: position.get() < count):
        event = events[position.get()]
        position.set(position.get() + 1)
        with ir.if_(event.kind == Kind.GAP, unlikely=True):
            position.set(position.get() + event.address)
            ir.continue_()
        index, kind = event.core.to(i64) // CORES_PER_BLOCK, event.kind
        link = launch.blocks.part(index)
        with ir.if_(link.get() == 0, unlikely=True):
            link.set(open_block(launch, index))
        block = link.get()
        core = ir.pointer_variable(block.cores[event.core - index * CORES_PER_BLOCK]).get()
        with ir.if_((core.unsettled != 0) & (kind != Kind.ACCESS), unlikely=True):
            cores.settle(launch, core)
        with ir.if_(kind == Kind.ISSUE):
            cores.issue(detector, core, event)
        with ir.if_(kind == Kind.ACCESS):
            accesses.access(detector, launch, block, core, event)
        with ir.if_(kind == Kind.SIGNAL):
            cores.send(detector, launch, block, core, event)
        with ir.if_(kind == Kind.ACQUIRE):
            cores.receive(detector, launch, block, core, event)
        with ir.if_(kind == Kind.CHANGED):
            polling.narrow(core, event)
        with ir.if_(kind == Kind.DEFER):
            cores.defer(core, event)
        with ir.if_(kind == Kind.BARRIER):
            cores.barrier(detector, core, event)
        with ir.if_(kind == Kind.WARP):
            core.warp = event.address
        with ir.if_(kind == Kind.FENCE):
            cores.fence(core, event)
        with ir.if_(kind == Kind.FINISH):
            ir.assert_(lambda: block.running > 0, "a block finishes no more cores than it started")
            block.running -= 1
            with ir.if_(block.running == 0):
                close_block(detector, launch, index)


@routine
def survey_memory(
    detector: DetectorRef, launch: LaunchRef, result: SurveyRef, origin: Value, low: Value, high: Value
) -> None:
    """Only an output has its bytes counted: memory that is written and never read."""
    memory = signals.memory_at(detector, origin)
    with ir.if_(trees.is_touched(memory.tree) & (memory.roles & ~int(Role.LINE) == Role.WRITE)):
        trees.survey(result, launch, memory.tree, trees.GLOBAL_BITS, low, high)


@routine
def close_launch(detector: DetectorRef, launch: LaunchRef) -> None:
    with ir.loop(launch.block_count) as index, ir.if_(launch.blocks[index] != 0):
        close_block(detector, launch, index)
    heap.delete(launch.blocks)
    heap.delete(launch.conflicts)
    clocks.release(launch.start)


@routine
def forget_everything(detector: DetectorRef) -> None:
    with ir.loop(detector.bucket_count) as bucket:
        with heap.each_link(detector.buckets[bucket]) as entry:
            trees.clear(entry.tree)
            clocks.release(entry.clock)
            with ir.if_(entry.earlier != 0):
                clocks.release(entry.earlier)
                heap.delete(entry.earlier)
            heap.delete(entry)
    heap.delete(detector.buckets)
    detector.buckets = detector.bucket_count = detector.entries = 0
    with ir.loop(RECENT) as index:
        history.forget(detector.recent[index])


@routine
def forget_launch(launch: LaunchRef) -> None:
    clocks.release(launch.finish)
