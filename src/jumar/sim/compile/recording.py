"""Writes the event of an access. Under the sanitizer, the accesses of a loop in one instruction share an event.

The latest events of the running instruction stay *open*. An access that continues an open event from the same line
makes that event larger. It thereby moves ahead of the events in between, so it may only pass those that do not touch
its bytes. Each byte therefore sees the same lines in the same order as if every access had an event of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory, Ref, Value, i64, u64
from jumar.isa.footprint import Access, Place, Use
from jumar.sim import events
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.reach import reach_of
from jumar.sim.layout import OPEN_EVENTS
from jumar.sim.native import access_log, event_buffer, own_bytes
from jumar.sim.registry import ID_SHIFT

_INNER = events.DIMS - 1
_CLOSED = -1
"""The key of an event that cannot grow."""


def record(m: Emitter, access: Access, host: Value) -> None:
    """`host` is where an access to global memory starts on the host."""
    _describe(m, m.event(events.Kind.ACCESS), access, host)


def _operand_of(access: Access) -> Value:
    return ir.Symbol(access.name.encode() + b"\0").to(i64)


def _describe(m: Emitter, event: Ref, access: Access, host: Value) -> None:
    place = access.place
    event.memory, event.use = place.memory, ir.select(access.atomic, ir.const(Use.ATOMIC, ir.u8), access.use)
    event.address, event.host, event.nbytes = place.address, host, access.nbytes
    for index, (count, stride) in enumerate(((1, 0),) * (events.DIMS - len(access.dims)) + access.dims):
        event.counts[index], event.strides[index] = count, stride
    event.operand = _operand_of(access)
    if m.is_checking:
        event.clears = access.clears
    event.flags = 0 if access.mask is None else place.dtype.size
    if access.mask is not None:
        event.mask[0], event.mask[1] = access.mask
    elif m.is_timing and place.memory is Memory.GM:
        event.mask[0] = 0 if place.past_l2 is None else place.past_l2


def can_merge(m: Emitter, access: Access) -> bool:
    """The timeline needs every access by itself."""
    is_plain = access.atomic is False and access.clears is False and len(access.dims) <= 1
    return m.is_checking and not m.is_timing and is_plain and access.place.memory in (Memory.UB, Memory.GM)


def merge(m: Emitter, access: Access, host: Value) -> None:
    """Record an access that an instruction makes as it goes, in an open event if one can take it."""
    place = replace(access.place, start=None, end=None, past_l2=None)
    dims = tuple((ir.coerce(count, i64), ir.coerce(stride, i64)) for count, stride in access.dims)
    # With all that can differ as a run-time value, few routines serve all accesses.
    bare = Access(place.as_type(ir.u8), access.use, ir.coerce(access.nbytes, i64), dims, name=access.name)
    statement = ir.const(next(m.statement_numbers), i64)
    if access.mask is not None:
        low, high = (ir.coerce(word, u64) for word in access.mask)
        bare = replace(bare, place=place, mask=(low, high))
    if m.logging_core is m.core and place.memory is Memory.UB:
        is_run, nbytes = _as_one_run(bare)
        with ir.if_(~is_run, unlikely=True):
            m.routine(_merge_any, bare, host, statement)
        with ir.else_():
            recorder = m.address_of(_merge_logged, access.use, access.name, Value(i64), Value(i64), Value(i64))
            access_log.append(m.core, recorder, statement, place.address, nbytes)
    else:
        m.routine(_merge_any, bare, host, statement)


def _leading_bytes(access: Access) -> tuple[Value, Value]:
    """The bytes of the elements that its mask chooses from the first on, and whether it chooses no others."""
    assert access.mask is not None
    low, high = access.mask
    leading = ir.unary("ctz", ~low) + ir.select(~low == 0, ir.unary("ctz", ~high), 0)
    is_prefix = ir.unary("popcount", low) + ir.unary("popcount", high) == leading
    return leading.to(i64) * access.place.dtype.size, is_prefix


def _as_one_run(access: Access) -> tuple[Value, Value]:
    """Whether its bytes have no gaps, and how many they then are. Most masks choose all elements, or the first ones."""
    count, stride = _dimension_of(access)
    is_solid, whole = (count == 1) | (stride == access.nbytes), count * access.nbytes
    if access.mask is None:
        return is_solid, whole
    chosen, is_prefix = _leading_bytes(access)
    return is_solid & (is_prefix | (chosen >= whole)), ir.minimum(chosen, whole)


def _merge_logged(m: Emitter, use: Use, name: str, address: Value, nbytes: Value, statement: Value) -> None:
    _hold_or_merge(m, Access(Place(Memory.UB, ir.u8, address), use, nbytes, name=name), ir.const(0, i64), statement)


def _merge_any(m: Emitter, access: Access, host: Value, statement: Value) -> None:
    access_log.settle(m.core)
    if access.mask is None:
        return _hold_or_merge(m, access, host, statement)
    bare, (is_run, nbytes) = replace(access, place=access.place.as_type(ir.u8), mask=None), _as_one_run(access)
    with ir.if_(is_run):
        _hold_or_merge(m, replace(bare, nbytes=nbytes, dims=()), host, statement)
        ir.return_()
    with ir.if_(_leading_bytes(access)[0] >= _dimension_of(access)[0] * access.nbytes):
        _hold_or_merge(m, bare, host, statement)
        ir.return_()
    own_bytes.stop(m.core)
    _open(m, access, host, _Span.of(access, host), ir.const(_CLOSED, i64), statement)


def _hold_or_merge(m: Emitter, access: Access, host: Value, statement: Value) -> None:
    is_held: Value | bool = False
    if access.place.memory is Memory.UB:
        runs = access.place.address, ir.coerce(access.nbytes, i64), *_dimension_of(access)
        is_held = own_bytes.holds(m.core, access.use, *runs, _operand_of(access))
    with ir.if_(~ir.as_value(is_held)):
        m.routine(_merge, access, host, statement)


def _dimension_of(access: Access) -> tuple[Value, Value]:
    count, stride = access.dims[0] if access.dims else (1, 0)
    return ir.coerce(count, i64), ir.coerce(stride, i64)


@dataclass(frozen=True)
class _Span:
    """Global memory counts in host addresses, since two arguments may be the same bytes."""

    low: Value
    high: Value

    @classmethod
    def of(cls, access: Access, host: Value) -> _Span:
        start, reach = host if access.place.memory is Memory.GM else access.place.address, reach_of(access)
        return cls(start + reach.low, start + reach.high)


def _merge(m: Emitter, access: Access, host: Value, statement: Value) -> None:
    core, place, span = m.core, access.place, _Span.of(access, host)
    key = place.address & -1 << ID_SHIFT | (place.memory << 3 | access.use) << 32 | core.site
    operand, count = _operand_of(access), core.open_count
    with ir.loop(count - 1, ir.maximum(count - OPEN_EVENTS, 0) - 1, -1) as index:
        entry = core.open_events[index & OPEN_EVENTS - 1]
        with ir.if_(entry.key == key):
            event = ir.pointer_variable(entry.event).get()
            with ir.if_(event.operand == operand):
                _try_to_grow(entry, event, access, host, span, statement)
        with ir.if_((entry.low < span.high) & (span.low < entry.high)):
            ir.break_()
    # On other pipes a single access can be a poll, or the store that one waits for.
    _open(m, access, host, span, ir.select(core.pipe == Pipe.V, key, _CLOSED), statement)


def _try_to_grow(entry: Ref, event: Ref, access: Access, host: Value, span: _Span, statement: Value) -> None:
    """Returns from the routine if the event takes the access."""
    nbytes, (count, stride) = ir.coerce(access.nbytes, i64), _dimension_of(access)
    runs, length, distance = event.counts[_INNER].to(i64), event.nbytes, access.place.address - event.address

    def finish() -> None:
        entry.low, entry.high = ir.minimum(entry.low, span.low), ir.maximum(entry.high, span.high)
        ir.return_()

    same_shape = (runs == count) & ((count == 1) | (event.strides[_INNER] == stride))
    with ir.if_(same_shape & (distance <= length) & (distance >= -nbytes)):
        event.nbytes = ir.maximum(length, distance + nbytes) - ir.minimum(distance, 0)
        with ir.if_(distance < 0, unlikely=True):
            event.address, event.host = access.place.address, host
        finish()
    # Two operands on one line would also look like a stride, so only one statement's accesses can set one.
    with ir.if_((entry.statement == statement) & (count == 1) & (length == nbytes)):
        pitch = ir.select(runs == 1, distance, event.strides[_INNER])
        with ir.if_(distance == runs * pitch):
            event.counts[_INNER], event.strides[_INNER] = runs + 1, pitch
            finish()


def _open(m: Emitter, access: Access, host: Value, span: _Span, key: Value, statement: Value) -> None:
    core = m.core
    event = event_buffer.reserve(core, ir.const(events.Kind.ACCESS, i64))
    _describe(m, event, access, host)
    entry = core.open_events[core.open_count & OPEN_EVENTS - 1]
    entry.key, entry.statement, entry.low, entry.high, entry.event = key, statement, span.low, span.high, event
    core.open_count += 1
