"""The scalar unit's accesses to global memory that go round its cache, and atomics, there and in threads."""

from __future__ import annotations

from collections.abc import Callable

from jumar import ir
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.records import Refusal, Trait
from jumar.isa.scalar import memory as scalar_memory
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.storage import Slot
from jumar.tile.tir import Node


def _read_uncached(importer: Importer, call: Node) -> Value:
    dtype = tir.type_of(call)
    return importer.call(scalar_memory.read, importer.expr(call.args[0]).as_type(dtype), Trait.UNCACHED, result=dtype)


def _write_uncached(importer: Importer, call: Node) -> None:
    place, value = importer.expr(call.args[0]), importer.expr(call.args[1])
    value = arithmetic.cast(value, tir.dtype_of(call.args[1]), place.dtype)
    value = value.to(ir.u8) if value.dtype is ir.bool_ else value
    importer.call(scalar_memory.write, place.as_type(value.dtype), value, Trait.UNCACHED)


def _scalar_atomic(m: Machine, op: str, place: Place, value: Value) -> Value:
    old = ir.declare(place.dtype)
    with ir.if_(scalar_memory.reach(m, place, Use.ATOMIC, place.dtype.size, Trait.UNCACHED)):
        old.set(ir.atomic(op, place.memory, place.address, value))
    return old.get()


def _thread_atomic(m: Machine, op: str, place: Place, value: Value) -> Value:
    m.touch(Access(place, Use.ATOMIC, place.dtype.size, align=place.dtype.size, name="the atomic's target"))
    m.spend(1)
    return ir.atomic(op, place.memory, place.address, value)


def _atomics(function: Callable[..., Value]) -> dict[str, Handler]:
    def handler(op: str) -> Handler:
        def run(importer: Importer, call: Node) -> Value:
            pointer = importer.expr(call.args[0])
            if isinstance(pointer, Slot):
                raise Refusal("an atomic cannot reach a local variable", "no other core sees one, so assign to it")
            dtype = getattr(pointer, "place", pointer).dtype
            return importer.call_per_thread(function, op, pointer, importer.expr(call.args[1]).to(dtype), result=dtype)

        return run

    return {f"tl.atomic_{op}{form}_elem_op": handler(op) for op in ("add", "max", "min") for form in ("", "_ret")}


OPERATIONS: dict[str, Handler] = {
    "tl.ascend_read_gm_bypass_dcache": _read_uncached,
    "tl.ascend_write_gm_bypass_dcache": _write_uncached,
    **_atomics(_scalar_atomic),
}
THREAD_ATOMICS = _atomics(_thread_atomic)
