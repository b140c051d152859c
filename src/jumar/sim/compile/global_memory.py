"""What a checked kernel does round an access to global memory, beyond reporting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jumar import ir
from jumar.ir import ArrayType, Memory, Ref, Value, i64, u8, u64
from jumar.isa.footprint import Access, Use
from jumar.isa.machine import Machine
from jumar.sim import events, registry
from jumar.sim.events import COMPARED_BYTES
from jumar.sim.native import addressing, event_buffer

_COMPARED = ArrayType(u8, COMPARED_BYTES)


def _publish_shadow(context: object, address: int) -> None:
    if allocation := registry.allocation(address >> registry.ID_SHIFT):
        allocation.publish_shadow()


def ask_for_shadow(m: Machine, allocation: Ref, address: Value) -> None:
    """A tensor that is no argument gets its map of unwritten bytes when a kernel first reaches it."""
    with ir.if_((allocation.flags & registry.NEEDS_SHADOW) != 0, unlikely=True):
        m.host_call(_publish_shadow, address)


def _snapshot(m: Machine, copy: Value, address: Value, nbytes: Value) -> None:
    span = addressing.span_of(m.core, Memory.GM, address, shadow=False, writing=False)
    ir.copy(Memory.HOST, copy, Memory.HOST, span.host, ir.clamp(ir.minimum(nbytes, span.room), 0, COMPARED_BYTES))


def _report_changes(m: Machine, before: Value, address: Value, nbytes: Value) -> None:
    after, lanes = ir.address_of(ir.declare(_COMPARED)), ir.iota(u8, COMPARED_BYTES)
    _snapshot(m, after, address, nbytes)
    old, new = (ir.load(Memory.HOST, copy, u8[COMPARED_BYTES]) for copy in (before, after))
    may_differ = (old != new) | (lanes >= ir.clamp(nbytes, 0, COMPARED_BYTES).to(u8))
    bits = ir.select(may_differ, ir.const(1, u8[COMPARED_BYTES]) << (lanes & 7), 0).view(u64)
    # The multiplication adds up the eight bytes of each word in its top byte.
    packed = (bits * 0x0101010101010101 >> 56).to(u8).view(u64)
    event = event_buffer.reserve(m.core, ir.const(events.Kind.CHANGED, i64))
    event.mask[0] = packed


@contextmanager
def reporting_changes(m: Machine, footprint: Sequence[Access]) -> Iterator[None]:
    """Round an instruction's meaning. A poll cannot see a store that leaves its word as it was."""
    stores = [access for access in footprint if access.place.memory is Memory.GM and access.use & Use.WRITE]
    if len(stores) != 1:
        yield
        return
    where = ir.address_of(ir.declare(_COMPARED)), stores[0].place.address, ir.coerce(stores[0].nbytes, i64)
    m.routine(_snapshot, *where)
    yield
    m.routine(_report_changes, *where)
