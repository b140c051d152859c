"""How the blocks of a checked launch ask for global memory while they run side by side. See `run.rounds`."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value, i32
from jumar.isa.footprint import Use
from jumar.sim import layout
from jumar.sim.layout import CoreRef, Phase, State
from jumar.sim.native import runtime
from jumar.sim.native.host import lock, unlock
from jumar.sim.native.routines import Library
from jumar.sim.registry import ID_SHIFT

SHARING = Library("sharing")
USE_BITS = 2
"""A request is an allocation's number, above its `Use`."""
TO_MEET = int(Use.UPDATE)
"""The request of a core that is about to wait for other blocks, or to wake them."""


def _has(requests: Ref, request: Value) -> Value:
    return ir.reduce("or", ir.load(Memory.HOST, ir.host_address(requests), i32[layout.REQUESTS]) == request.to(i32))


@SHARING.routine
def _ask(core: CoreRef, request: Value) -> None:
    rounds = core.launch.rounds
    with ir.if_(_has(rounds.granted, request)):
        ir.return_()
    lock(rounds.part("lock"))
    with ir.if_(~_has(rounds.asked, request) & (rounds.asked_count < layout.REQUESTS)):
        rounds.asked[rounds.asked_count] = request
        rounds.asked_count += 1
    unlock(rounds.part("lock"))
    with ir.while_(lambda: (rounds.phase == Phase.SIDE_BY_SIDE) & ~_has(rounds.granted, request)):
        runtime.suspend(core, State.REPORTING)


def ask(core: Ref, request: Value | int) -> None:
    """The core's turn ends here, unless no other block can tell when it goes on."""
    with ir.if_(core.launch.rounds.phase != Phase.IN_TURN):
        _ask(core, request)


def ask_for(core: Ref, address: Value, use: Use, is_atomic: Value | bool) -> None:
    ask(core, address >> ID_SHIFT << USE_BITS | ir.select(is_atomic, ir.const(Use.UPDATE, ir.i64), use & Use.UPDATE))
