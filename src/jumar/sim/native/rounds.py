"""The native loop of one host thread while a checked launch runs in rounds. See `run.rounds`."""

from __future__ import annotations

from functools import cache

from jumar import ir
from jumar.ir import Ref, Value, i64
from jumar.sim import events
from jumar.sim.events import TURN_EVENTS
from jumar.sim.layout import LaunchRef, Occupancy
from jumar.sim.native import scheduler
from jumar.sim.native.host import atomic, lock, unlock, yield_thread
from jumar.sim.native.routines import Library, Routine

_LEADER_NS = 250_000
"""How long the first worker runs turns before it goes to consume their events."""
_NO_BLOCK = -1


def _finished(rounds: Ref, first: Value) -> Value:
    """The first turn from this one on that is not over."""
    turn = ir.variable(first)
    with ir.while_(lambda: atomic("load", rounds.over.part(turn.get() % rounds.ring)) == turn.get() + 1):
        turn.set(turn.get() + 1)
    return turn.get()


def _next_block(launch: Ref, slot: Ref, index: Value, worker: Value) -> Value:
    """For a free slot. It takes over the arena that this worker has just left, which is in its cache."""
    block = ir.variable(_NO_BLOCK, i64)
    with ir.if_((slot.occupancy == Occupancy.FREE) & (launch.next_block < launch.blocks)):
        block.set(launch.next_block)
        launch.next_block += 1
        other = launch.rounds.last_slots[worker] - 1
        with ir.if_(other >= 0):
            left = launch.slots[other]
            with ir.if_((atomic("load", left.part("lock")) == 0) & (left.occupancy == Occupancy.FREE)):
                warm, cold = other + left.arena_shift, index + slot.arena_shift
                left.arena_shift, slot.arena_shift = cold - other, warm - index
        slot.occupancy = Occupancy.RUNNING
    return block.get()


def _run_turn(is_arm: bool, launch: Ref, index: Value, block: Value, turn: Value) -> None:
    """Its events fill a part of the ring, and a gap leads over the rest of that part."""
    slot, part = launch.slots[index], turn % launch.rounds.ring
    arena, last = scheduler.arena_of(launch, index), (part + 1) * TURN_EVENTS - 1
    slot.event_count = part * TURN_EVENTS
    with ir.if_(block != _NO_BLOCK):
        scheduler.start_block(is_arm, launch, arena, block)
    with ir.if_(slot.occupancy == Occupancy.RUNNING):
        scheduler.run_block(launch, slot, arena, ir.const(-1, i64), slot.part("event_count"), last)
    end = ir.minimum(slot.event_count, last)
    launch.events[end].kind, launch.events[end].address = events.Kind.GAP, last - end
    unlock(slot.part("lock"))
    atomic("exchange", launch.rounds.over.part(part), turn + 1)


@cache
def work_routine(is_arm: bool) -> Routine:
    library = Library("rounds", is_hot=False)

    @library.routine
    def work(launch: LaunchRef, worker: Value, consumed: Value) -> Value:
        """Take turns until the round has none left, or worker 0 should consume.

        That worker says how many turns it has `consumed`, and is told how many are over.
        """
        rounds, is_leader = launch.rounds, worker == 0
        deadline = scheduler.now(launch) + _LEADER_NS
        with ir.if_(is_leader):
            atomic("exchange", rounds.part("consumed"), consumed)
        with ir.while_():
            lock(rounds.part("lock"))
            turn = rounds.next_turn
            is_left = turn < atomic("load", rounds.part("stop"))
            with ir.if_(~is_left | (turn - atomic("load", rounds.part("consumed")) >= rounds.ring)):
                unlock(rounds.part("lock"))
                with ir.if_(~is_left | is_leader & (_finished(rounds, consumed) > consumed)):
                    ir.break_()
                yield_thread()
                ir.continue_()
            rounds.next_turn, index = turn + 1, turn - rounds.first_turn
            slot = launch.slots[index]
            block = _next_block(launch, slot, index, worker)
            slot.lock = 1
            with ir.if_(slot.occupancy == Occupancy.RUNNING):
                rounds.last_slots[worker] = index + 1
            unlock(rounds.part("lock"))
            _run_turn(is_arm, launch, index, block, turn)
            with ir.if_(is_leader & (scheduler.now(launch) > deadline)):
                ir.break_()
        return _finished(rounds, consumed)

    return work
