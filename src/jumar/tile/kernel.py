"""Imports one of TileLang's lowered device functions as a kernel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.chips import CoreKind, KernelType
from jumar.ir import Memory, Value, ValueType, nodes
from jumar.isa.builtins import scalar
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import Api, NotSimulated
from jumar.library.kernel_type import for_cores
from jumar.tile import operations, tir
from jumar.tile.importer import Importer, vector_of
from jumar.tile.marks import Marks
from jumar.tile.simt.importer import ThreadImporter
from jumar.tile.storage import Origin
from jumar.tile.tir import Node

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
_INDICES = {"blockIdx.x": scalar.BLOCK_INDEX, "cthread": scalar.SUB_BLOCK_INDEX}
_CORES = {"CUBE": CoreKind.AIC, "VECTOR": CoreKind.AIV}


def import_kernel(function: Node, origin: Origin, written: Node) -> ir.Kernel:
    """`written` is the function that the user wrote, before TileLang lowered it."""
    kernel = _imported(function, origin)
    kernel.marked = lambda: _imported(function, replace(origin, marks=Marks(written, function)))
    return kernel


def _imported(function: Node, origin: Origin) -> ir.Kernel:
    importer = KernelImporter(origin, function.body)
    params = tuple(Value(_parameter_type(param), str(param.name)) for param in function.params)
    with ir.into([]) as body, ir.at(origin.location):
        for param, value in zip(function.params, params, strict=True):
            is_pointer = tir.is_handle(param)
            importer.values[tir.key(param)] = RawPointer(Memory.GM, ir.u8, value.to(ir.i64)) if is_pointer else value
        importer.statement(function.body)
    return ir.Kernel(
        origin.name,
        params,
        body,
        importer.kernel_type,
        origin.location,
        auto_sync=False,
        options={"language": "tilelang"},
    )


def _parameter_type(param: Node) -> ValueType:
    return ir.Pointer(ir.u8) if tir.is_handle(param) else tir.type_of(param)


def _launch_of(blocks: Mapping[str, Node], evaluated: list[Node]) -> tuple[KernelType, int]:
    """The cores that a block starts, and how many of its vector cores run the vector code."""
    called = {tir.operation(value) for value in evaluated if tir.kind(value) == "Call"}
    count = blocks["VECTOR"].annotations.get("vector_count") if "VECTOR" in blocks else None
    synchronises = not called.isdisjoint(_CROSS_CORE)
    if "VECTOR" in blocks and ("CUBE" in blocks or count is not None):
        return for_cores((CoreKind.AIC, CoreKind.AIV), synchronises), int(count or 2)
    if "CUBE" in blocks or ("VECTOR" not in blocks and not called.isdisjoint(_CUBE_WORK)):
        return for_cores((CoreKind.AIC,), synchronises), 0
    return for_cores((CoreKind.AIV,), synchronises), 1


class KernelImporter(Importer):
    """Imports the code of the scalar unit."""

    region = "a kernel's scalar code"

    def __init__(self, origin: Origin, body: Node) -> None:
        super().__init__(origin, operations.SCALAR_UNIT, {})
        found = tir.find(body, "SBlock", "Evaluate")
        blocks = {str(node.name_hint): node for node in found if tir.kind(node) == "SBlock"}
        evaluated = [node.value for node in found if tir.kind(node) == "Evaluate"]
        self.kernel_type, self._vector_cores = _launch_of(blocks, evaluated)
        self._title = ""
        self.has_threads = "SIMT_VF" in blocks

    def call(self, record: Api, /, *args: Any, **named: Any) -> Any:
        result = record(*args, **named)
        ir.current_block()[-1].title = self._title  # type: ignore[attr-defined]
        return result

    def operation(self, call: Node) -> Any:
        outer, self._title = self._title, _title_of(tir.operation(call))
        result = super().operation(call)
        self._title = outer
        return result

    def read(self, pointer: RawPointer, node: Node) -> Value:
        dtype, lanes = tir.shape_of(node)
        first = pointer.as_type(ir.u8 if dtype is ir.bool_ else dtype)
        return vector_of([scalar.LOAD(first.plus(lane)) for lane in range(lanes)]).to(dtype)

    def write(self, pointer: RawPointer, value: Value) -> None:
        for lane in range(value.lanes or 1):
            scalar.STORE(pointer.as_type(value.dtype).plus(lane), value[lane] if value.lanes else value)

    def attribute(self, node: Node) -> None:
        if node.attr_key == "thread_extent":
            variable = node.node.var
            index = _INDICES.get(str(node.node.thread_tag))
            if index is None and int(node.value) != 1:
                raise NotSimulated(f"{node.node.thread_tag} is not a dimension of an Ascend launch")
            self.values[tir.key(variable)] = ir.coerce(index() if index else 0, tir.type_of(variable))
        super().attribute(node)

    def iteration(self, loop: Node) -> None:
        if self.origin.marks:
            self.origin.marks.iteration(self, loop)
        super().iteration(loop)

    def evaluate(self, node: Node) -> None:
        if tir.is_call(node.value, *_WHOLE_FUNCTIONS):
            self._register_function(node)
        else:
            super().evaluate(node)

    def enclosed(self, node: Node) -> None:
        name = str(node.name_hint)
        if name == "SIMD_VF":
            self._register_function(node.body)
        elif name == "SIMT_VF":
            ThreadImporter(self.origin, operations.SIMT, self.values).function(node.body)
        elif name in _CORES and self.kernel_type is KernelType.MIX_AIC_1_2:
            runs = scalar.RUNS_ON(_CORES[name])
            if name == "VECTOR" and self._vector_cores == 1:
                runs &= scalar.SUB_BLOCK_INDEX() == 0
            with ir.if_(runs):
                super().enclosed(node)
        else:
            super().enclosed(node)

    def _register_function(self, body: Node) -> None:
        with ir.into(ir.emit(nodes.VectorFunction([])).body):
            Importer(self.origin, operations.SIMD, self.values).statement(body)


def _title_of(operation: str) -> str:
    """What the user most likely wrote to get this operation."""
    return next((title for word, title in _TITLES.items() if word in operation), operation.rpartition(".")[2])
