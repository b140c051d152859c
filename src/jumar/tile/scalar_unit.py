"""The scalar unit's accesses to global memory that go round its cache, and atomics, there and in threads."""

from __future__ import annotations

from collections.abc import Callable

from jumar import ir
from jumar.ir import Value, nodes
from jumar.isa.builtins import scalar
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import Refusal
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler, Importer
from jumar.tile.storage import Slot
from jumar.tile.tir import Node


def _read_uncached(importer: Importer, call: Node) -> Value:
    return importer.call(scalar.LOAD_UNCACHED, importer.expr(call.args[0]).as_type(tir.type_of(call)), 0)


def _write_uncached(importer: Importer, call: Node) -> None:
    pointer, value = importer.expr(call.args[0]), importer.expr(call.args[1])
    value = arithmetic.cast(value, tir.dtype_of(call.args[1]), pointer.dtype)
    value = value.to(ir.u8) if value.dtype is ir.bool_ else value
    importer.call(scalar.STORE_UNCACHED, value, pointer.as_type(value.dtype), 0)


def _scalar_atomic(importer: Importer, op: str, pointer: RawPointer, value: Value) -> Value:
    return importer.call(scalar.ATOMICS[op], pointer, value)


def _thread_atomic(importer: Importer, op: str, pointer: RawPointer, value: Value) -> Value:
    return ir.emit(
        nodes.Atomic(Value(value.type), op, pointer.memory, pointer.address, value, extent=pointer.extent)
    ).result


def _atomics(function: Callable[..., Value]) -> dict[str, Handler]:
    def handler(op: str) -> Handler:
        def run(importer: Importer, call: Node) -> Value:
            pointer = importer.expr(call.args[0])
            if isinstance(pointer, Slot):
                raise Refusal("an atomic cannot reach a local variable", "no other core sees one, so assign to it")
            return function(importer, op, pointer, importer.expr(call.args[1]).to(pointer.dtype))

        return run

    return {f"tl.atomic_{op}{form}_elem_op": handler(op) for op in scalar.ATOMICS for form in ("", "_ret")}


OPERATIONS: dict[str, Handler] = {
    "tl.ascend_read_gm_bypass_dcache": _read_uncached,
    "tl.ascend_write_gm_bypass_dcache": _write_uncached,
    **_atomics(_scalar_atomic),
}
THREAD_ATOMICS = _atomics(_thread_atomic)
