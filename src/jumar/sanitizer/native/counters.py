"""A cross-core counter holds `MAX_COUNT`, so each set must happen after the wait for the one that many before it."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import ArrayType, Ref, Value, i32, struct
from jumar.isa.sync import cross_core
from jumar.isa.sync.cross_core import MAX_COUNT
from jumar.sanitizer.native import history
from jumar.sanitizer.native.routines import allocate_zeros, routine
from jumar.sanitizer.native.state import BLOCK, CORE, DETECTOR, ISSUED, LANES_PER_CORE, LAUNCH, Problem
from jumar.sim.events import EVENT
from jumar.sim.layout import CORES_PER_BLOCK

_WAIT = struct("Wait", epoch=i32, pipe=i32)
_WAITS = ArrayType(ArrayType(ArrayType(_WAIT, CORES_PER_BLOCK), MAX_COUNT + 1), cross_core.CHANNELS)
"""Each core's latest waits on each channel. An epoch of 0 means that it has not waited."""


def _waits_for(block: Ref, event: Ref, turn: Value) -> Ref:
    with ir.if_(block.counter_waits == 0):
        block.counter_waits = allocate_zeros(_WAITS.size)
    waits: Ref = Ref(_WAITS, block.counter_waits)[event.address & 0xFFFFFFFF][turn % (MAX_COUNT + 1)]
    return waits


@routine(BLOCK, CORE, EVENT)
def note_wait(block: Ref, core: Ref, event: Ref) -> None:
    wait = _waits_for(block, event, event.host)[core.index]
    wait.epoch, wait.pipe = core.counts[event.pipe], event.pipe


@routine(DETECTOR, LAUNCH, BLOCK, CORE, EVENT)
def check_set(detector: Ref, launch: Ref, block: Ref, core: Ref, event: Ref) -> None:
    """The simulator holds a set back while the counter is full, so that wait has already been replayed."""
    number, may_overflow = event.address & 0xFFFFFFFF, ir.variable(False)
    with ir.if_(event.host < MAX_COUNT):
        ir.return_()
    waits = _waits_for(block, event, event.host - MAX_COUNT)
    with ir.loop(CORES_PER_BLOCK) as waiter:
        wait, is_own = waits[waiter], waiter == core.index
        known = core.clocks[event.pipe].times[
            waiter * LANES_PER_CORE + ir.select(wait.pipe == Pipe.S, ISSUED, wait.pipe)
        ]
        # A meeting's counter rises only when its own core has set the flag too, so each core answers for its own.
        matters = ir.select(cross_core.is_meeting(number), is_own & (wait.pipe != event.pipe), True)
        may_overflow.set(may_overflow.get() | matters & (known < wait.epoch))
    with ir.if_(may_overflow.get()):
        history.note_set(detector, launch, core, event, Problem.COUNTER_OVERFLOW)
