"""How a core's clocks move: by issue, by barriers and by signals.

A pipe's clock holds what has finished before its next instruction starts. That leaves out the pipe's own earlier
instructions, until a barrier or a round trip of flags says otherwise.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Ref, Value
from jumar.isa.machine import Channels
from jumar.isa.records import Trait
from jumar.isa.sync.flags import SLOTS
from jumar.sanitizer.native import clocks, counters, history, polling, signals
from jumar.sanitizer.native.state import (
    BLOCK_LANE,
    DEFERRED,
    FLUSHED,
    ISSUED,
    LANES_PER_CORE,
    WHOLE_CACHE,
    CoreRef,
    DetectorRef,
    EntryRef,
    LaunchRef,
    Problem,
    Role,
    routine,
)
from jumar.sim.events import ALL_PIPES, RELEASE, EventRef
from jumar.sim.native import heap

_UNTAKEN = -1


def lane(core: Ref, within: Value | int) -> Value:
    return core.index * LANES_PER_CORE + within


def _advance_scalar(core: Ref) -> Value:
    """The scalar unit starts an epoch only when another pipe could learn of it. Gives the one that ends."""
    epoch = core.counts[Pipe.S]
    core.clocks[Pipe.S].times[lane(core, ISSUED)], core.counts[Pipe.S] = epoch, epoch + 1
    return epoch


def _last_epoch(core: Ref, pipe: Value) -> Value:
    epoch = core.counts[pipe]
    with ir.if_(pipe == Pipe.S):
        _advance_scalar(core)
    return epoch


def defer(core: Ref, event: Ref) -> None:
    """An instruction that queues follows what the scalar unit knew when it issued it, and no more."""
    _advance_scalar(core)
    waiting = heap.new(DEFERRED)
    waiting.next = 0
    clocks.copy(waiting.clock, core.clocks[Pipe.S])
    with ir.if_(core.first_deferred[event.pipe] == 0):
        core.first_deferred[event.pipe] = waiting
    with ir.else_():
        core.last_deferred[event.pipe].next = waiting
    core.last_deferred[event.pipe] = waiting


def discard(waiting: Ref) -> None:
    clocks.release(waiting.clock)
    heap.delete(waiting)


def issue(detector: Ref, core: Ref, event: Ref) -> None:
    pipe, clock = event.pipe, core.clocks[event.pipe]
    core.traits, core.warp, core.counted, core.storing = event.flags, 0, 0, 0
    with ir.if_(pipe != Pipe.S):
        with ir.if_((event.use != 0) & (core.first_deferred[pipe] != 0)):
            waiting = core.first_deferred[pipe]
            clocks.join(detector, clock, waiting.clock)
            core.first_deferred[pipe] = waiting.next
            discard(waiting)
        with ir.else_():
            _advance_scalar(core)
            clocks.join(detector, clock, core.clocks[Pipe.S])
        with ir.if_((event.flags & Trait.IN_ORDER) != 0):
            clock.times[lane(core, pipe)] = core.counts[pipe]
        core.counts[pipe] += 1
        core.step = core.counts[pipe]
    with ir.else_(), ir.if_((event.flags & Trait.FLUSH) != 0):
        _advance_scalar(core)
        core.unsettled = WHOLE_CACHE


def fence(core: Ref, event: Ref) -> None:
    epoch = core.counts[event.pipe]
    core.counts[event.pipe] = epoch + 1
    with ir.if_(event.address == RELEASE):
        core.released = epoch
    with ir.else_():
        core.step = epoch + 1


def settle(launch: Ref, core: Ref) -> None:
    """Finish the last instruction, now that all of its accesses are known."""
    clock = core.clocks[Pipe.S]
    with ir.if_(core.unsettled == WHOLE_CACHE):
        clock.times[lane(core, FLUSHED)] = epoch = _advance_scalar(core)
        history.note_flush(launch, clock.times[BLOCK_LANE], core.index, 2 * epoch)
    with ir.else_():
        polling.place_sightings(core)
    core.unsettled = 0


def barrier(detector: Ref, core: Ref, event: Ref) -> None:
    clock = core.clocks[event.pipe]
    clock.times[lane(core, event.pipe)] = _last_epoch(core, event.pipe)
    with ir.if_(event.address == ALL_PIPES), ir.loop(1, len(Pipe)) as pipe:
        clocks.join(detector, clock, core.clocks[pipe])
        clock.times[lane(core, pipe)] = core.counts[pipe]


@routine
def signal(
    detector: DetectorRef, launch: LaunchRef, core: CoreRef, pipe: Value, channel: Value, ticket: Value, waiters: Value
) -> None:
    """The signal follows all of the pipe's work, but the pipe's next instruction does not wait for that."""
    clock, own = core.clocks[pipe], lane(core, pipe)
    before = clock.times[own]
    clock.times[own] = _last_epoch(core, pipe)
    signals.send(detector, launch, clock, channel, ticket, waiters)
    clock.times[own] = before


@routine
def publish_store(detector: DetectorRef, core: CoreRef, entry: EntryRef) -> None:
    """The scalar unit's stores land in order. A copy may overtake earlier ones, so it publishes its clock as it is.

    A thread's store follows what came before the last memory fence.
    """
    is_threads = detector.access.warp != 0
    clock, own = detector.clock, lane(core, ir.select(is_threads, ir.const(Pipe.V, ir.i64), Pipe.S))
    before = clock.times[own]
    with ir.if_(detector.access.pipe == Pipe.S):
        clock.times[own] = _advance_scalar(core)
    with ir.if_(is_threads):
        clock.times[own] = ir.maximum(before, core.released)
    polling.publish(detector, entry, clock)
    clock.times[own], core.storing = before, ir.select_pointer(detector.access.role != Role.ATOMIC, entry, 0)


@routine
def check_overtaking(detector: DetectorRef, launch: LaunchRef, core: CoreRef, event: EventRef) -> None:
    """A flag is one bit, so a set is lost if it can land before the wait for the last one."""
    number, clock = event.address & 0xFFFFFFFF, core.clocks[event.pipe]
    waiter, waited = number // SLOTS % len(Pipe), core.waited[number]
    known = clock.times[lane(core, ir.select(waiter == Pipe.S, ISSUED, waiter))]
    with ir.if_((waited == _UNTAKEN) | (known < waited) & (waiter != event.pipe), unlikely=True):
        history.note_set(detector, launch, core, event, Problem.OVERTAKING_SET)
    core.waited[number] = _UNTAKEN


def send(detector: Ref, launch: Ref, block: Ref, core: Ref, event: Ref) -> None:
    with ir.if_(event.address >> 56 == Channels.FLAG):
        check_overtaking(detector, launch, core, event)
    with ir.if_(event.address >> 56 == Channels.CROSS_CORE):
        counters.check_set(detector, launch, block, core, event)
    signal(detector, launch, core, event.pipe, event.address, event.host, event.nbytes)


def receive(detector: Ref, launch: Ref, block: Ref, core: Ref, event: Ref) -> None:
    signals.receive(detector, launch, core.clocks[event.pipe], event.address, event.host)
    with ir.if_(event.address >> 56 == Channels.FLAG):
        core.waited[event.address & 0xFFFFFFFF] = core.counts[event.pipe]
    with ir.if_(event.address >> 56 == Channels.CROSS_CORE):
        counters.note_wait(block, core, event)
