"""The always-on check of an access: one test for its whole range."""

from __future__ import annotations

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Value, i64
from jumar.isa.footprint import Access, Use
from jumar.sim import layout
from jumar.sim.compile import global_memory, recording, strict
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.reach import Reach, reach_of
from jumar.sim.compile.shadow.rewriting import require_defined
from jumar.sim.messages import Message, write_values
from jumar.sim.native import addressing, runtime, sharing


def touch(m: Emitter, access: Access, in_footprint: bool) -> None:
    place = access.place
    if place.memory in (Memory.SCRATCH, Memory.HOST):
        return
    reach = reach_of(access)
    aligned = (place.address & access.align - 1) == 0
    with ir.if_(reach.present):
        if m.is_checking:
            require_defined(place.address, reach.high)
        if place.memory is Memory.GM:
            host = _check_global(m, access, reach, aligned)
        else:
            _check_local(m, access, reach, aligned)
            host = ir.const(0, i64)
        if m.mode.brief and not in_footprint and place.memory is not Memory.GM:
            with ir.if_(_matters_to_timing(m, access), unlikely=True):
                recording.record(m, access, host)
        elif not in_footprint and recording.can_merge(m, access):
            recording.merge(m, access, host)
        elif m.is_observed:
            recording.record(m, access, host)


def _message(access: Access) -> Value:
    details = int(access.place.memory), bool(access.use & Use.WRITE), access.align
    return Message("out-of-bounds", "error", access.name, codes="qqq", access=details).constant()


def _check_global(m: Emitter, access: Access, reach: Reach, aligned: Value) -> Value:
    """Gives the host address that the access starts at."""
    address, writing = access.place.address, bool(access.use & Use.WRITE)
    allocation, offset = addressing.allocation_at(m.core, address), addressing.offset_in_allocation(address)
    low, high = offset + reach.low, offset + reach.high
    with ir.if_(~(aligned & (low >= 0) & (high <= addressing.usable_bytes(allocation, writing))), unlikely=True):
        write_values(m.core.note, (address, low, high))
        runtime.reach_global(m.core, _message(access), writing, aligned)
    host: Value = allocation.host + offset
    if m.is_checking:
        sharing.ask_for(m.core, address, access.use, access.atomic)
        global_memory.ask_for_shadow(m, allocation, address)
        strict.check_global(m, access, high - offset)
    return host


def _check_local(m: Emitter, access: Access, reach: Reach, aligned: Value) -> None:
    memory, address = access.place.memory, access.place.address
    window = addressing.window_start(m.core, memory, address)
    offset = address & ~ir.PAIR_STRIDE if memory is Memory.PAIR_UB else address
    low, high = offset + reach.low, offset + reach.high
    legal = aligned & (low >= 0) & (high > low)
    with ir.if_(~(legal & (high <= layout.watermark_of(window).get())), unlikely=True):
        write_values(m.core.note, (offset, low, high))
        runtime.reach_local(m.core, _message(access), window, m.capacity_of(memory), legal)
    for guard in m.guards:
        guard(m, access, low, high)
    if m.is_checking:
        strict.check_local(m, access, low - offset, high - offset)


def _matters_to_timing(m: Emitter, access: Access) -> Value:
    """Of the vector pipe's single loads and stores, strided ones may conflict, and the first block's are mapped."""
    matters = (m.core.block == 0) | (m.core.pipe != Pipe.V)
    return matters | (ir.coerce(access.dims[-1][0], i64) > 1) if access.dims else matters
