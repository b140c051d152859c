"""Imports the body of a `T.SimtVF`. A thread's local buffers lie one after another in its private memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jumar import ir
from jumar.ir import Extent, Memory, Value, nodes
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import NotSimulated
from jumar.isa.simt import threads
from jumar.tile import tir
from jumar.tile.importer import Handler, Importer, local_length
from jumar.tile.simt import random
from jumar.tile.storage import Origin
from jumar.tile.tir import Node

_AXES = ("threadIdx.x", "threadIdx.y", "threadIdx.z")
_ALIGNMENT = 64


class ThreadImporter(Importer):
    region = "T.SimtVF"
    has_threads = True

    def __init__(self, origin: Origin, operations: Mapping[str, Handler], outer: Mapping[int, Any]) -> None:
        super().__init__(origin, operations, outer)
        self.generator = random.Generator()
        self._counts = [1] * len(_AXES)
        self._private_bytes = 0

    def function(self, body: Node) -> None:
        with ir.into([]) as block:
            self.statement(body)
        ir.emit(nodes.VectorFunction(self.generator.declarations + block, tuple(map(ir.as_value, self._counts))))

    def attribute(self, node: Node) -> None:
        if node.attr_key == "thread_extent":
            axis, variable = _AXES.index(str(node.node.thread_tag)), node.node.var
            self._counts[axis] = int(node.value)
            self.values[tir.key(variable)] = threads.THREAD_INDEX(axis).to(tir.dtype_of(variable))
        super().attribute(node)

    def allocate_local(self, buffer: Node, initial: Node | None) -> None:
        if tir.is_handle(buffer):
            raise NotSimulated(f"the pointer variable {buffer.name} is not simulated in {self.region}")
        if tir.scope_of(buffer) == "local.var":
            return super().allocate_local(buffer, initial)
        extent = Extent(str(buffer.name), self._private_bytes, local_length(buffer) * tir.bytes_of(buffer))
        self.values[tir.key(buffer.data)] = RawPointer(Memory.PRIVATE, ir.u8, ir.const(extent.start, ir.i64), extent)
        self._private_bytes += -(-(extent.nbytes or 0) // _ALIGNMENT) * _ALIGNMENT

    def scattered(self, base: RawPointer, buffer: Node, indices: Value) -> RawPointer:
        dtype, each = tir.shape_of(buffer)
        first = self.pointer_into(base, buffer, indices, self.extent_of(buffer))
        if each == 1:
            return first
        lanes = range(indices.lanes * each)
        within = ir.const((lane % each * dtype.size for lane in lanes), ir.i64)
        return first._replace(address=ir.shuffle(first.address, (lane // each for lane in lanes)) + within)

    def broadcast(self, node: Node) -> Value:
        if self.generator.declarations and tir.calls_in(node.value, *random.DRAWS):
            return self.generator.draw_lanes(self, node.value, tir.lanes_of(node))
        return super().broadcast(node)
