"""What is kept of the first block: the local memory that each operand touches, and a sample of the events."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64
from jumar.isa.footprint import Use
from jumar.sim.events import DIMS, EVENT, EventRef, Kind
from jumar.timeline.engine import state
from jumar.timeline.engine.state import MAPPED_OPERANDS, SAMPLE_EVENTS, ModelRef, routine

_LOOK_BACK = 16


def range_of(event: Ref) -> tuple[Value, Value]:
    """The first byte of a local access, and the one after its last."""
    low = event.address & ~ir.PAIR_STRIDE
    high = low + event.nbytes
    for dimension in range(DIMS):
        extent = (event.counts[dimension] - 1).to(i64) * event.strides[dimension]
        low, high = low + ir.minimum(extent, 0), high + ir.maximum(extent, 0)
    return low, high


def _row_for(model: Ref, event: Ref, which: Value) -> Value:
    """A site's operands in one memory take its rows in turn, and any further ones share the last."""
    first = (event.site.to(i64) * len(state.MAPPED_MEMORIES) + which) * MAPPED_OPERANDS
    row = ir.variable(first)
    with ir.while_(lambda: (row.get() < first + MAPPED_OPERANDS - 1) & (model.mapped[row.get()].operand != 0)):
        with ir.if_(model.mapped[row.get()].operand == event.operand):
            ir.break_()
        row.set(row.get() + 1)
    return row.get()


@routine
def mark(model: ModelRef, event: EventRef) -> None:
    """Put an access to a local memory on its map."""
    which = ir.select(event.memory == Memory.PAIR_UB, 0, event.memory.to(i64) - Memory.UB)
    with ir.if_(which < len(state.MAPPED_MEMORIES)):
        (low, high), row = range_of(event), _row_for(model, event, which)
        mapped, cells, size = model.mapped[row], model.maps[row], model.cell_bytes[which]
        mapped.low = ir.select(mapped.operand == 0, low, ir.minimum(mapped.low, low))
        mapped.high, mapped.operand = ir.maximum(mapped.high, high), event.operand
        with ir.loop(ir.maximum(low // size, 0), ir.minimum((high - 1) // size + 1, state.MAP_CELLS)) as cell:
            cells[cell] |= event.use & Use.UPDATE
    with ir.if_((event.pipe == Pipe.MTE2) & (event.use == Use.WRITE)):
        landing = model.landings[event.site]
        landing.moves += (landing.count > 0) & (landing.address != event.address)
        landing.address = event.address
        landing.count += 1


def _widen_earlier(model: Ref, event: Ref) -> None:
    """Returns from the routine if an earlier access of the same instruction and operand can stand for this one."""
    with ir.loop(model.sample_count - 1, ir.maximum(model.sample_count - _LOOK_BACK, 0), -1) as index:
        earlier = model.sample[index]
        with ir.if_(earlier.core == event.core):
            with ir.if_(earlier.kind == Kind.ISSUE):
                ir.break_()
            is_alike = (earlier.kind == Kind.ACCESS) & (earlier.memory == event.memory) & (earlier.use == event.use)
            with ir.if_(is_alike & (earlier.site == event.site) & (earlier.operand == event.operand)):
                (low, high), (other_low, other_high) = range_of(earlier), range_of(event)
                earlier.address = ir.minimum(low, other_low)
                earlier.nbytes, earlier.counts = ir.maximum(high, other_high) - earlier.address, [1] * DIMS
                ir.return_()


@routine
def keep(model: ModelRef, event: EventRef, is_of_registers: Value) -> None:
    """Add an event to the sample, which has room. The loads or stores of one line of a vector function become one."""
    ir.assert_(lambda: model.sample_count < SAMPLE_EVENTS, "the sample has room")
    with ir.if_((is_of_registers != 0) & (event.kind == Kind.ACCESS) & (event.memory == Memory.UB)):
        _widen_earlier(model, event)
    place = ir.host_address(model.sample[model.sample_count])
    ir.copy(Memory.HOST, place, Memory.HOST, ir.host_address(event), EVENT.size)
    model.sample_count += 1
