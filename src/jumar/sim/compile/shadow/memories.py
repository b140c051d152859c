"""Loads, stores and copies on the shadows. What reaches global memory is reported there, and followed no further."""

from __future__ import annotations

from dataclasses import replace

from jumar import ir
from jumar.ir import Memory, Value, i64, nodes, u8
from jumar.isa.scalar.system import LIBRARY_AREA
from jumar.sim import layout
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.shadow import summary, taints
from jumar.sim.compile.shadow.taints import Taint
from jumar.sim.native import addressing

_SCAN = u8[128]


def _report_store(m: Emitter, address: Value) -> None:
    """Report once for each instruction, even if it stores in many pieces."""
    core = m.core
    is_new = (core.leak_work != core.work) | (core.leak_site != core.site)
    core.leak_work, core.leak_site = core.work, core.site
    area = m.register(LIBRARY_AREA)
    is_new &= (address < area.start) | (address >= area.start + area.nbytes)
    hint = "fill the buffer before it is read or accumulated into, or move only the elements that were computed"
    m.report(is_new, "uninitialized", "error", "uninitialised data reaches {:global}", address, hint=hint)


def _has_shadow(m: Emitter, memory: Memory, address: Value) -> Value:
    """Of the simulator's own memory, only a core's registers hold a kernel's data."""
    if memory is Memory.HOST:
        inside = (address - ir.address_of(m.core.registers).to(i64)).to(ir.u64) < m.core.registers.type.size
        return ir.reduce("and", inside) if inside.lanes else inside
    if memory is Memory.GM and not address.lanes:
        return addressing.allocation_at(m.core, address).shadow != 0
    return ir.as_value(True)


def _moved(memory: Memory, address: Value) -> Value:
    return address + layout.ARENA_BYTES if memory is Memory.HOST else address


def load(m: Emitter, node: nodes.Load) -> Taint:
    bits = ir.variable(0, taints.shadow_type(node.result.type))
    with ir.if_(_has_shadow(m, node.memory, node.address)):
        address = _moved(node.memory, node.address)
        bits.set(ir.emit(replace(node, result=Value(bits.type), address=address, shadow=True)).result)
    return taints.exactly(bits.get())


def store(m: Emitter, node: nodes.Store, taint: Taint | None) -> None:
    if node.memory is Memory.GM and taint is not None:
        _check_store(m, node, taints.lanes_of(taint))
        taint = None
    with ir.if_(_has_shadow(m, node.memory, node.address)):
        bits = taints.bits_of(taint, node.value.type)
        ir.emit(replace(node, address=_moved(node.memory, node.address), value=bits, shadow=True))
    if taint is not None and summary.covers(node.memory):
        with ir.if_(taints.any_of(taint), unlikely=True):
            if node.address.lanes:
                summary.mark(m, node.memory, node.address[0] & ir.PAIR_STRIDE, i64.max)
            else:
                summary.mark(m, node.memory, node.address, node.value.type.size)


def _check_store(m: Emitter, node: nodes.Store, undefined: Value) -> None:
    lanes = node.value.lanes
    if not lanes:
        with ir.if_(undefined, unlikely=True):
            m.routine(_report_store, node.address)
        return
    undefined = ir.coerce(undefined, ir.bool_[lanes]) & (True if node.mask is None else node.mask)
    with ir.if_(ir.reduce("or", undefined), unlikely=True):
        first = ir.reduce("min", ir.select(undefined, ir.iota(ir.i16, lanes), lanes - 1)).to(i64)
        address = node.address[first] if node.address.lanes else node.address + first * node.value.dtype.bits // 8
        m.routine(_report_store, address)


def fill(m: Emitter, memory: Memory, address: Value, nbytes: Value, taint: Taint | None = None) -> None:
    if taint is None and summary.covers(memory):
        return summary.define(m, memory, address, nbytes)
    with ir.if_(_has_shadow(m, memory, address)):
        ir.emit(nodes.Fill(memory, _moved(memory, address), taints.bits_of(taint, u8), nbytes, shadow=True))
    mark(m, memory, address, nbytes)


def mark(m: Emitter, memory: Memory, address: Value, nbytes: Value) -> None:
    if summary.covers(memory):
        summary.mark(m, memory, address, nbytes)


def _is_known_defined(m: Emitter, memory: Memory, address: Value, nbytes: Value) -> Value:
    return (
        summary.is_defined(m, memory, address, nbytes) if summary.covers(memory) else ~_has_shadow(m, memory, address)
    )


def _copy_out(m: Emitter, address: Value, memory: Memory, source: Value, nbytes: Value) -> None:
    span = addressing.span_of(m.core, memory, source, shadow=True, writing=False)
    length, seen = ir.maximum(ir.minimum(nbytes, span.room), 0), ir.variable(0, _SCAN)
    whole = length & -_SCAN.size
    with ir.loop(0, whole, _SCAN.size) as offset:
        seen.set(seen.get() | ir.load(Memory.HOST, span.host + offset, _SCAN))
    with ir.if_(whole < length):
        rest = ir.iota(u8, _SCAN.lanes) < (length - whole).to(u8)
        seen.set(seen.get() | ir.select(rest, ir.load(Memory.HOST, span.host + whole, _SCAN), 0))
    with ir.if_(ir.reduce("or", seen.get().view(ir.u64)) != 0, unlikely=True), ir.loop(length) as offset:
        with ir.if_(ir.load(Memory.HOST, span.host + offset, u8) != 0):
            m.routine(_report_store, address + offset)
            ir.break_()
    fill(m, Memory.GM, address, nbytes)


def copy(m: Emitter, node: nodes.Copy) -> None:
    is_defined = _is_known_defined(m, node.source_memory, node.source, node.nbytes)
    with ir.if_(~is_defined):
        if node.memory is Memory.GM and node.source_memory not in (Memory.GM, Memory.HOST):
            m.routine(_copy_out, node.address, node.source_memory, node.source, node.nbytes)
        else:
            address, source = _moved(node.memory, node.address), _moved(node.source_memory, node.source)
            with ir.if_(_has_shadow(m, node.memory, node.address)):
                ir.emit(replace(node, address=address, source=source, shadow=True))
            mark(m, node.memory, node.address, node.nbytes)
    with ir.else_():
        fill(m, node.memory, node.address, node.nbytes)


def atomic(m: Emitter, node: nodes.Atomic, taint: Taint | None) -> Taint | None:
    """Before the operation itself. Gives the taint of its result."""
    if node.memory is Memory.HOST:
        return None
    old = load(m, nodes.Load(node.result, node.memory, node.address))
    store(
        m,
        nodes.Store(node.memory, node.address, node.value),
        taint if node.op == "exchange" else taints.gathered(old, taint),
    )
    return None if node.memory is Memory.GM else old
