"""The table of signals that are under way, which also finds each global memory's history."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Ref, Value, i64
from jumar.isa.machine import STICKY, Channels
from jumar.sanitizer.native import clocks
from jumar.sanitizer.native.routines import address, allocate_zeros, each_link, free, routine, word
from jumar.sanitizer.native.state import CLOCK, DETECTOR, ENTRY, LAUNCH

_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST_BUCKETS = 1 << 12


def _bucket(detector: Ref, channel: Value, ticket: Value) -> Value:
    mixed = ((channel ^ channel >> 29) * _MIXER + ticket) * _MIXER >> 32
    return detector.buckets + (mixed & detector.bucket_count - 1) * i64.size


@routine(DETECTOR)
def grow(detector: Ref) -> None:
    """Make the table, or a larger one: a kernel that stores past the cache adds an entry for each word."""
    old, old_count = detector.buckets, detector.bucket_count
    detector.bucket_count = ir.maximum(4 * old_count, _FIRST_BUCKETS)
    detector.buckets = allocate_zeros(detector.bucket_count * i64.size)
    with ir.loop(old_count) as index, each_link(ENTRY, word(old + index * i64.size).get()) as entry:
        head = word(_bucket(detector, entry.channel, entry.ticket))
        entry.next = head.get()
        head.set(address(entry))
    free(old)


@routine(DETECTOR, i64, i64, i64, returns=i64)
def link_to(detector: Ref, channel: Value, ticket: Value, owner: Value) -> Value:
    """The word that points to this entry, or would."""
    with ir.if_(detector.entries >= detector.bucket_count, unlikely=True):
        grow(detector)
    link = ir.variable(_bucket(detector, channel, ticket))
    with ir.while_(lambda: word(link.get()).get() != 0):
        entry = Ref(ENTRY, word(link.get()).get())
        with ir.if_((entry.channel == channel) & (entry.ticket == ticket) & (entry.owner == owner)):
            ir.break_()
        link.set(address(entry.part("next")))
    return link.get()


def _add(detector: Ref, link: Value, channel: Value | int, ticket: Value, owner: Value | int) -> Ref:
    detector.entries += 1
    word(link).set(allocate_zeros(ENTRY.size))
    entry = Ref(ENTRY, word(link).get())
    entry.channel, entry.ticket, entry.owner = channel, ticket, owner
    return entry


def entry_at(detector: Ref, channel: Value | int, ticket: Value) -> Ref:
    """One that all ranks share, and that stays until the detector forgets everything."""
    link = link_to(detector, channel, ticket, 0)
    with ir.if_(word(link).get() == 0, unlikely=True):
        _add(detector, link, channel, ticket, 0)
    return Ref(ENTRY, word(link).get())


def memory_at(detector: Ref, origin: Value) -> Ref:
    return entry_at(detector, 0, origin)


def _owner(launch: Ref, channel: Value) -> Value:
    """Ranks share collectives; every other channel is a launch's own."""
    return ir.select(channel >> 56 == Channels.COLLECTIVE, 0, address(launch))


@routine(DETECTOR, LAUNCH, CLOCK, i64, i64, i64)
def send(detector: Ref, launch: Ref, clock: Ref, channel: Value, ticket: Value, waiters: Value) -> None:
    owner = _owner(launch, channel)
    link = link_to(detector, channel, ticket, owner)
    with ir.if_(word(link).get() == 0):
        entry = _add(detector, link, channel, ticket, owner)
        entry.waiters = waiters
        clocks.copy(entry.clock, clock)
    with ir.else_():
        clocks.join(detector, Ref(ENTRY, word(link).get()).clock, clock)


@routine(DETECTOR, LAUNCH, CLOCK, i64, i64)
def receive(detector: Ref, launch: Ref, clock: Ref, channel: Value, ticket: Value) -> None:
    link = link_to(detector, channel, ticket, _owner(launch, channel))
    with ir.if_(word(link).get() != 0):
        entry = Ref(ENTRY, word(link).get())
        clocks.join(detector, clock, entry.clock)
        with ir.if_(entry.waiters == 1):
            word(link).set(entry.next)
            clocks.release(entry.clock)
            free(address(entry))
            detector.entries -= 1
        with ir.else_(), ir.if_(entry.waiters != STICKY):
            entry.waiters -= 1
