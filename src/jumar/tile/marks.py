"""Tells the debugger where the user's lines start in a lowered function, and what their names hold there.

TileLang's passes merge buffers, give them versions, and fold names into expressions. The function as the user wrote it
says what those were.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from jumar import ir, sources
from jumar.chips import BLOCK_BYTES
from jumar.ir import Location, Memory, Value, nodes
from jumar.ir.marks import Shown
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.records import Refusal
from jumar.tile import tir
from jumar.tile.importer import Importer, is_harmless
from jumar.tile.lines import parts_of, statements_in
from jumar.tile.storage import Variables
from jumar.tile.tir import Node

_STOPS = ("Evaluate", "BufferStore", "Bind", "For", "While", "IfThenElse", "SBlock")
_MOST_PRIVATE = 64
"""The elements of a thread's own buffer that are shown."""
_LAUNCH = re.compile(r"Kernel\(.*\)\s+as\s+\(?([\w\s,]+)")
_THREAD = re.compile(r"(\w+)\s*=\s*[\w.]*get_thread_binding\(0?\)")
_LAUNCH_TAGS = ("blockIdx.x", "cthread")


class _Binding(NamedTuple):
    statement: Node
    location: Location
    last_line: int
    """Of its scope."""


class _Evaluator(Importer):
    """Computes an expression of another function, or of a later statement. `lookup` gives its variables."""

    def __init__(self, importer: Importer, lookup: Any) -> None:
        super().__init__(importer.origin, importer.operations, {})
        self._lookup = lookup

    def storage(self, data: Node) -> Any:
        return self._lookup(self, data)

    def value_of(self, expression: Node) -> Value | None:
        """None if that would need what is not known, or could have an effect."""
        try:
            with ir.into([]) as block:
                value = self.expr(expression)
        except (KeyError, Refusal):
            return None
        if not (isinstance(value, Value) and all(map(is_harmless, block))):
            return None
        ir.current_block().extend(block)
        return value


class Marks:
    def __init__(self, written: Node, lowered: Node) -> None:
        self._lowered, self._line = lowered, ir.NOWHERE
        self._names = {tir.key(param): (str(param.name), param) for param in lowered.params}
        """By the key of a variable or of a buffer's data: its name, and what has its type."""
        self._indices: dict[int, str] = {}
        """The indices of the block and of the thread, by TileLang's names for them."""
        self._kind = ""
        self._ended: dict[int, Any] = {}
        """The importer keeps the values of a loop or a branch after its end."""
        self._name_variables(written, lowered)
        self._bindings = list(_bindings_in(written.body))
        self._buffers = {str(each.name): each for each in _buffers_in(written.body) if _memory_of(each) is not None}
        self._starts: dict[str, ir.Var | int] = {}
        self._sizes: dict[str, tuple[int, bool]] = {}
        """Of each buffer: the bytes of one version, and whether they have the shape that the user gave it."""

    def _name_variables(self, written: Node, lowered: Node) -> None:
        source = _source_of(written)
        launch = _LAUNCH.search("".join(source.values()))
        launch_names = dict(zip(_LAUNCH_TAGS, launch[1].replace(",", " ").split() if launch else (), strict=False))
        self._thread_names = {at: found[1] for at, text in source.items() if (found := _THREAD.search(text))}
        own = {str(buffer.name) for buffer in _buffers_in(written.body)}
        for node in statements_in(lowered.body):
            kind, text = tir.kind(node), _text_of(node)
            if kind == "AllocBuffer" and _memory_of(node.buffer) is None and str(node.buffer.name) in own:
                self._names[tir.key(node.buffer.data)] = str(node.buffer.name), node.buffer
            elif kind == "AttrStmt" and node.attr_key == "thread_extent":
                variable, tag = node.node.var, str(node.node.thread_tag)
                self._indices[tir.key(variable)] = str(variable.name)
                if name := "threadIdx" if tag == "threadIdx.x" else launch_names.get(tag):
                    self._names[tir.key(variable)] = name, variable
            # What is left of a T.Parallel loop counts one thread's share, under the name of the user's index.
            elif kind == "Bind" or (kind == "For" and text.startswith("for") and "Parallel" not in text):
                variable = node.var if kind == "Bind" else node.loop_var
                if re.search(rf"\b{re.escape(str(variable.name))}\b", text):
                    self._names[tir.key(variable)] = str(variable.name), variable

    @contextmanager
    def around(self, importer: Importer, statement: Node) -> Iterator[None]:
        """While a statement is imported."""
        if statement.same_as(self._lowered.body):
            self._place_buffers(importer)
        location = tir.location_of(statement)
        if location is not None and location != self._line and _is_written(statement):
            self._line = location
            ir.emit(nodes.Mark(self._variables(importer, location)))
        kind, outer = tir.kind(statement), self._kind
        before, self._kind = dict(importer.values) if kind in ("For", "While") or outer == "IfThenElse" else None, kind
        yield
        self._kind = outer
        if before is not None:
            self._ended |= {key: value for key, value in importer.values.items() if before.get(key) is not value}

    def _in_scope(self, importer: Importer) -> dict[int, Any]:
        return {key: value for key, value in importer.values.items() if self._ended.get(key) is not value}

    def iteration(self, importer: Importer, loop: Node) -> None:
        """An iteration of scalar code uses one version of each buffer that has several."""
        for name, start in self._starts.items():
            if isinstance(start, ir.Var) and (
                offsets := _offsets_of(importer, self._in_scope(importer), loop.body, name, most=1)
            ):
                first, nbytes = importer.origin.extents[name].start or 0, self._sizes[name][0]
                start.set(first + (offsets[0] - first) // nbytes * nbytes)

    def _place_buffers(self, importer: Importer) -> None:
        for name, buffer in self._buffers.items():
            if any(tir.kind(extent) != "IntImm" for extent in buffer.shape):
                continue
            nbytes = (math.prod(map(int, buffer.shape)) * tir.dtype_of(buffer).bits + 7) // 8
            nbytes += -nbytes % BLOCK_BYTES
            extent = importer.origin.extents.get(name)
            if extent is not None and extent.start is not None and extent.nbytes:
                is_plain = extent.nbytes % nbytes == 0
                self._sizes[name] = nbytes if is_plain else extent.nbytes, is_plain
                has_versions = is_plain and extent.nbytes > nbytes
                self._starts[name] = ir.variable(extent.start, ir.i64) if has_versions else extent.start
            elif extent is None:
                # No pointer leads to it, so only its accesses tell where it is.
                offsets = [
                    each.value
                    for each in _offsets_of(importer, importer.values, self._lowered.body, name)
                    if isinstance(each, ir.Const)
                ]
                if offsets and min(offsets) % BLOCK_BYTES == 0:
                    self._starts[name], self._sizes[name] = min(offsets), (nbytes, True)

    def _variables(self, importer: Importer, location: Location) -> dict[str, Any]:
        values = self._in_scope(importer)
        held = {
            self._names[key][0]: (value, self._names[key][1]) for key, value in values.items() if key in self._names
        }
        variables = {name: _described(*pair) for name, pair in held.items()}
        earlier = [
            name for at, name in self._thread_names.items() if at.file == location.file and at.line < location.line
        ]
        if earlier:
            variables.setdefault(earlier[-1], variables.get("threadIdx"))
        for name, start in self._starts.items():
            buffer, (nbytes, is_plain) = self._buffers[name], self._sizes[name]
            shape = tuple(map(int, buffer.shape)) if is_plain and _memory_of(buffer) is Memory.UB else None
            variables[name] = Shown(_tile, (_memory_of(buffer), tir.dtype_of(buffer), start, nbytes, shape))
        known = {name: value for name, (value, _) in held.items() if isinstance(value, Value | Variables)}
        known |= {name: values[key] for key, name in self._indices.items() if key in values}
        evaluator = _Evaluator(importer, lambda _, variable: known[str(variable.name)])
        for statement, defined, last_line in self._bindings:
            name = str(statement.var.name)
            if name not in variables and defined.file == location.file and defined.line < location.line <= last_line:
                # A variable may have changed since the binding read it.
                if (
                    not tir.find(statement.value, "BufferLoad")
                    and (value := evaluator.value_of(statement.value)) is not None
                ):
                    variables[name] = known[name] = value
        return {name: value for name, value in variables.items() if value is not None}


def _memory_of(buffer: Node) -> Memory | None:
    return tir.memory_of(tir.scope_of(buffer))


def _text_of(statement: Node) -> str:
    location = tir.location_of(statement)
    return sources.line(location.file, location.line).strip() if location else ""


def _is_written(statement: Node) -> bool:
    """The flags and branches that TileLang adds have the lines of their neighbours."""
    kind, text = tir.kind(statement), _text_of(statement)
    if kind == "IfThenElse":
        return text.startswith(("if", "elif"))
    if kind == "Evaluate" and tir.kind(statement.value) == "Call":
        added = re.search("flag|barrier|_buf$", tir.operation(statement.value))
        return not added or added[0].strip("_") in text or "sync" in text
    return kind in _STOPS


def _source_of(written: Node) -> dict[Location, str]:
    """Only the source has a name that is just given to an index, as by `with T.Kernel(...) as core`."""
    start = tir.definition_of(written)
    lines = (at.line for node in statements_in(written.body) if (at := tir.location_of(node)) and at.file == start.file)
    numbers = range(start.line, max(lines, default=0) + 1)
    return {Location(start.file, line): sources.line(start.file, line) for line in numbers}


def _buffers_in(body: Node) -> Iterator[Node]:
    for node in tir.find(body, "SBlock", "AllocBuffer"):
        yield from node.alloc_buffers if tir.kind(node) == "SBlock" else [node.buffer]


def _bindings_in(body: Node) -> Iterator[_Binding]:
    for sequence in (node for node in statements_in(body) if tir.kind(node) == "SeqStmt"):
        for node in parts_of(sequence):
            if tir.kind(node) == "Bind" and (location := tir.location_of(node)):
                places = map(tir.location_of, statements_in(sequence))
                yield _Binding(node, location, max(at.line for at in places if at and at.file == location.file))


def _offsets_of(
    importer: Importer, values: Mapping[int, Any], body: Node, name: str, most: int | None = None
) -> list[Value]:
    """The byte at which each access to a buffer starts, with 0 for the indices that have no value yet."""
    nodes_in_body = tir.find(body, "Call", "BufferLoad", "BufferStore", "Bind")
    bound = {tir.key(node.var): node.value for node in nodes_in_body if tir.kind(node) == "Bind"}
    evaluator, offsets = _Evaluator(importer, partial(_at_start, values, bound)), []
    for node in nodes_in_body:
        if tir.is_call(node, tir.ACCESS_PTR) and importer.extent_behind(node).name == name:
            index, typed = node.args[2], node.args[0]
        elif tir.kind(node).startswith("Buffer") and str(node.buffer.name) == name:
            index, typed = node.indices[0], node.buffer
        else:
            continue
        if (value := evaluator.value_of(index.base if tir.kind(index) == "Ramp" else index)) is not None:
            offsets.append((value[0] if value.lanes else value).to(ir.i64) * tir.bytes_of(typed))
            if len(offsets) == most:
                break
    return offsets


def _at_start(values: Mapping[int, Any], bound: Mapping[int, Node], evaluator: Importer, variable: Node) -> Any:
    key = tir.key(variable)
    if key in bound:
        return evaluator.expr(bound[key])
    if tir.is_handle(variable):
        return values[key]
    return values[key] if key in values else ir.const(0, tir.dtype_of(variable))


def _described(held: Any, typed: Node) -> Any:
    if isinstance(held, RawPointer) and held.memory is Memory.GM:
        return Shown(lambda core, address: core.pointer(address, None), (held.address,))
    if isinstance(held, RawPointer):
        dtype = tir.shape_of(typed)[0]
        count = (held.extent.nbytes or 0) // dtype.size if held.extent and held.memory is Memory.PRIVATE else 0
        if not 0 < count <= _MOST_PRIVATE or dtype is ir.bool_:
            return None
        loads = (
            nodes.Load(Value(dtype), held.memory, held.at(at * dtype.size).address, extent=held.extent)
            for at in range(count)
        )
        return Shown(lambda core, *elements: core.by_thread(elements), tuple(ir.emit(load).result for load in loads))
    thing = held.ref if isinstance(held, Variables) else held
    if (
        isinstance(thing, Value | ir.Ref)
        and tir.lanes_of(typed) > 1
        and tir.dtype_of(typed) is not tir.shape_of(typed)[0]
    ):
        return Shown(lambda core, codes, dtype: core.numbers(codes, dtype), (thing, tir.dtype_of(typed)))
    return thing


def _tile(core: Any, memory: Memory, dtype: ir.DType, start: int, nbytes: int, shape: tuple[int, ...] | None) -> Any:
    flat = core.array(memory, dtype, start, nbytes)
    return flat[: math.prod(shape)].reshape(shape) if shape and flat.size >= math.prod(shape) else flat
