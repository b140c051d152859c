"""Imports one of TileLang's lowered device functions as a kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, KernelType
from jumar.ir import Memory, Value, ValueType
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.records import NotSimulated
from jumar.isa.scalar import memory as scalar_memory
from jumar.tile import calls, operations, tir
from jumar.tile.importer import Importer
from jumar.tile.simt.block import BlockImporter
from jumar.tile.storage import Origin
from jumar.tile.tir import Node
from jumar.tile.vector_function import VectorImporter, issue_vector_function

_CUBE_WORK = ("tl.ascend_gemm_l1", "tl.ascend_blockscaled_gemm_l1", "tl.ascend_mad", "tl.ascend_mad_mx")
_CROSS_CORE = ("tl.ascend_cross_core_set_flag", "tl.ascend_cross_core_wait_flag")
_WHOLE_FUNCTIONS = ("tl.ascend_nd2nz_scatter",)
"""Outside a `T.SimdVF`, each of these is a vector function by itself."""
_TITLES = {
    "read_gm": "a load",
    "write_gm": "a store",
    **dict.fromkeys(("_copy", "_load_"), "T.copy"),
    **dict.fromkeys(("_gemm", "_mad"), "T.gemm"),
}
_CORES = {"CUBE": CoreKind.AIC, "VECTOR": CoreKind.AIV}


def import_kernel(function: Node, origin: Origin) -> ir.Kernel:
    importer = KernelImporter(origin, function.body)
    params = tuple(Value(_parameter_type(param), str(param.name)) for param in function.params)
    with ir.into([]) as body, ir.at(origin.location):
        for param, value in zip(function.params, params, strict=True):
            importer.values[tir.key(param)] = Place(Memory.GM, ir.u8, value) if tir.is_handle(param) else value
        importer.statement(function.body)
    return ir.Kernel(origin.name, params, body, importer.kernel_type, origin.location, auto_sync=False)


def _parameter_type(param: Node) -> ValueType:
    return ir.Pointer(ir.u8) if tir.is_handle(param) else tir.type_of(param)


def _launch_of(blocks: Mapping[str, Node], evaluated: list[Node]) -> tuple[KernelType, int]:
    """The cores that a block starts, and how many of its vector cores run the vector code."""
    called = {tir.operation(value) for value in evaluated if tir.kind(value) == "Call"}
    count = blocks["VECTOR"].annotations.get("vector_count") if "VECTOR" in blocks else None
    if "VECTOR" in blocks and ("CUBE" in blocks or count is not None):
        return KernelType.MIX_AIC_1_2, int(count or 2)
    synchronises = not called.isdisjoint(_CROSS_CORE)
    if "CUBE" in blocks or ("VECTOR" not in blocks and not called.isdisjoint(_CUBE_WORK)):
        return KernelType.MIX_AIC_1_0 if synchronises else KernelType.AIC_ONLY, 0
    return KernelType.MIX_AIV_1_0 if synchronises else KernelType.AIV_ONLY, 1


class KernelImporter(Importer):
    """Imports the code of the scalar unit."""

    region = "a kernel's scalar code"

    def __init__(self, origin: Origin, body: Node) -> None:
        super().__init__(origin, operations.SCALAR_UNIT)
        nodes = tir.find(body, "SBlock", "Evaluate")
        blocks = {str(node.name_hint): node for node in nodes if tir.kind(node) == "SBlock"}
        evaluated = [node.value for node in nodes if tir.kind(node) == "Evaluate"]
        self.kernel_type, self._vector_cores = _launch_of(blocks, evaluated)
        self._operation = "this line"
        self._buffers: list[str] = []
        self.has_threads = "SIMT_VF" in blocks

    def call(self, function: Callable[..., Any], *args: Any, result: ValueType | None = None) -> Any:
        return calls.call(self._operation, function, args, result, self._buffers)

    def operation(self, call: Node) -> Any:
        outer = self._operation, self._buffers
        self._operation = _title_of(tir.operation(call))
        self._buffers = [name for name in map(self._buffer_of, call.args) if name]
        result = super().operation(call)
        self._operation, self._buffers = outer
        return result

    def _buffer_of(self, arg: Node) -> str:
        if tir.is_call(arg, tir.ACCESS_PTR):
            return self.extent_behind(arg).name
        return self.extent_of(arg.args[0].buffer).name if tir.is_call(arg, "tirx.address_of") else ""

    def core(self, name: str) -> Value:
        return self.call(_core_field, name, result=ir.i32)

    def read(self, place: Place, node: Node) -> Value:
        dtype, lanes = tir.shape_of(node)
        first = place.as_type(ir.u8 if dtype is ir.bool_ else dtype)
        names = [self.extent_of(node.buffer).name]
        parts = [calls.call("a load", scalar_memory.read, (first[lane],), first.dtype, names) for lane in range(lanes)]
        return self.vector_of(parts).to(dtype)

    def write(self, place: Place, value: Value, node: Node) -> None:
        for position, lane in enumerate(self.lanes_in(value, value.lanes)):
            args = place.as_type(lane.dtype)[position], lane
            calls.call("a store", scalar_memory.write, args, None, [self.extent_of(node.buffer).name])

    def attribute(self, node: Node) -> None:
        if node.attr_key == "thread_extent":
            variable = node.node.var
            field = {"blockIdx.x": "block", "cthread": "sub_block"}.get(str(node.node.thread_tag))
            if field is None and int(node.value) != 1:
                raise NotSimulated(f"{node.node.thread_tag} is not a dimension of an Ascend launch")
            self.values[tir.key(variable)] = ir.coerce(self.core(field) if field else 0, tir.type_of(variable))
        super().attribute(node)

    def evaluate(self, node: Node) -> None:
        if tir.is_call(node.value, *_WHOLE_FUNCTIONS):
            issue_vector_function(self, node, VectorImporter, operations.SIMD)
        else:
            super().evaluate(node)

    def enclosed(self, node: Node) -> None:
        name = str(node.name_hint)
        if name == "SIMD_VF":
            issue_vector_function(self, node.body, VectorImporter, operations.SIMD)
        elif name == "SIMT_VF":
            issue_vector_function(self, node.body, BlockImporter, operations.SIMT)
        elif name in _CORES and self.kernel_type is KernelType.MIX_AIC_1_2:
            runs = self.core("kind") == int(_CORES[name])
            if name == "VECTOR" and self._vector_cores == 1:
                runs &= self.core("sub_block") == 0
            with ir.if_(runs):
                super().enclosed(node)
        else:
            super().enclosed(node)


def _title_of(operation: str) -> str:
    """What the user most likely wrote to get this operation."""
    return next((title for word, title in _TITLES.items() if word in operation), operation.rpartition(".")[2])


@calls.inlined
def _core_field(m: Machine, name: str) -> Value:
    return getattr(m.core, name).to(ir.i32)
