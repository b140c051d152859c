"""The compiler's auto-sync: a scalar access to UB waits for the recent instructions that it conflicts with."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Ref, Value, i32
from jumar.isa.footprint import Use
from jumar.timeline.engine.state import AUTO_SYNCED_PIPES, RECENT_RANGES
from jumar.timeline.rates import QUEUE_DEPTH


def note_range(stream: Ref, operation: Ref, use: Value | Use, low: Value | int, high: Value | int) -> None:
    recent, index = stream.recent, stream.recent.count & RECENT_RANGES - 1
    recent.count += 1
    recent.lows[index], recent.highs[index], recent.uses[index] = low, high, use
    recent.pipes[index], recent.ordinals[index] = operation.pipe, operation.ordinal


def wait_for_conflicts(model: Ref, stream: Ref, operation: Ref, event: Ref) -> None:
    recent, low, high = stream.recent, event.address.to(i32), (event.address + event.nbytes).to(i32)
    conflicting = ir.select(event.use == Use.READ, ir.const(Use.WRITE, i32), Use.UPDATE)

    def conflicts(lows: Value, highs: Value, uses: Value) -> Value:
        return (lows < high) & (highs > low) & ((uses & conflicting) != 0)

    tables = recent.lows, recent.highs, recent.uses
    whole = (ir.load(Memory.HOST, ir.address_of(table), i32[RECENT_RANGES]) for table in tables)
    with ir.if_(ir.reduce("or", conflicts(*whole)), unlikely=True):
        operation.lead += 2 * model.issue  # The set and the wait
        with ir.loop(RECENT_RANGES) as index, ir.if_(conflicts(*(table[index] for table in tables))):
            recent.uses[index] = 0
            for slot, pipe in enumerate(AUTO_SYNCED_PIPES):
                distance, known = stream.issued[pipe] - recent.ordinals[index], operation.distances[slot]
                with ir.if_((recent.pipes[index] == pipe) & (distance <= QUEUE_DEPTH)):
                    operation.distances[slot] = ir.select(known == 0, distance, ir.minimum(distance, known.to(i32)))
