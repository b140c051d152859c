"""Turns accesses in a named memory into accesses of host memory that cannot leave what the kernel was given."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.ir import Memory, Ref, Value, i64, nodes, u64
from jumar.isa.machine import POISON, Host
from jumar.sim import layout
from jumar.sim.layout import WINDOWS, CoreRef
from jumar.sim.native import memory_locks, streaming
from jumar.sim.native.routines import Library, Routine
from jumar.sim.registry import ID_COUNT, ID_SHIFT, ORIGIN

HOST = Memory.HOST
_WITHIN_ALLOCATION = (1 << ID_SHIFT) - 1
BOUNCING = Library("bouncing", is_hot=False, needs=(memory_locks.LOCKING,))


def allocation_at(core: Ref, address: Value) -> Ref:
    """The entry that bounds a global address: an argument's, a live tensor's, or an empty one."""
    number = (address.to(u64) >> ID_SHIFT).to(i64)
    number = ir.select(number < ID_COUNT, number, 0)
    allocation: Ref = ir.select_pointer(number < core.allocation_count, core.allocations, core.table)[number]
    return allocation


def offset_in_allocation(address: Value) -> Value:
    return (address & _WITHIN_ALLOCATION) - ORIGIN


def usable_bytes(allocation: Ref, writing: bool | Value) -> Value:
    return ir.select(((allocation.flags & layout.READ_ONLY) != 0) & writing, 0, allocation.nbytes)


def bytes_after(core: Ref, address: Value) -> Value:
    return allocation_at(core, address).nbytes - offset_in_allocation(address)


def advance(pointer: Value, elements: Value) -> Value:
    """Pointer arithmetic that stops at the edge of the allocation's share of the address space."""
    assert isinstance(pointer.type, ir.Pointer)
    bits = pointer.type.dtype.bits if pointer.type.dtype else 8
    address = pointer.to(i64)
    step = ir.clamp(elements.to(i64), -_WITHIN_ALLOCATION, _WITHIN_ALLOCATION) * bits >> 3
    within = ir.clamp((address & _WITHIN_ALLOCATION) + step, 0, _WITHIN_ALLOCATION)
    return (address & ~_WITHIN_ALLOCATION) | within


def window_start(core: Ref, memory: Memory, address: Value | int = 0) -> Value:
    window = WINDOWS[memory]
    start = (ir.address_of(core).to(i64) if window.per_core else core.arena) + window.offset
    if memory is Memory.PRIVATE:
        return start + (ir.address_of(core).to(i64) - core.arena) // layout.CORE_STRIDE * layout.PRIVATE_STRIDE
    return start + (address & ir.PAIR_STRIDE) if memory is Memory.PAIR_UB else start


@dataclass(frozen=True)
class Span:
    """The host bytes from an address to the end of its memory or allocation."""

    host: Value
    room: Value


def span_of(core: Ref, memory: Memory, address: Value, shadow: bool, writing: bool) -> Span:
    if memory is HOST:
        return Span(address, ir.const(i64.max, i64))
    if memory is not Memory.GM:
        window = WINDOWS[memory].size
        wrapped = address & window - 1
        return Span(window_start(core, memory, address) + wrapped + shadow * layout.ARENA_BYTES, window - wrapped)
    allocation, offset = allocation_at(core, address), offset_in_allocation(address)
    start, size = allocation.host, usable_bytes(allocation, writing)
    if shadow:
        start = allocation.shadow
        size = ir.select(start == 0, 0, size)
    return Span(start + offset, ir.select(offset < 0, 0, size - offset))


def expand(core: Ref, node: nodes.Load | nodes.Store | nodes.Fill | nodes.Atomic) -> Value | None:
    """Build the access with host addresses, and return its result."""
    if isinstance(node, nodes.Fill):
        span = span_of(core, node.memory, node.address, node.shadow, True)
        ir.fill(HOST, span.host, node.byte, ir.clamp(node.nbytes, 0, ir.maximum(span.room, 0)))
        return None
    if isinstance(node, nodes.Atomic):
        return _atomic(core, node)
    if _type_of(node).size > layout.BOUNCE_BYTES:
        raise ValueError(f"a vector of {_type_of(node)} is too wide to load or store")
    if node.memory is not Memory.GM:
        return local_access(core, node, node.address, 0)
    return _global_lanes(core, node) if node.address.lanes else _global(core, node)


def _atomic(core: Ref, node: nodes.Atomic) -> Value:
    """The host's atomics need an alignment that an argument may lack there. Such a word is bounced, under a lock."""
    size = ir.const(node.value.type.size, i64)
    span = span_of(core, node.memory, node.address, shadow=False, writing=node.op != "load")
    is_bounced = (span.room < size) | ((span.host & size - 1) != 0)

    def if_bounced(routine: Routine) -> None:
        if node.memory is Memory.GM:
            with ir.if_(is_bounced, unlikely=True):
                routine(core, node.address, size)

    host = ir.select(is_bounced, ir.address_of(core.bounce).to(i64), span.host)
    if_bounced(_begin_atomic)
    old = ir.atomic(node.op, HOST, host, node.value, node.expected)
    if_bounced(_end_atomic)
    return old


def _type_of(node: nodes.Load | nodes.Store) -> ir.ValueType:
    return node.result.type if isinstance(node, nodes.Load) else node.value.type


def _on_host(node: nodes.Load | nodes.Store, host: Value, mask: Value | None) -> Value | None:
    if isinstance(node, nodes.Load):
        return ir.load(HOST, host, node.result.type, mask)
    ir.store(HOST, host, node.value, mask)
    return None


def local_access(core: Ref, node: nodes.Load | nodes.Store, base: Value, displacement: int) -> Value | None:
    host = span_of(core, node.memory, base, node.shadow, False).host + displacement
    if node.mask is None or base.lanes:
        return _on_host(node, host, node.mask)
    # No other thread has this memory, so a blend does for a masked access, and every host has one.
    if isinstance(node, nodes.Load):
        return ir.select(node.mask, ir.load(HOST, host, _type_of(node)), ir.const(0, _type_of(node)))
    ir.invoke("blend", host, node.value, node.mask)
    return None


def _global(core: Ref, node: nodes.Load | nodes.Store) -> Value | None:
    """An access that crosses an allocation's edge goes through a buffer, of which only the inside is real."""
    writing, size = isinstance(node, nodes.Store), _type_of(node).size
    span = span_of(core, Memory.GM, node.address, node.shadow, writing)
    host, clipped = ir.variable(span.host), span.room < size
    with ir.if_(clipped, unlikely=True):
        _bounce(core, node.address, size, node.shadow)
        host.set(ir.address_of(core.bounce))
    result = _on_host(node, host.get(), node.mask)
    if writing:
        with ir.if_(clipped, unlikely=True):
            _commit(core, node.address, size, node.shadow)
    return result


def _move_bounced(core: Ref, address: Value, nbytes: Value, shadow: Value, commit: bool) -> None:
    """Fill the bounce buffer from an allocation, or write back the bytes that a store changed in it."""
    allocation, offset = allocation_at(core, address), offset_in_allocation(address)
    start = ir.select(shadow != 0, allocation.shadow, allocation.host)
    size = ir.select(start == 0, 0, usable_bytes(allocation, commit))
    if not commit:
        ir.fill(HOST, ir.address_of(core.bounce), ir.select(shadow != 0, 0, POISON), nbytes)
    with ir.loop(ir.maximum(0, -offset), ir.minimum(nbytes, size - offset)) as byte:
        if commit:
            with ir.if_(core.bounce[byte] != core.bounce_before[byte]):
                ir.store(HOST, start + offset + byte, core.bounce[byte])
        else:
            core.bounce[byte] = core.bounce_before[byte] = ir.load(HOST, start + offset + byte, ir.u8)


@BOUNCING.routine
def _bounce(core: CoreRef, address: Value, nbytes: Value, shadow: Value) -> None:
    ir.assert_(lambda: nbytes <= layout.BOUNCE_BYTES, "an access fits in the bounce buffer")
    _move_bounced(core, address, nbytes, shadow, commit=False)


@BOUNCING.routine
def _commit(core: CoreRef, address: Value, nbytes: Value, shadow: Value) -> None:
    _move_bounced(core, address, nbytes, shadow, commit=True)


@BOUNCING.routine
def _begin_atomic(core: CoreRef, address: Value, nbytes: Value) -> None:
    memory_locks.take(core, span_of(core, Memory.GM, address, shadow=False, writing=True).host, nbytes)
    _bounce(core, address, nbytes, 0)


@BOUNCING.routine
def _end_atomic(core: CoreRef, address: Value, nbytes: Value) -> None:
    _commit(core, address, nbytes, 0)
    memory_locks.release(core)


def _global_lanes(core: Ref, node: nodes.Load | nodes.Store) -> Value | None:
    """A gather or scatter, one allocation at a time; nearly always there is just one."""
    type_, addresses = _type_of(node), node.address
    assert isinstance(type_, ir.VectorType)
    writing = isinstance(node, nodes.Store)
    poison = ir.const(0 if node.shadow else POISON, ir.u8[type_.size]).view(type_)
    left = ir.variable(ir.const(True, ir.bool_[type_.lanes]) if node.mask is None else node.mask)
    result = ir.variable(ir.select(left.get(), poison, ir.const(0, type_)))
    with ir.while_(lambda: ir.reduce("or", left.get())):
        highest = ir.reduce("max", ir.select(left.get(), addresses, i64.min))
        allocation, offsets = allocation_at(core, highest), offset_in_allocation(addresses)
        same = left.get() & (addresses >> ID_SHIFT == highest >> ID_SHIFT)
        start = allocation.shadow if node.shadow else allocation.host
        size = ir.select(start == 0, 0, usable_bytes(allocation, writing))
        inside = same & (offsets >= 0) & (offsets + type_.dtype.size <= size)
        loaded = _on_host(node, start + offsets, inside)
        if loaded is not None:
            result.set(ir.select(inside, loaded, result.get()))
        left.set(left.get() & ~same)
    return None if writing else result.get()


def copy(core: Ref, node: nodes.Copy, processor: Host) -> None:
    target = span_of(core, node.memory, node.address, node.shadow, True)
    source = span_of(core, node.source_memory, node.source, node.shadow, False)
    wanted = ir.maximum(ir.minimum(node.nbytes, target.room), 0)
    real = ir.maximum(ir.minimum(wanted, source.room), 0)
    if (node.source_memory is Memory.GM) == (node.memory is Memory.GM):
        ir.copy(HOST, target.host, HOST, source.host, real)
    elif node.source_memory is Memory.GM:
        streaming.read(processor, target.host, source.host, real)
    else:
        streaming.write(processor, target.host, source.host, real, allocation_at(core, node.address).nbytes)
    if node.source_memory is Memory.GM:
        with ir.if_(real < wanted, unlikely=not node.shadow):
            ir.fill(HOST, target.host + real, 0 if node.shadow else POISON, wanted - real)
