"""A cross-core counter holds `MAX_COUNT`, so each set must happen after the wait for the one that many before it."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Ref, Value
from jumar.isa.sync import cross_core
from jumar.isa.sync.cross_core import MAX_COUNT
from jumar.sanitizer.native import history
from jumar.sanitizer.native.state import (
    COUNTER_WAITS,
    ISSUED,
    LANES_PER_CORE,
    BlockRef,
    CoreRef,
    DetectorRef,
    LaunchRef,
    Problem,
    routine,
)
from jumar.sim.events import EventRef
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.native import heap


def _waits_for(block: Ref, event: Ref, turn: Value) -> Ref:
    with ir.if_(block.counter_waits == 0):
        block.counter_waits = heap.new(COUNTER_WAITS, zeroed=True)
    waits: Ref = block.counter_waits[event.address & 0xFFFFFFFF][turn % (MAX_COUNT + 1)]
    return waits


@routine
def note_wait(block: BlockRef, core: CoreRef, event: EventRef) -> None:
    wait = _waits_for(block, event, event.host)[core.index]
    wait.epoch, wait.pipe = core.counts[event.pipe], event.pipe


@routine
def check_set(detector: DetectorRef, launch: LaunchRef, block: BlockRef, core: CoreRef, event: EventRef) -> None:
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
