"""The loads and stores that a kernel's own scalar code makes through a pointer. Each is checked and observed."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Value, nodes
from jumar.isa.footprint import Place, Use
from jumar.isa.machine import POISON, Machine
from jumar.isa.records import Refusal, Trait
from jumar.isa.scalar import memory as scalar_memory
from jumar.sim.registry import UNWRITTEN

RawAccess = nodes.Load | nodes.Store | nodes.Copy | nodes.Fill | nodes.Atomic


def lower(m: Machine, node: RawAccess, private_bytes: int) -> None:
    """`private_bytes` is how much private memory the kernel has."""
    nbytes: Value | int
    if isinstance(node, nodes.Copy | nodes.Fill):
        nbytes = node.nbytes
    elif (value := node.result if isinstance(node, nodes.Load) else node.value).lanes:
        raise Refusal("the scalar unit loads and stores one number at a time")
    else:
        nbytes = value.type.size
    if node.memory is not Memory.PRIVATE and isinstance(node, nodes.Load | nodes.Store):
        return _load_or_store(m, node)
    reached = ir.as_value(True)
    if isinstance(node, nodes.Copy):
        reached &= _reach(m, node, Place(node.source_memory, ir.u8, node.source), Use.READ, nbytes, private_bytes)
    use = {nodes.Load: Use.READ, nodes.Atomic: Use.ATOMIC}.get(type(node), Use.WRITE)
    dtype = node.value.dtype if isinstance(node, nodes.Atomic) else ir.u8
    reached &= _reach(m, node, Place(node.memory, dtype, node.address), use, nbytes, private_bytes)
    if isinstance(node, nodes.Load | nodes.Atomic):
        # On a core that lacks the memory this reads something harmless, as the access is confined.
        ir.emit(node)
    else:
        with ir.if_(reached):
            ir.emit(node)


def start_private_memory(m: Machine, kernel: ir.Kernel) -> None:
    data, size = kernel.private_data, kernel.private_bytes
    if data:
        ir.copy(Memory.PRIVATE, 0, Memory.HOST, ir.Symbol(data), len(data))
    if size > len(data):
        ir.fill(Memory.PRIVATE, len(data), POISON, size - len(data))
        if m.is_checking:
            first, nbytes = ir.const(len(data), ir.i64), ir.const(size - len(data), ir.i64)
            ir.emit(nodes.Fill(Memory.PRIVATE, first, ir.const(UNWRITTEN, ir.u8), nbytes, shadow=True))


def _load_or_store(m: Machine, node: nodes.Load | nodes.Store) -> None:
    m.locate(node.location)
    type_ = (node.result if isinstance(node, nodes.Load) else node.value).type
    place = Place(node.memory, type_ if isinstance(type_, ir.DType) else ir.u64, node.address)
    traits = Trait.AUTO_SYNCED if node.auto_synced else Trait.NONE
    if isinstance(node, nodes.Load):
        ir.define(node.result, m.routine(scalar_memory.read, place, traits))
    else:
        m.routine(scalar_memory.write, place, ir.coerce(node.value, place.dtype), traits)


def _reach(m: Machine, node: RawAccess, place: Place, use: Use, nbytes: Value | int, private_bytes: int) -> Value:
    """Check one side of an access, and tell whether this core has its memory."""
    size = ir.coerce(nbytes, ir.i64)
    if place.memory is not Memory.PRIVATE:
        m.locate(node.location)
        return m.routine(scalar_memory.reach, place, use, size, Trait.UNCACHED if use is Use.ATOMIC else Trait.NONE)
    # No other pipe or core can reach private memory, so the observers need not hear of it.
    outside = (size.to(ir.u64) > private_bytes) | (place.address.to(ir.u64) > (private_bytes - size).to(ir.u64))
    if not isinstance(outside, ir.Const) or outside.value:
        with ir.if_(outside, unlikely=True):
            m.locate(node.location)
            m.routine(_leave_stack, place.address, size, ir.const(private_bytes, ir.i64), bool(use & Use.WRITE))
    return ir.as_value(True)


def _leave_stack(m: Machine, address: Value, nbytes: Value, size: Value, writes: bool) -> None:
    message = f"this line {'writes' if writes else 'reads'} bytes {{}} to {{}} of the stack, which has {{}}"
    m.require(False, "out-of-bounds", message, address, address + nbytes, size, hint="check the index and the pointer")
