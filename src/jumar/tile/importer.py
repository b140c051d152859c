"""Turns TIR into our IR. This is the part that a kernel's scalar code and its vector functions have in common."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from jumar import ir
from jumar.errors import Finding, KernelError, Kind
from jumar.ir import Location, Memory, Value, ValueType
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.records import NotSimulated, Refusal
from jumar.tile import arithmetic, tir
from jumar.tile.calls import inlined
from jumar.tile.storage import Extent, Origin, Slot, Variables, declare_variables
from jumar.tile.tir import Node

Handler = Callable[[Any, Node], Any]
"""`handler(importer, call)` gives the call's value, or None."""

_THREAD_CACHE_BYTES = 32 << 10
_PURE_NODES = (ir.nodes.Compute, ir.nodes.Read)


class Importer(ABC):
    """`values` holds what each TIR variable stands for: an IR value, a `Place`, storage, or a handler's own object."""

    region = "a kernel"
    has_threads = False
    """Whether the kernel has a `T.SimtVF`, whose cache takes a part of UB."""

    def __init__(self, origin: Origin, operations: Mapping[str, Handler]) -> None:
        self.origin = origin
        self.operations = operations
        self.values: dict[int, Any] = {}
        self._loops = 0

    @abstractmethod
    def call(self, function: Callable[..., Any], *args: Any, result: ValueType | None = None) -> Any:
        """Run `function(m, *args)` here. An argument is a value, a `Place`, a hashable constant or a tuple of these."""

    def call_per_thread(self, function: Callable[..., Any], *args: Any, result: ValueType | None = None) -> Any:
        """`call`, once for each running thread with its own values."""
        return self.call(function, *args, result=result)

    @abstractmethod
    def read(self, place: Place, node: Node) -> Value:
        """The value of a load from one of the chip's memories."""

    @abstractmethod
    def write(self, place: Place, value: Value, node: Node) -> None: ...

    def require(self, condition: Value, kind: Kind, message: str, *values: Value | int) -> None:
        if not (isinstance(condition, ir.Const) and condition.value is True):
            condition = ir.reduce("and", condition) if condition.lanes else condition
            self.call(_require, condition, kind, message, values)

    def statement(self, node: Node) -> None:
        with self.inside(node):
            self._dispatch(_STATEMENTS, node)

    @contextmanager
    def inside(self, statement: Node) -> Iterator[None]:
        """What is built or refused within belongs to this statement's line."""
        location = tir.location_of(statement) or ir.current_location()
        with refused_at(self.origin.name, location), ir.at(location):
            yield

    def expr(self, node: Node) -> Any:
        """An IR value. A pointer gives a `Place`, or a `Slot` if it points to a variable."""
        name = tir.kind(node)
        if name in arithmetic.OPERATORS:
            return arithmetic.OPERATORS[name](self, node)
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

    def declare(self, node: Node) -> None:  # noqa: B027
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
            raise self.no_loop()

    def no_loop(self) -> Refusal:
        return Refusal(f"this break or continue has no loop around it in {self.region}")

    def allocate(self, node: Node) -> None:
        buffer, scope = node.buffer, tir.scope_of(node.buffer)
        memory = tir.memory_of(scope)
        if memory not in (None, Memory.GM):
            # The generated code puts every allocation at 0; TileLang has merged those that share a memory.
            nbytes = self.integer(buffer.shape[0]) * tir.bytes_of(buffer)
            self.call(_require_room, memory, nbytes, self.has_threads and memory is Memory.UB)
            self.values[tir.key(buffer.data)] = Place(memory, ir.u8, ir.const(0, ir.i64))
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
        if isinstance(value, Place):
            value = value.address
        if isinstance(target, Place):
            self.write(target, value.to(ir.u8) if value.dtype is ir.bool_ else value, node)
        elif len(target) == 1:
            target[0].set(value)
        else:
            for lane, slot in enumerate(target):
                slot.set(value[lane])

    def load(self, node: Node) -> Any:
        source = self.element(node)
        if isinstance(source, Place):
            return self.read(source, node)
        if tir.is_handle(node):
            return Place(Memory.UB, ir.u8, source[0].get())
        if len(source) == 1:
            return source[0].get(tir.type_of(node))
        return self.vector_of([slot.get(tir.type_of(node.buffer)) for slot in source])

    def element(self, access: Node) -> Place | list[Slot]:
        """What a load or a store reaches. With several lanes, a `Place` is that of the first."""
        buffer, index = access.buffer, access.indices[0]
        storage = self.storage(buffer.data)
        if isinstance(storage, Variables):
            indices = self.integer(index)
            each = [indices[lane] for lane in range(indices.lanes)] or [indices]
            return [self._slot(storage, buffer, one, str(buffer.name)) for one in each]
        if tir.lanes_of(index) > 1:
            if tir.kind(index) != "Ramp" or getattr(index.stride, "value", None) != 1:
                raise NotSimulated(f"a strided vector access of {buffer.name} is not simulated in {self.region}")
            index = index.base
        return self.place_in(storage, buffer, self.integer(index), self.extent_of(buffer))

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

    def place_in(self, base: Place, typed: Node, index: Value, extent: Extent) -> Place:
        place = replace(base, dtype=tir.dtype_of(typed), address=base.address + index * tir.bytes_of(typed))
        if extent.start is None or extent.nbytes is None or base.memory is Memory.GM:
            return place
        start, end = (ir.const(bound, ir.i64) for bound in (extent.start, extent.start + extent.nbytes))
        return replace(place, start=start, end=end)

    def access_pointer(self, call: Node) -> Any:
        typed, data, offset = call.args[:3]
        storage = self.expr(data)
        if isinstance(storage, Variables):
            return self._slot(storage, typed, self.integer(offset), str(data.name))
        return self.place_in(storage, typed, self.integer(offset), self.extent_behind(call))

    def address_of(self, call: Node) -> Any:
        target = self.element(call.args[0])
        return target if isinstance(target, Place) else target[0]

    def pointer_to(self, address: Value) -> Any:
        return Place(Memory.GM, ir.u8, address)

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
        lanes = [lane for vector in node.vectors for lane in self.lanes_in(self.expr(vector), tir.lanes_of(vector))]
        return self.vector_of([lanes[int(index)] for index in node.indices])

    def lanes_in(self, value: Value, lanes: int) -> list[Value]:
        return [value[lane] for lane in range(lanes)] if lanes > 1 else [value]

    def vector_of(self, lanes: list[Value]) -> Value:
        vector = ir.splat(lanes[0], len(lanes)) if len(lanes) > 1 else lanes[0]
        for position, lane in enumerate(lanes[1:], 1):
            vector = ir.insert(vector, position, lane)
        return vector

    def reinterpret(self, value: Value, source: Node, target: Node) -> Value:
        return value.view(tir.type_of(target))

    def choose(self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """C's `?:`, which runs only the side that it takes."""
        if condition.lanes:
            return ir.select(condition, then(), otherwise())
        with ir.into([]) as first:
            yes = then()
        with ir.into([]) as second:
            no = otherwise()
        if is_pure(first + second):
            ir.current_block().extend(first + second)
            return ir.select(condition, yes, no)
        result = ir.declare(ir.common_type(yes, no))
        for block, value in ((first, yes), (second, no)):
            with ir.into(block):
                result.set(value)
        ir.emit(ir.nodes.If(condition, first, second))
        return result.get()


@contextmanager
def refused_at(kernel: str, location: Location) -> Iterator[None]:
    """A `Refusal` from within becomes a `KernelError` at this line."""
    try:
        yield
    except Refusal as refusal:
        where = kernel, location.file, location.line
        raise KernelError(Finding("invalid-argument", "error", refusal.message, refusal.hint, *where)) from None


def is_pure(block: ir.Block) -> bool:
    return all(isinstance(node, _PURE_NODES) for node in block)


def literal(text: str) -> str:
    """The user's text, as part of a message's template."""
    return text.replace("{", "{{").replace("}", "}}")


def local_length(buffer: Node) -> int:
    if any(tir.kind(extent) != "IntImm" for extent in buffer.shape):
        raise NotSimulated(f"the local buffer {buffer.name} needs a constant size")
    return math.prod(map(int, buffer.shape))


@inlined
def _require(m: Machine, condition: Value, kind: Kind, message: str, values: tuple[Value, ...]) -> None:
    m.require(condition, kind, message, *values)


@inlined
def _require_room(m: Machine, memory: Memory, nbytes: Value, beside_cache: bool) -> None:
    room = m.chip.memory_bytes[memory.name] - _THREAD_CACHE_BYTES * beside_cache
    message = f"the kernel's buffers take {{}} bytes of {memory.name}, but {m.chip.name} has {room}"
    message += " beside the cache of T.SimtVF" * beside_cache
    m.require(nbytes <= room, "capacity", message, nbytes, hint="use smaller tiles or fewer buffer versions")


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
