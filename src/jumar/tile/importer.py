"""Turns TIR into our IR. This is the part that a kernel's scalar code and its vector functions have in common."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.errors import Finding, KernelError, Kind
from jumar.ir import Extent, Location, Memory, Value, nodes
from jumar.ir.usage import may_divide_by_zero
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.builtins.scalar import RESERVE
from jumar.isa.records import Api, NotSimulated, Refusal
from jumar.isa.simt.threads import REQUIRE
from jumar.tile import tir
from jumar.tile.storage import Origin, Slot, Variables, declare_variables
from jumar.tile.tir import Node

Handler = Callable[[Any, Node], Any]
"""`handler(importer, node)` gives the node's value, or None."""


class Importer:
    """By itself it imports a `T.SimdVF`. `operations` has the handlers of calls by name, and of operators by kind.

    `values` holds what each TIR variable stands for: an IR value, a pointer, storage, or a handler's own object.
    """

    region = "T.SimdVF"
    has_threads = False
    """Whether the kernel has a `T.SimtVF`."""

    def __init__(self, origin: Origin, operations: Mapping[str, Handler], outer: Mapping[int, Any]) -> None:
        self.origin = origin
        self.operations = operations
        self.values = dict(outer)
        self._loops = 0

    def call(self, record: Api, /, *args: Any, **named: Any) -> Any:
        return record(*args, **named)

    def read(self, pointer: RawPointer, node: Node) -> Value:
        """The value of a load from one of the chip's memories."""
        dtype, lanes = tir.shape_of(node)
        held = ir.u8 if dtype is ir.bool_ else dtype
        result = Value(held[lanes] if lanes > 1 else held)
        return ir.emit(nodes.Load(result, pointer.memory, pointer.address, extent=pointer.extent)).result.to(dtype)

    def write(self, pointer: RawPointer, value: Value) -> None:
        ir.emit(nodes.Store(pointer.memory, pointer.address, value, extent=pointer.extent))

    def require(self, condition: Value, kind: Kind, message: str, *values: Value | int) -> None:
        if not (isinstance(condition, ir.Const) and condition.value is True):
            self.call(REQUIRE, condition, kind, message, values)

    def statement(self, node: Node) -> None:
        with self.inside(node), self.origin.marks.around(self, node) if self.origin.marks else nullcontext():
            self._dispatch(_STATEMENTS, node)

    @contextmanager
    def inside(self, statement: Node) -> Iterator[None]:
        """What is built or refused within belongs to this statement's line."""
        location = tir.location_of(statement) or ir.current_location()
        with refused_at(self.origin.name, location), ir.at(location):
            yield

    def expr(self, node: Node) -> Any:
        """An IR value. A pointer gives a `RawPointer`, or a `Slot` if it points to a variable."""
        name = tir.kind(node)
        if name in self.operations:
            return self.operations[name](self, node)
        return self._dispatch(_EXPRESSIONS, node)

    def integer(self, node: Node) -> Value:
        return self.expr(node).to(ir.i64)

    def args(self, call: Node) -> list[Any]:
        """The call's arguments: strings as they are, integers as int64, and the rest as `expr` gives them."""
        values = [self.expr(arg) for arg in call.args]
        return [v.to(ir.i64) if isinstance(v, Value) and not v.lanes and not v.dtype.is_float else v for v in values]

    def _dispatch(self, table: Mapping[str, str], node: Node) -> Any:
        if tir.kind(node) not in table:
            raise NotSimulated(f"TileLang's {tir.kind(node)} node is not simulated")
        return getattr(self, table[tir.kind(node)])(node)

    def sequence(self, node: Node) -> None:
        for statement in node.seq:
            self.statement(statement)

    def evaluate(self, node: Node) -> None:
        self.expr(node.value)

    def bind(self, node: Node) -> None:
        self.values[tir.key(node.var)] = self.expr(node.value)

    def declare(self, node: Node) -> None:
        """A view needs nothing: each access names its data."""

    def enclosed(self, node: Node) -> None:
        self.statement(node.body)

    def attribute(self, node: Node) -> None:
        self.statement(node.body)

    def assertion(self, node: Node) -> None:
        message = " ".join(str(part.value) for part in node.message_parts)
        self.require(self.expr(node.condition), "invalid-argument", literal(f"assertion failed: {message}"))

    def branch(self, node: Node) -> None:
        with ir.if_(self.expr(node.condition)):
            self.statement(node.then_case)
        if node.else_case is not None:
            with ir.else_():
                self.statement(node.else_case)

    def for_loop(self, node: Node) -> None:
        start = self.expr(node.min)
        step = 1 if node.step is None else self.expr(node.step)
        with ir.loop(start, start + self.expr(node.extent), step, tir.dtype_of(node.loop_var)) as index:
            self.values[tir.key(node.loop_var)] = index
            self.iteration(node)

    def while_loop(self, node: Node) -> None:
        with ir.while_(lambda: self.expr(node.condition)):
            self.iteration(node)

    def iteration(self, loop: Node) -> None:
        self._loops += 1
        self.statement(loop.body)
        self._loops -= 1

    def leave_loop(self) -> None:
        self._require_loop()
        ir.break_()

    def next_iteration(self) -> None:
        self._require_loop()
        ir.continue_()

    def _require_loop(self) -> None:
        if not self._loops:
            raise Refusal(f"this break or continue has no loop around it in {self.region}")

    def allocate(self, node: Node) -> None:
        buffer, scope = node.buffer, tir.scope_of(node.buffer)
        memory = tir.memory_of(scope)
        if memory not in (None, Memory.GM):
            # The generated code puts every allocation at 0; TileLang has merged those that share a memory.
            nbytes = self.integer(buffer.shape[0]) * tir.bytes_of(buffer)
            self.call(RESERVE, memory, nbytes, self.has_threads)
            self.values[tir.key(buffer.data)] = RawPointer(memory, ir.u8, ir.const(0, ir.i64))
        elif scope.startswith("local"):
            self.allocate_local(buffer, node.annotations.get("tl.local_var_init"))
        else:
            raise NotSimulated(f"{buffer.name} has the scope {scope!r}, which is not simulated in {self.region}")

    def allocate_local(self, buffer: Node, initial: Node | None) -> None:
        variables = declare_variables(tir.type_of(buffer), local_length(buffer), str(buffer.name))
        self.values[tir.key(buffer.data)] = variables
        if initial is not None:
            variables.ref.set(self.expr(initial) if hasattr(initial, "dtype") else initial)

    def store(self, node: Node) -> None:
        value, target = self.expr(node.value), self.element(node)
        if isinstance(value, RawPointer):
            value = value.address
        if isinstance(target, RawPointer):
            self.write(target, value.to(ir.u8) if value.dtype is ir.bool_ else value)
        elif len(target) == 1:
            target[0].set(value)
        else:
            for lane, slot in enumerate(target):
                slot.set(value[lane])

    def load(self, node: Node) -> Any:
        source = self.element(node)
        if isinstance(source, RawPointer):
            return self.read(source, node)
        if tir.is_handle(node):
            return RawPointer(Memory.UB, ir.u8, source[0].get().to(ir.i64))
        if len(source) == 1:
            return source[0].get(tir.type_of(node))
        return vector_of([slot.get(tir.type_of(node.buffer)) for slot in source])

    def element(self, access: Node) -> RawPointer | list[Slot]:
        """What a load or a store reaches. With several lanes, a `RawPointer` is that of the first."""
        buffer, index = access.buffer, access.indices[0]
        storage = self.storage(buffer.data)
        if isinstance(storage, Variables):
            indices = self.integer(index)
            each = [indices[lane] for lane in range(indices.lanes)] or [indices]
            return [self._slot(storage, buffer, one, str(buffer.name)) for one in each]
        if tir.kind(index) == "Ramp" and getattr(index.stride, "value", None) == 1:
            index = index.base
        elif tir.lanes_of(index) > 1:
            return self.scattered(storage, buffer, self.integer(index))
        return self.pointer_into(storage, buffer, self.integer(index), self.extent_of(buffer))

    def scattered(self, base: RawPointer, buffer: Node, indices: Value) -> RawPointer:
        """A pointer for each lane."""
        raise NotSimulated(f"a strided vector access of {buffer.name} is not simulated in {self.region}")

    def _slot(self, variables: Variables, typed: Node, index: Value, name: str) -> Slot:
        if tir.type_of(typed).bits != variables.element.bits:
            raise NotSimulated(f"{name} holds {variables.element}; viewing it as {typed.dtype} is not simulated")
        message = literal(name) + " has {} elements, but the index is {}"
        self.require(index.to(ir.u64) < variables.length, "out-of-bounds", message, variables.length, index)
        return variables.slot(index)

    def storage(self, data: Node) -> Any:
        try:
            return self.values[tir.key(data)]
        except KeyError:
            raise NotSimulated(f"{data.name} is used in {self.region}, but is not defined there") from None

    def extent_of(self, buffer: Node) -> Extent:
        name = str(buffer.name if tir.scope_of(buffer) != "global" else buffer.data.name)
        return self.origin.extents.get(name) or Extent(name)

    def extent_behind(self, pointer: Node) -> Extent:
        typed, data = pointer.args[:2]
        return self.origin.extents.get(tir.key(typed)) or Extent(str(getattr(data, "name", "a pointer")))

    def pointer_into(self, base: RawPointer, typed: Node, index: Value, extent: Extent) -> RawPointer:
        if base.memory is Memory.GM:
            extent = Extent(extent.name)
        elif base.extent and (base.memory is Memory.PRIVATE or extent.start is None or extent.nbytes is None):
            extent = replace(base.extent, name=extent.name) if base.memory is not Memory.PRIVATE else base.extent
        return RawPointer(base.memory, tir.dtype_of(typed), base.address + index * tir.bytes_of(typed), extent)

    def access_pointer(self, call: Node) -> Any:
        typed, data, offset = call.args[:3]
        storage = self.expr(data)
        if isinstance(storage, Variables):
            return self._slot(storage, typed, self.integer(offset), str(data.name))
        return self.pointer_into(storage, typed, self.integer(offset), self.extent_behind(call))

    def address_of(self, call: Node) -> Any:
        target = self.element(call.args[0])
        return target if isinstance(target, RawPointer) else target[0]

    def pointer_to(self, address: Value) -> Any:
        return RawPointer(Memory.GM, ir.u8, address.view(ir.Pointer(ir.u8)).to(ir.i64))

    def text(self, node: Node) -> str:
        return str(node.value)

    def let(self, node: Node) -> Any:
        self.bind(node)
        return self.expr(node.body)

    def operation(self, call: Node) -> Any:
        name = tir.operation(call)
        if name in self.operations:
            return self.operations[name](self, call)
        if "extern" in str(call.op.name):
            raise NotSimulated(f"the C++ function {name} cannot be simulated", "write it with TileLang's operations")
        raise NotSimulated(f"the operation {name} is not simulated in {self.region}")

    def broadcast(self, node: Node) -> Value:
        return ir.splat(self.expr(node.value), tir.lanes_of(node))

    def ramp(self, node: Node) -> Value:
        return self.expr(node.base) + self.expr(node.stride) * ir.iota(tir.dtype_of(node), tir.lanes_of(node))

    def shuffle(self, node: Node) -> Value:
        vectors, picked = [self.expr(vector) for vector in node.vectors], [int(index) for index in node.indices]
        if len(picked) > 1 and len(vectors) == 1 and vectors[0].lanes:
            return ir.shuffle(vectors[0], picked)
        lanes = [(vector, lane) for vector in vectors for lane in range(vector.lanes or 1)]
        return vector_of([vector[lane] if vector.lanes else vector for vector, lane in map(lanes.__getitem__, picked)])


def vector_of(lanes: list[Value]) -> Value:
    vector = ir.splat(lanes[0], len(lanes)) if len(lanes) > 1 else lanes[0]
    for position, lane in enumerate(lanes[1:], 1):
        vector = ir.insert(vector, position, lane)
    return vector


def choose(condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    """C's `?:`, which runs only the side that it takes."""
    if condition.lanes:
        return ir.select(condition, then(), otherwise())
    return ir.select(condition, _only_if(lambda: condition, then), _only_if(lambda: ~condition, otherwise))


def _only_if(taken: Callable[[], Value], side: Callable[[], Value]) -> Value:
    with ir.into([]) as block:
        value = side()
    if all(map(is_harmless, block)):
        ir.current_block().extend(block)
        return value
    result = ir.declare(value.type)
    with ir.if_(taken()):
        ir.current_block().extend(block)
        result.set(value)
    return result.get()


def is_harmless(node: ir.Node) -> bool:
    if isinstance(node, nodes.Call):
        return bool(node.api.pure)
    return isinstance(node, nodes.Compute | nodes.Read) and not may_divide_by_zero(node)


@contextmanager
def refused_at(kernel: str, location: Location) -> Iterator[None]:
    """A `Refusal` from within becomes a `KernelError` at this line."""
    try:
        yield
    except Refusal as refusal:
        where = kernel, location.file, location.line
        raise KernelError(Finding("invalid-argument", "error", refusal.message, refusal.hint, *where)) from None


def literal(text: str) -> str:
    """The user's text, as part of a message's template."""
    return text.replace("{", "{{").replace("}", "}}")


def local_length(buffer: Node) -> int:
    if any(tir.kind(extent) != "IntImm" for extent in buffer.shape):
        raise NotSimulated(f"the local buffer {buffer.name} needs a constant size")
    return math.prod(map(int, buffer.shape))


_STATEMENTS = {
    "SeqStmt": "sequence",
    "Evaluate": "evaluate",
    "Bind": "bind",
    "DeclBuffer": "declare",
    "AllocBuffer": "allocate",
    "AttrStmt": "attribute",
    "SBlock": "enclosed",
    "AssertStmt": "assertion",
    "IfThenElse": "branch",
    "For": "for_loop",
    "While": "while_loop",
    "BufferStore": "store",
}
_EXPRESSIONS = {
    "Var": "storage",
    "SizeVar": "storage",
    "StringImm": "text",
    "BufferLoad": "load",
    "Call": "operation",
    "Let": "let",
    "Broadcast": "broadcast",
    "Ramp": "ramp",
    "Shuffle": "shuffle",
}
