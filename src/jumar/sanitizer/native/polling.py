"""Words in memory as flags: a poll that sees a store happens after all that preceded the store.

A store that may be a flag leaves its vector clock in a table entry, to which its record points. A scalar poll joins
that clock at once. A copy only notes a *sighting*, which the scalar unit joins when it tests the copied bytes.
"""

from __future__ import annotations

from enum import IntEnum

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.isa.footprint import Use
from jumar.isa.machine import Channels
from jumar.sanitizer.native import clocks, history, signals
from jumar.sanitizer.native.state import (
    CLOCK,
    ENTRY,
    FETCHED,
    LANES_PER_CORE,
    SEEN,
    SIGHTING,
    ClockRef,
    CoreRef,
    DetectorRef,
    EntryRef,
    HistoryRef,
    Role,
    SiteFlag,
    routine,
)
from jumar.sim.events import COMPARED_BYTES, DIMS, EventRef
from jumar.sim.native import heap

_PADDING = 32
"""A copy may write up to a block more than it reads."""
_LATEST = ir.struct("LatestStore", entry=ir.pointer(ENTRY))


class Reading(IntEnum):
    """What the current access does about the stores whose bytes it reads."""

    ORDINARY = 0
    POLL = 1
    FETCH = 2
    """A copy from global memory in a wait loop."""
    LOCAL = 3
    """A read of local memory in a wait loop."""


def _bits_below(count: Value) -> Value:
    return ir.select(count >= COMPARED_BYTES, -1, (ir.const(1, i64) << ir.maximum(count, 0)) - 1)


def entry_for(detector: Ref, host: Value, start: Value, nbytes: Value) -> Ref:
    """Stores of one size to one address share an entry."""
    entry = signals.entry_at(detector, host & (1 << 56) - 1 | Channels.POLLED << 56, nbytes)
    entry.start = start
    return entry


@routine
def publish(detector: DetectorRef, entry: EntryRef, clock: ClockRef) -> None:
    """Keep the clock of the current store. Until `narrow` says otherwise, it changes all of its bytes."""
    store = detector.access
    seen = store.core * LANES_PER_CORE + SEEN
    before, clock.times[seen] = clock.times[seen], store.order
    with ir.if_((store.role == Role.ATOMIC) & (entry.stores != 0)):
        clocks.join(detector, entry.clock, clock)
    with ir.else_():
        changed = entry.changed & _bits_below(entry.ticket)
        with ir.if_(changed != 0):
            with ir.if_(entry.earlier == 0):
                entry.earlier = heap.new(CLOCK, zeroed=True)
            clocks.release(entry.earlier)
            clocks.copy(entry.earlier, entry.clock)
            entry.changed_earlier |= changed
        clocks.release(entry.clock)
        clocks.copy(entry.clock, clock)
    clock.times[seen], entry.changed = before, -1
    entry.stores += 1


def narrow(core: Ref, event: Ref) -> None:
    """A poll cannot tell that a byte was written with the value that it already had."""
    with ir.if_(core.storing != 0):
        core.storing.changed = event.mask[0].view(i64)


@routine
def follow_store(detector: DetectorRef, entry: EntryRef, low: Value, high: Value) -> None:
    """Order the current pipe after the last store that changed any of these bytes."""
    clock, first, stop = detector.clock, low - entry.start, high - entry.start
    wanted = _bits_below(stop) & ~_bits_below(first)
    with ir.if_((first < 0) | (stop > COMPARED_BYTES) | (entry.changed & wanted != 0)):
        clocks.join(detector, clock, entry.clock)
        entry.is_seen = 1
    with ir.else_(), ir.if_(entry.changed_earlier & wanted != 0):
        clocks.join(detector, clock, entry.earlier)
        entry.is_seen = 1


def _sight(core: Ref, entry: Ref, low: Value, high: Value) -> None:
    sighting = heap.new(SIGHTING)
    sighting.set((core.sightings, entry, low, high, 0, 0, 0))
    core.sightings = sighting


def _test_sightings(detector: Ref, core: Ref, is_direct: Value, low: Value, high: Value) -> None:
    """A value that was computed from copied bytes may depend on any of them."""
    with heap.each_link(core.sightings) as sighting:
        first, stop = ir.maximum(low, sighting.local_low), ir.minimum(high, sighting.local_high)
        with ir.if_(~is_direct | (first < stop)):
            is_exact, shift = is_direct & (sighting.is_exact != 0), sighting.low - sighting.local_low
            bounds = ir.select(is_exact, first + shift, sighting.low), ir.select(is_exact, stop + shift, sighting.high)
            follow_store(detector, sighting.entry, *bounds)


@routine
def observe(detector: DetectorRef, earlier: HistoryRef, low: Value, high: Value) -> None:
    """The current access, which is not `Reading.ORDINARY`, reads bytes that have this history."""
    core, launch, last = detector.core, detector.access.launch, ir.declare(_LATEST)
    with ir.loop(earlier.count) as index:
        store = history.records_of(earlier)[index]
        with ir.if_(store.role & (Role.WRITE | Role.ATOMIC) == 0):
            ir.continue_()
        with ir.if_(detector.reading == Reading.LOCAL):
            writer, reader = launch.sites[store.site], launch.sites[detector.access.site]
            with ir.if_(writer.flags & SiteFlag.REPEATED != 0):
                launch.feeds[writer.number * launch.feeds_width + reader.number] = 1
                with ir.if_(reader.flags & SiteFlag.DECIDES != 0):
                    _test_sightings(detector, core, store.pipe == Pipe.MTE2, low, high)
        with ir.else_(), ir.if_((store.entry != 0) & (store.entry != last.entry)):
            last.entry = store.entry
            with ir.if_(detector.reading == Reading.POLL):
                follow_store(detector, store.entry, low, high)
            with ir.else_():
                _sight(core, store.entry, low, high)


@routine
def note_copy(core: CoreRef, event: EventRef, start: Value) -> None:
    """Keep where a copy in a wait loop reads and writes, in whichever order its events come."""
    span, total = event.nbytes, event.nbytes
    for index in range(DIMS):
        span, total = span + (event.counts[index] - 1) * event.strides[index], total * event.counts[index]
    fetch = core.fetch
    with ir.if_(core.unsettled != FETCHED):
        core.unsettled = FETCHED
        fetch.set((0, 0, i64.max, 0, 0))
    fetch.has_gaps |= span != total
    with ir.if_(event.memory == Memory.GM):
        fetch.source, fetch.nbytes = start, span
    with ir.else_(), ir.if_(event.use != Use.READ):
        fetch.low, fetch.high = ir.minimum(fetch.low, start), ir.maximum(fetch.high, start + span)


@routine
def place_sightings(core: CoreRef) -> None:
    """After a copy: say where its sightings landed, and drop the older ones that it overwrote."""
    fetch, link = core.fetch, ir.pointer_variable(core.part("sightings"))
    is_exact = (fetch.has_gaps == 0) & (fetch.high - fetch.low < fetch.nbytes + _PADDING)
    with heap.each_link(core.sightings) as sighting:
        is_old, shift = sighting.local_high != 0, fetch.low - fetch.source
        with ir.if_((fetch.high == 0) & ~is_old | is_old & _is_inside(sighting, fetch)):
            link.get().set(sighting.next)
            heap.delete(sighting)
            ir.continue_()
        with ir.if_(~is_old):
            sighting.local_low = ir.select(is_exact, sighting.low + shift, fetch.low)
            sighting.local_high, sighting.is_exact = ir.select(is_exact, sighting.high + shift, fetch.high), is_exact
        link.set(sighting.part("next"))


def _is_inside(sighting: Ref, fetch: Ref) -> Value:
    return (fetch.low <= sighting.local_low) & (sighting.local_high <= fetch.high)


def drop_sightings(core: Ref) -> None:
    with heap.each_link(core.sightings) as sighting:
        heap.delete(sighting)
