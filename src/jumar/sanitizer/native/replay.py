"""The routines that Python calls: they open a launch, replay its events and close it."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.sanitizer.native import accesses, clocks, cores, history, polling, signals, trees
from jumar.sanitizer.native.routines import address, allocate_zeros, each_link, free, routine, word
from jumar.sanitizer.native.state import (
    BLOCK,
    BLOCK_LANE,
    CLOCK,
    DEFERRED,
    DETECTOR,
    ENTRY,
    LAUNCH,
    RECENT,
    SURVEY,
    TIMES,
)
from jumar.sim.events import EVENT, Kind
from jumar.sim.layout import CORES_PER_BLOCK

_NO_BLOCK = -1


@routine(DETECTOR, LAUNCH, i64, i64)
def open_launch(detector: Ref, launch: Ref, previous: Value, oldest_block: Value) -> None:
    """It starts with what the `previous` launch of its rank had learnt of the other ranks."""
    detector.empty.references = 1 << 62
    launch.blocks = allocate_zeros(launch.block_count * 8)
    launch.start.times[BLOCK_LANE] = launch.finish.times[BLOCK_LANE] = _NO_BLOCK
    with ir.if_(previous != 0):
        clocks.inherit(detector, launch.start, Ref(LAUNCH, previous).finish, oldest_block)
    rank = ir.declare(TIMES)
    rank[0], rank[BLOCK_LANE] = launch.began, launch.rank
    clocks.absorb(detector, launch.start, rank, 1, 0)


@routine(LAUNCH, i64, returns=i64)
def open_block(launch: Ref, index: Value) -> Value:
    block = Ref(BLOCK, allocate_zeros(BLOCK.size))
    block.number, block.running = launch.first_block + index, launch.cores
    with ir.loop(CORES_PER_BLOCK) as within:
        core = block.cores[within]
        core.index, core.counts[Pipe.S] = within, 1
        with ir.loop(len(Pipe)) as pipe:
            clocks.copy(core.clocks[pipe], launch.start)
            core.clocks[pipe].times[BLOCK_LANE] = block.number
    return address(block)


@routine(DETECTOR, LAUNCH, i64)
def close_block(detector: Ref, launch: Ref, link: Value) -> None:
    block = Ref(BLOCK, word(link).get())
    with ir.loop(CORES_PER_BLOCK) as within:
        core = block.cores[within]
        trees.clear(core.ub)
        polling.drop_sightings(core)
        with ir.loop(len(Pipe)) as pipe:
            clocks.join_others(detector, launch.finish, core.clocks[pipe])
            clocks.release(core.clocks[pipe])
            with each_link(DEFERRED, core.first_deferred[pipe]) as waiting:
                cores.discard(waiting)
    with ir.loop(len(Memory)) as memory:
        trees.clear(block.trees[memory])
    free(block.counter_waits)
    free(address(block))
    word(link).set(0)


@routine(DETECTOR, LAUNCH, i64, i64)
def replay(detector: Ref, launch: Ref, events: Value, count: Value) -> None:
    with ir.loop(count) as position:
        event = Ref(EVENT, events + position * EVENT.size)
        index, kind = event.core.to(i64) // CORES_PER_BLOCK, event.kind
        link = launch.blocks + index * 8
        with ir.if_(word(link).get() == 0, unlikely=True):
            word(link).set(open_block(launch, index))
        block = Ref(BLOCK, word(link).get())
        core = Ref(block.cores.type.element, address(block.cores[event.core - index * CORES_PER_BLOCK]))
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
        with ir.if_(kind == Kind.STRAND):
            core.strand = event.address
        with ir.if_(kind == Kind.FENCE):
            core.counts[event.pipe] += 1
        with ir.if_(kind == Kind.FINISH):
            block.running -= 1
            with ir.if_(block.running == 0):
                close_block(detector, launch, link)


@routine(DETECTOR, LAUNCH, SURVEY, i64, i64, i64)
def survey_memory(detector: Ref, launch: Ref, result: Ref, origin: Value, low: Value, high: Value) -> None:
    memory = signals.memory_at(detector, origin)
    result.roles = memory.roles
    with ir.if_(memory.tree != 0):
        trees.survey(result, launch, memory.tree, trees.GLOBAL_BITS, low, high)


@routine(DETECTOR, LAUNCH)
def close_launch(detector: Ref, launch: Ref) -> None:
    with ir.loop(launch.block_count) as index, ir.if_(word(launch.blocks + index * 8).get() != 0):
        close_block(detector, launch, launch.blocks + index * 8)
    free(launch.blocks)
    free(launch.conflicts)
    clocks.release(launch.start)


@routine(DETECTOR)
def forget_everything(detector: Ref) -> None:
    with ir.loop(detector.bucket_count) as bucket:
        with each_link(ENTRY, word(detector.buckets + bucket * i64.size).get()) as entry:
            trees.clear(entry.tree)
            clocks.release(entry.clock)
            with ir.if_(entry.earlier != 0):
                clocks.release(Ref(CLOCK, entry.earlier))
                free(entry.earlier)
            free(address(entry))
    free(detector.buckets)
    detector.buckets = detector.bucket_count = detector.entries = 0
    with ir.loop(RECENT) as index:
        history.forget(detector.recent[index])


@routine(LAUNCH)
def forget_launch(launch: Ref) -> None:
    clocks.release(launch.finish)
