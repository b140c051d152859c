"""The table of signals that are under way, which also finds each global memory's history."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Ref, Value, i64
from jumar.isa.machine import STICKY, Channels
from jumar.sanitizer.native import clocks
from jumar.sanitizer.native.routines import address, allocate, free, routine, word
from jumar.sanitizer.native.state import BUCKETS, CLOCK, DETECTOR, ENTRY, LAUNCH

_MIXER = 0x9E3779B97F4A7C15 - (1 << 64)


@routine(DETECTOR, i64, i64, i64, returns=i64)
def link_to(detector: Ref, channel: Value, ticket: Value, owner: Value) -> Value:
    """The word that points to this entry, or would."""
    mixed = ((channel ^ channel >> 29) * _MIXER + ticket) * _MIXER >> 40
    link = ir.variable(address(detector.buckets.part(mixed & BUCKETS - 1)))
    with ir.while_(lambda: word(link.get()).get() != 0):
        entry = Ref(ENTRY, word(link.get()).get())
        with ir.if_((entry.channel == channel) & (entry.ticket == ticket) & (entry.owner == owner)):
            ir.break_()
        link.set(address(entry.part("next")))
    return link.get()


def _add(link: Value, channel: Value | int, ticket: Value, owner: Value | int) -> Ref:
    word(link).set(allocate(ENTRY.size))
    entry = Ref(ENTRY, word(link).get())
    entry.next, entry.channel, entry.ticket, entry.owner, entry.tree, entry.roles = 0, channel, ticket, owner, 0, 0
    entry.clock.others = 0
    return entry


def memory_at(detector: Ref, origin: Value) -> Ref:
    link = link_to(detector, 0, origin, 0)
    with ir.if_(word(link).get() == 0, unlikely=True):
        _add(link, 0, origin, 0)
    return Ref(ENTRY, word(link).get())


def _owner(launch: Ref, channel: Value) -> Value:
    """Ranks share collectives and the words that they poll; every other channel is a launch's own."""
    family = channel >> 56
    return ir.select((family == Channels.COLLECTIVE) | (family == Channels.POLLED), 0, address(launch))


@routine(DETECTOR, LAUNCH, CLOCK, i64, i64, i64)
def send(detector: Ref, launch: Ref, clock: Ref, channel: Value, ticket: Value, waiters: Value) -> None:
    owner = _owner(launch, channel)
    link = link_to(detector, channel, ticket, owner)
    with ir.if_(word(link).get() == 0):
        entry = _add(link, channel, ticket, owner)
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
        with ir.else_(), ir.if_(entry.waiters != STICKY):
            entry.waiters -= 1
