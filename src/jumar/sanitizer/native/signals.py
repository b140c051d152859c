"""The table of signals that are under way, which also finds each global memory's history."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.ir import PointerRef, Ref, Value
from jumar.isa.machine import STICKY, Channels
from jumar.sanitizer.native import clocks
from jumar.sanitizer.native.state import (
    ENTRY,
    ClockRef,
    DetectorRef,
    LaunchRef,
    LinkRef,
    routine,
)
from jumar.sim.native import heap

_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST_BUCKETS = 1 << 12


def _bucket(detector: Ref, channel: Value, ticket: Value) -> Any:
    mixed = ((channel ^ channel >> 29) * _MIXER + ticket) * _MIXER >> 32
    return detector.buckets.part(mixed & detector.bucket_count - 1)


@routine
def grow(detector: DetectorRef) -> None:
    """Make the table, or a larger one: a kernel that stores past the cache adds an entry for each word."""
    old, old_count = detector.buckets, detector.bucket_count
    detector.bucket_count = ir.maximum(4 * old_count, _FIRST_BUCKETS)
    detector.buckets = heap.new_array(ir.pointer(ENTRY), detector.bucket_count, zeroed=True)
    with ir.loop(old_count) as index, heap.each_link(old[index]) as entry:
        head = _bucket(detector, entry.channel, entry.ticket)
        entry.next = head.get()
        head.set(entry)
    heap.delete(old)


@routine
def link_to(detector: DetectorRef, channel: Value, ticket: Value, owner: Value) -> LinkRef:
    """The place that points to this entry, or would."""
    with ir.if_(detector.entries >= detector.bucket_count, unlikely=True):
        grow(detector)
    link = ir.pointer_variable(_bucket(detector, channel, ticket))
    with ir.while_(lambda: link.get().get() != 0):
        entry = link.get().get()
        with ir.if_((entry.channel == channel) & (entry.ticket == ticket) & (entry.owner == owner)):
            ir.break_()
        link.set(entry.part("next"))
    return link.get()


def _add(detector: Ref, link: PointerRef, channel: Value | int, ticket: Value, owner: Value | int) -> Ref:
    detector.entries += 1
    link.set(heap.new(ENTRY, zeroed=True))
    entry = link.get()
    entry.channel, entry.ticket, entry.owner = channel, ticket, owner
    return entry


def entry_at(detector: Ref, channel: Value | int, ticket: Value) -> Ref:
    """One that all ranks share, and that stays until the detector forgets everything."""
    link = link_to(detector, channel, ticket, 0)
    with ir.if_(link.get() == 0, unlikely=True):
        _add(detector, link, channel, ticket, 0)
    return link.get()


def memory_at(detector: Ref, origin: Value) -> Ref:
    return entry_at(detector, 0, origin)


def _owner(launch: Ref, channel: Value) -> Value:
    """Ranks share collectives; every other channel is a launch's own."""
    return ir.select(channel >> 56 == Channels.COLLECTIVE, 0, ir.host_address(launch))


@routine
def send(
    detector: DetectorRef, launch: LaunchRef, clock: ClockRef, channel: Value, ticket: Value, waiters: Value
) -> None:
    owner = _owner(launch, channel)
    link = link_to(detector, channel, ticket, owner)
    with ir.if_(link.get() == 0):
        entry = _add(detector, link, channel, ticket, owner)
        entry.waiters = waiters
        clocks.copy(entry.clock, clock)
    with ir.else_():
        clocks.join(detector, link.get().clock, clock)


@routine
def receive(detector: DetectorRef, launch: LaunchRef, clock: ClockRef, channel: Value, ticket: Value) -> None:
    link = link_to(detector, channel, ticket, _owner(launch, channel))
    with ir.if_(link.get() != 0):
        entry = link.get()
        clocks.join(detector, clock, entry.clock)
        with ir.if_(entry.waiters == 1):
            link.set(entry.next)
            clocks.release(entry.clock)
            heap.delete(entry)
            detector.entries -= 1
        with ir.else_(), ir.if_(entry.waiters != STICKY):
            entry.waiters -= 1
