"""Holds back the events of a register function's accesses to UB bytes that it has itself stored: its *own* bytes.

A function that works in place, with a barrier between its passes, has too few accesses in a row to share an event.
But its own bytes have no history except its stores, so an access to them can race only with a store of the same
*phase*, the stretch between two barriers. Later instructions meet only their last store, and the last load after that.
So this keeps those two and the store's phase for each byte, and writes them as events when it stops.

It stops at the end of the function, at any event that it cannot follow, and before a load of a store of the same
phase. The sanitizer then finds that race itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from jumar import ir
from jumar.ir import Memory, Ref, Value, i64, u8, u64
from jumar.isa.footprint import Use
from jumar.sim import events, layout
from jumar.sim.layout import OWN_BYTES, CoreRef
from jumar.sim.native import access_log, event_buffer
from jumar.sim.native.routines import Bool, Library

OWNING = Library("owning", needs=(access_log.LOGGING,))
_CHUNK = u8[64]
_UB_BYTES = layout.WINDOWS[Memory.UB].size
_PAGE_BYTES = _UB_BYTES // 64
_FIRST_BARRIER = 3
"""A function with fewer barriers has nothing to gain."""
_PROBES = 8
_NO_ACCESSOR = 0
_UNTOUCHED, _ONLY_LOADED, _FIRST_PHASE = range(3)
"""What a byte has for its phase. A load of one that is only loaded needs no event either, if it repeats the last."""


def _is_on(core: Ref) -> Value:
    return core.own_bytes != 0


def _chunk_at(table: Ref, address: Value) -> Value:
    return ir.load(Memory.HOST, ir.host_address(table) + address, _CHUNK)


class _Runs(NamedTuple):
    """The bytes of an access."""

    address: Value
    nbytes: Value
    repeats: Value
    stride: Value

    def each_chunk(self, visit: Callable[[Value, Value], None]) -> None:
        """Calls `visit(address, inside)`, where `inside` marks the bytes of the chunk that belong to the access."""
        everything = ir.const(True, ir.bool_[_CHUNK.lanes])
        with ir.loop(self.repeats) as run:
            start = self.address + run * self.stride & _UB_BYTES - 1
            end = ir.minimum(start + self.nbytes, _UB_BYTES)
            whole = end - (end - start & _CHUNK.size - 1)
            with ir.loop(start, whole, _CHUNK.size) as at:
                visit(at, everything)
            with ir.if_(whole < end):
                # The host is slow to load part of what it has just stored, so neighbours use the same chunk.
                skipped = ir.select((whole ^ end - 1) < _CHUNK.size, whole & _CHUNK.size - 1, 0)
                visit(whole - skipped, ir.iota(u8, _CHUNK.lanes) - skipped.to(u8) < (end - whole).to(u8))

    def bounds(self) -> tuple[Value, Value]:
        extent = (self.repeats - 1) * self.stride
        return self.address + ir.minimum(extent, 0), self.address + self.nbytes + ir.maximum(extent, 0)

    def widen(self, span: Ref) -> None:
        low, high = self.bounds()
        with ir.if_((low < span.low) | (high > span.high), unlikely=True):
            span.low, span.high = ir.clamp(low, 0, span.low), ir.clamp(high, span.high, _UB_BYTES)

    def mark_pages(self, own: Ref) -> None:
        low, high = self.bounds()
        first, last = (ir.clamp(each, 0, _UB_BYTES - 1).to(u64) // _PAGE_BYTES for each in (low, high - 1))
        own.pages |= ((ir.const(2, u64) << last) - (ir.const(1, u64) << first)).to(i64)


def _put(table: Ref, address: Value, inside: Value, value: Value | int) -> None:
    values = ir.splat(ir.coerce(value, u8), _CHUNK.lanes)
    blended = values if isinstance(inside, ir.Const) else ir.select(inside, values, _chunk_at(table, address))
    ir.store(Memory.HOST, ir.host_address(table) + address, blended)


@OWNING.routine
def _write_back(core: CoreRef) -> None:
    own, run = core.own_bytes, core.own_bytes.recent

    def visit(at: Value, inside: Value) -> None:
        for table, value in ((own.phases, run.phase), (own.writers, run.writer), (own.readers, run.reader)):
            _put(table, at, inside, value)

    _Runs(run.low, run.high - run.low, ir.const(1, i64), ir.const(0, i64)).each_chunk(visit)


def _forget_recent(core: Ref) -> None:
    run = core.own_bytes.recent
    with ir.if_(run.has_changed != 0):
        _write_back(core)
    run.low = run.high = run.has_changed = 0


@contextmanager
def _if_recent(core: Ref, runs: _Runs) -> Iterator[Ref]:
    """Passes in place reach one run of own bytes again and again, so it has one entry that stands for all its bytes.

    The body runs for an access to just those bytes. After it, the tables hold for any other access.
    """
    run, (low, high) = core.own_bytes.recent, runs.bounds()
    with ir.if_((low < run.high) & (run.low < high)):
        with ir.if_((low == run.low) & (high == run.high) & (runs.repeats == 1)):
            yield run
        _forget_recent(core)


def _accessor(core: Ref, operand: Value) -> Value:
    """The number that stands for this site and operand in the tables. If there is no room, the routine returns."""
    own, site = core.own_bytes, core.site
    number = ir.variable((site & layout.ACCESSORS // 2 - 1) + 1)
    last = number.get() + _PROBES - 1
    with ir.while_():
        accessor = own.accessors[number.get()]
        with ir.if_((accessor.site == site) & (accessor.operand == operand)):
            ir.break_()
        with ir.if_(accessor.operand == 0):
            accessor.site, accessor.operand = site, operand
            ir.break_()
        with ir.if_(number.get() == last):
            _stop(core)
            ir.fill(Memory.HOST, ir.host_address(own.accessors), 0, own.accessors.type.size)
            ir.return_(ir.as_value(False))
        number.set(number.get() + 1)
    return number.get().to(u8)


@OWNING.routine
def _store(core: CoreRef, address: Value, nbytes: Value, count: Value, stride: Value, operand: Value) -> Bool:
    own, number, runs = core.own_bytes, _accessor(core, operand), _Runs(address, nbytes, count, stride)
    phase, least = own.phase, ir.variable(u8.max, _CHUNK)
    with _if_recent(core, runs) as run:
        run.phase, run.writer, run.reader, run.has_changed = phase, number, _NO_ACCESSOR, 1
        ir.return_(ir.as_value(True))

    def visit(at: Value, inside: Value) -> None:
        least.set(ir.minimum(least.get(), ir.select(inside, _chunk_at(own.phases, at), u8.max)))
        _put(own.phases, at, inside, phase)
        _put(own.writers, at, inside, number)
        _put(own.readers, at, inside, _NO_ACCESSOR)

    runs.each_chunk(visit)
    is_own = ~ir.reduce("or", least.get() < _FIRST_PHASE)
    with ir.if_(is_own):
        runs.widen(own.held)
        with ir.if_((count == 1) & (nbytes > _CHUNK.size)):
            _forget_recent(core)
            own.recent = address, address + nbytes, phase, number.to(i64), _NO_ACCESSOR, 0
    with ir.else_():
        runs.mark_pages(own)
    return is_own


@OWNING.routine
def _load(core: CoreRef, address: Value, nbytes: Value, count: Value, stride: Value, operand: Value) -> Bool:
    own, number, runs = core.own_bytes, _accessor(core, operand), _Runs(address, nbytes, count, stride)
    least, most, news = ir.variable(u8.max, _CHUNK), ir.variable(_UNTOUCHED, _CHUNK), ir.variable(0, _CHUNK)

    def survey(at: Value, inside: Value) -> None:
        phases = _chunk_at(own.phases, at)
        least.set(ir.minimum(least.get(), ir.select(inside, phases, u8.max)))
        most.set(ir.maximum(most.get(), ir.select(inside, phases, _UNTOUCHED)))

    def visit_others(at: Value, inside: Value) -> None:
        phases, is_repeated = _chunk_at(own.phases, at), _chunk_at(own.readers, at) == number
        is_known = (phases >= _FIRST_PHASE) | (phases == _ONLY_LOADED) & is_repeated
        news.set(ir.select(inside & ~is_known, 1, news.get()))
        _put(own.phases, at, inside & (phases == _UNTOUCHED), _ONLY_LOADED)

    with _if_recent(core, runs) as run, ir.if_(run.phase != own.phase):
        run.reader, run.has_changed = number, 1
        ir.return_(ir.as_value(True))
    runs.each_chunk(survey)
    with ir.if_(ir.reduce("or", most.get() == own.phase.to(u8)), unlikely=True):
        _stop(core)
        ir.return_(ir.as_value(False))
    with ir.if_(ir.reduce("or", least.get() < _FIRST_PHASE)):
        runs.each_chunk(visit_others)
        runs.mark_pages(own)
    runs.each_chunk(lambda at, inside: _put(own.readers, at, inside, number))
    is_held = ~ir.reduce("or", news.get() != 0)
    with ir.if_(ir.reduce("or", most.get() >= _FIRST_PHASE)):
        with ir.if_(is_held):
            runs.widen(own.held)
        with ir.else_():
            _write_fence(core)
    return is_held


def holds(core: Ref, use: Use, address: Value, nbytes: Value, count: Value, stride: Value, operand: Value) -> Value:
    """Follow an access to UB, and tell whether it needs no event for now."""
    is_held = ir.variable(False)
    with ir.if_(_is_on(core)):
        if follow := {Use.READ: _load, Use.WRITE: _store}.get(use):
            is_held.set(follow(core, address, nbytes, count, stride, operand))
        else:
            _stop(core)
    return is_held.get()


@OWNING.routine
def _write_fence(core: CoreRef) -> None:
    core.open_count = 0
    event_buffer.reserve(core, ir.const(events.Kind.FENCE, i64)).address = 0


@OWNING.routine
def _write_access(core: CoreRef, number: Value, use: Value, low: Value, high: Value) -> None:
    event, accessor = event_buffer.reserve(core, ir.const(events.Kind.ACCESS, i64)), core.own_bytes.accessors[number]
    event.site, event.operand, event.memory, event.use = accessor.site, accessor.operand, Memory.UB, use
    event.address, event.nbytes, event.host, event.flags, event.clears = low, high - low, 0, 0, 0
    for index in range(events.DIMS):
        event.counts[index], event.strides[index] = 1, 0


@contextmanager
def _each_run(own: Ref, is_wanted: Callable[[Value], Value]) -> Iterator[tuple[Value, Value]]:
    """Yields the runs of bytes whose phase is wanted, and that have the same last store and load."""
    span = own.held
    cursor = ir.variable(span.low)

    def advance_to(is_end: Callable[[Value], Value]) -> Value:
        with ir.while_(lambda: cursor.get() < span.high):
            ends = is_end(cursor.get())
            with ir.if_(ir.reduce("or", ends)):
                cursor.set(cursor.get() + ir.reduce("min", ir.select(ends, ir.iota(u8, _CHUNK.lanes), u8.max)).to(i64))
                ir.break_()
            cursor.set(cursor.get() + _CHUNK.size)
        return ir.minimum(cursor.get(), span.high)

    with ir.while_():
        low = advance_to(lambda at: is_wanted(_chunk_at(own.phases, at)))
        with ir.if_(low == span.high):
            ir.break_()
        writer, reader = own.writers[low], own.readers[low]

        def differs(at: Value) -> Value:
            is_other = (_chunk_at(own.writers, at) != writer) | (_chunk_at(own.readers, at) != reader)
            return is_other | ~is_wanted(_chunk_at(own.phases, at))

        yield low, advance_to(differs)


def _write_held(core: Ref) -> None:
    """The stores of this phase come last, so that a load that follows still overtakes them."""
    own = core.own_bytes
    phase = own.phase.to(u8)
    _forget_recent(core)
    with _each_run(own, lambda phases: (phases >= _FIRST_PHASE) & (phases != phase)) as (low, high):
        _write_access(core, own.writers[low].to(i64), Use.WRITE, low, high)
        with ir.if_(own.readers[low] != _NO_ACCESSOR):
            _write_fence(core)
            _write_access(core, own.readers[low].to(i64), Use.READ, low, high)
    _write_fence(core)
    with _each_run(own, lambda phases: phases == phase) as (low, high):
        _write_access(core, own.writers[low].to(i64), Use.WRITE, low, high)
    core.own_bytes = 0


@OWNING.routine
def _stop(core: CoreRef) -> None:
    own = core.own_bytes
    own.held.low, own.held.high = (
        ir.unary("ctz", own.pages) * _PAGE_BYTES,
        (64 - ir.unary("clz", own.pages)) * _PAGE_BYTES,
    )
    _write_held(core)
    core.barriers = i64.min


def stop(core: Ref) -> None:
    """For the rest of the function, each access has its event."""
    with ir.if_(_is_on(core), unlikely=True):
        _stop(core)


@OWNING.routine
def _finish(core: CoreRef) -> None:
    _write_held(core)


def end_function(core: Ref) -> None:
    access_log.settle(core)
    with ir.if_(_is_on(core)):
        _finish(core)
    core.barriers = 0


@contextmanager
def _each_page(own: Ref) -> Iterator[Value]:
    left = ir.variable(own.pages)
    with ir.while_(lambda: left.get() != 0):
        yield ir.unary("ctz", left.get()) * _PAGE_BYTES
        left.set(left.get() & left.get() - 1)


@OWNING.routine
def _renumber(core: CoreRef) -> None:
    """All the phases so far become one, since they are over."""
    own = core.own_bytes
    _forget_recent(core)
    with _each_page(own) as start, ir.loop(start, start + _PAGE_BYTES, _CHUNK.size) as at:
        ir.store(Memory.HOST, ir.host_address(own.phases) + at, ir.minimum(_chunk_at(own.phases, at), _FIRST_PHASE))
    own.phase = _FIRST_PHASE


def _start(core: Ref) -> None:
    index = (ir.host_address(core) - core.arena) // layout.CORE_STRIDE
    core.own_bytes = own = ir.pointee(OWN_BYTES, core.arena + layout.OWN_BYTES_START + index * OWN_BYTES.size)
    # Cleared now and not at the end, since a fault may end a function.
    with _each_page(own) as start:
        ir.fill(Memory.HOST, ir.host_address(own.phases) + start, 0, _PAGE_BYTES)
    own.pages = 0
    own.phase, own.held.low, own.held.high = _FIRST_PHASE, _UB_BYTES, 0
    own.recent.low = own.recent.high = own.recent.has_changed = 0


@OWNING.routine
def barrier(core: CoreRef) -> None:
    access_log.settle(core)
    with ir.if_(_is_on(core)):
        with ir.if_(core.own_bytes.phase == u8.max, unlikely=True):
            _renumber(core)
        core.own_bytes.phase += 1
        ir.return_()
    _write_fence(core)
    core.barriers += 1
    with ir.if_(core.barriers >= _FIRST_BARRIER):
        _start(core)
