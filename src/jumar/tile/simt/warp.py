"""Imports code that has no barrier, for one warp. Where its threads part ways, both ways run under a mask."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from jumar import ir
from jumar.errors import Kind
from jumar.ir import Memory, Value, ValueType
from jumar.isa.footprint import Place
from jumar.isa.records import NotSimulated
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Importer, is_pure, literal, local_length
from jumar.tile.simt import random
from jumar.tile.simt.lanes import (
    WARP,
    Affine,
    Index,
    Mask,
    any_of,
    both,
    combine,
    constant,
    filled,
    interleaved,
    repeated,
    value_of,
)
from jumar.tile.simt.memory import Scratch, Spread, ThreadArray
from jumar.tile.storage import Extent
from jumar.tile.tir import Node
from jumar.tile.vector_function import VectorImporter

LOOP_EXITS = ("tl.loop_break", "tirx.break_loop", "tirx.continue_loop")
_AFFINE_OPERATORS = ("Add", "Sub", "Mul", "FloorDiv", "FloorMod")
_FLOAT_LANES_PER_CYCLE = 64


class MaskCell(Protocol):
    def get(self) -> Value: ...
    def set(self, source: Any) -> None: ...


@dataclass(frozen=True)
class Loop:
    """The threads that have not left a loop, and those of them that have not left this iteration."""

    alive: MaskCell
    running: MaskCell


class WarpImporter(VectorImporter):
    region = "T.SimtVF"
    has_threads = True

    scratch: Scratch
    chunks: dict[int, int]
    """By a local buffer's data, the bytes that every access to it is a multiple of."""
    warp: Value
    mask: Mask = None
    generator: random.Generator | None = None
    affine: dict[int, Index]
    """What is known of integer variables, for use in addresses."""
    loop: Loop | None = None
    _exits = 0
    """Counts each `break` and `continue` so far. What follows one runs only in the threads that did not take it."""

    @contextmanager
    def under(self, mask: Value) -> Iterator[None]:
        """Run with only these threads, if there are any."""
        outer, self.mask = self.mask, mask
        with ir.if_(any_of(mask)):
            yield
        self.mask = outer

    def require(self, condition: Value, kind: Kind, message: str, *values: Value | int) -> None:
        if not condition.lanes:
            super().require(condition, kind, message, *values)
            return
        fails = ~condition if self.mask is None else ~condition & repeated(self.mask, condition.lanes)
        with ir.if_(any_of(fails), unlikely=True), ir.loop(fails.lanes) as lane:
            own = (value[lane] if isinstance(value, Value) and value.lanes else value for value in values)
            super().require(~fails[lane], kind, message, *own)

    def call_per_thread(self, function: Callable[..., Any], *args: Any, result: ValueType | None = None) -> Any:
        def own(arg: Any, thread: Value) -> Any:
            if isinstance(arg, Spread):
                return arg.place.at(arg.vector()[thread * (arg.lanes // WARP)])
            return arg[thread] if isinstance(arg, Value) and arg.lanes else arg

        results = ir.declare(result[WARP]) if isinstance(result, ir.DType) else None
        with ir.loop(WARP) as thread, ir.if_(True if self.mask is None else self.mask[thread]):
            value = self.call(function, *(own(arg, thread) for arg in args))
            if results is not None:
                results.set(ir.insert(results.get(), thread, value))
        return None if results is None else results.get()

    def expr(self, node: Node) -> Any:
        value = super().expr(node)
        computes = self.m.is_timing and tir.kind(node) not in ("Var", "BufferLoad", "FloatImm", "Broadcast")
        if computes and isinstance(value, Value) and value.dtype.is_float:
            self.m.spend(WARP * tir.lanes_of(node) / _FLOAT_LANES_PER_CYCLE)
        return value

    def sequence(self, node: Node) -> None:
        with ExitStack() as narrowed:
            for statement in node.seq:
                exits = self._exits
                self.statement(statement)
                if self.loop and self._exits != exits:
                    narrowed.enter_context(self.under(both(self.mask, self.loop.running.get())))

    def bind(self, node: Node) -> None:
        super().bind(node)
        self.affine.pop(tir.key(node.var), None)
        if str(node.var.dtype) in ("int32", "int64") and not tir.find(node.value, "BufferLoad", "Call"):
            self.affine[tir.key(node.var)] = self.index(node.value)

    def branch(self, node: Node) -> None:
        condition = self.expr(node.condition)
        for side, taken in ((node.then_case, condition), (node.else_case, ~condition)):
            if side is not None:
                with self.under(both(self.mask, taken)) if taken.lanes else ir.if_(taken):
                    self.statement(side)

    def choose(self, condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        if condition.lanes != WARP:
            return super().choose(condition, then, otherwise)
        yes, no = (self._under_own_mask(taken, side) for taken, side in ((condition, then), (~condition, otherwise)))
        return ir.select(repeated(condition, max(WARP, yes.lanes, no.lanes)), yes, no)

    def _under_own_mask(self, taken: Value, side: Callable[[], Value]) -> Value:
        outer, self.mask = self.mask, both(self.mask, taken)
        with ir.into([]) as block:
            value = side()
        mask, self.mask = self.mask, outer
        if is_pure(block):
            ir.current_block().extend(block)
            return value
        result = ir.declare(value.type)
        with ir.if_(any_of(mask)):
            ir.current_block().extend(block)
            result.set(value)
        return result.get()

    def for_loop(self, node: Node) -> None:
        start, step = self.expr(node.min), ir.as_value(1) if node.step is None else self.expr(node.step)
        stop = start + self.expr(node.extent)
        if not (stop.lanes or step.lanes or tir.calls_in(node.body, *LOOP_EXITS)):
            with ir.loop(start, stop, step, start.dtype) as index:
                self.values[tir.key(node.loop_var)] = index
                self.iteration(node)
            return
        counter = ir.variable(filled(start) if step.lanes else start)

        def goes_on() -> Value:
            self.values[tir.key(node.loop_var)] = index = counter.get()
            counter.set(index + step)
            return index < stop

        self._masked_loop(node, goes_on)

    def while_loop(self, node: Node) -> None:
        self._masked_loop(node, lambda: self.expr(node.condition))

    def _masked_loop(self, node: Node, goes_on: Callable[[], Value]) -> None:
        outer = self.loop, self.mask, self._exits
        everyone = both(self.mask, ir.as_value(True))
        self.loop = loop = Loop(ir.variable(everyone), ir.variable(everyone))
        with ir.while_(lambda: any_of(loop.alive.get())):
            self.mask = loop.alive.get()
            staying = self.mask & goes_on()
            loop.alive.set(staying)
            loop.running.set(staying)
            with self.under(staying):
                self.iteration(node)
        self.loop, self.mask, self._exits = outer

    def leave_loop(self) -> None:
        self._drop_threads(self._innermost_loop().alive)
        self.next_iteration()

    def next_iteration(self) -> None:
        self._drop_threads(self._innermost_loop().running)
        self._exits += 1

    def _innermost_loop(self) -> Loop:
        if self.loop is None:
            raise self.no_loop()
        return self.loop

    def _drop_threads(self, cell: MaskCell) -> None:
        cell.set(cell.get() & ~both(self.mask, ir.as_value(True)))

    def allocate_local(self, buffer: Node, initial: Node | None) -> None:
        self.reserve(buffer, lasting=False)
        self.initialise(buffer, initial)

    def reserve(self, buffer: Node, lasting: bool) -> None:
        if tir.is_handle(buffer):
            raise NotSimulated(f"the pointer variable {buffer.name} is not simulated in {self.region}")
        size = tir.bytes_of(buffer)
        chunk = self.chunks.get(tir.key(buffer.data), size)
        self.values[tir.key(buffer.data)] = self.scratch.array(local_length(buffer) * size, chunk, lasting)

    def initialise(self, buffer: Node, initial: Node | None) -> None:
        if tir.scope_of(buffer) == "local.var":
            dtype, width = tir.shape_of(buffer)
            value = self.expr(initial) if hasattr(initial, "dtype") else ir.const(initial or 0, dtype)
            self.storage(buffer.data).store(self.warp, value.to(dtype), self.mask, width)

    def index(self, node: Node) -> Index:
        """An integer expression, kept affine for as long as it is."""
        name, width = tir.kind(node), tir.lanes_of(node)
        if name == "Var" and tir.key(node) in self.affine:
            return self.affine[tir.key(node)]
        if name == "Ramp" and tir.kind(node.stride) == "IntImm":
            steps, base = np.arange(width)[None, :] * int(node.stride), self.index(node.base)
            if isinstance(base, Affine):
                return Affine(base.base, base.offsets + steps, base.multiple)
            return repeated(base, WARP * width) + constant(np.tile(steps, WARP), ir.i64)
        if name == "Broadcast":
            inner = self.index(node.value)
            return inner if isinstance(inner, Affine) else repeated(inner, WARP * width)
        if name == "Cast" and _is_index(node) and _is_index(node.value):
            return self.index(node.value)
        if name in _AFFINE_OPERATORS and _is_index(node):
            a, b = self.index(node.a), self.index(node.b)
            if affine := combine(name, a, b):
                return affine
            operands = (value_of(operand, width).to(tir.dtype_of(node)) for operand in (a, b))
            value = arithmetic.apply(self, name, *operands)
        else:
            value = self.expr(node)
        return value.to(ir.i64) if value.lanes else Affine.of(value)

    def place_in(self, base: Place, typed: Node, index: Value, extent: Extent) -> Place:
        """A thread's access names its buffer itself."""
        self.m.locate(ir.current_location())
        return Importer.place_in(self, base, typed, index, extent)

    def _spread(self, base: Place | Spread, typed: Node, index: Node, extent: Extent) -> Spread:
        place = self.place_in(base.place if isinstance(base, Spread) else base, typed, ir.const(0, ir.i64), extent)
        dtype, each = tir.shape_of(typed)
        start = base if isinstance(base, Spread) else place
        lane = ir.u8 if dtype is ir.bool_ else dtype
        return Spread.at(start, self.index(index), tir.lanes_of(index), lane, each, extent.name)

    def _offset_in(self, array: ThreadArray, access: Node) -> Value:
        """The bytes from the start of a thread's array: of the first lane, or of each if they are not in a row."""
        node, size = access.indices[0], tir.bytes_of(access.buffer)
        index, lanes = self.index(node), tir.lanes_of(node)
        if isinstance(index, Affine) and (index.offsets - index.offsets.flat[0] == np.arange(lanes)).all():
            element, room = index.base + int(index.offsets.flat[0]), array.nbytes // size - lanes
        else:
            element, room = filled(value_of(index, lanes), lanes), array.nbytes // size - 1
        message = literal(str(access.buffer.name)) + " has {} elements in each thread, but the index is {}"
        self.require((element >= 0) & (element <= room), "out-of-bounds", message, array.nbytes // size, element)
        if not element.lanes:
            return element * size
        dtype, each = tir.shape_of(access.buffer)
        within = constant(np.tile(np.arange(each) * dtype.size, element.lanes), ir.i64)
        return repeated(ir.clamp(element, 0, room), element.lanes * each) * size + within

    def load(self, node: Node) -> Any:
        storage, (dtype, width) = self.storage(node.buffer.data), tir.shape_of(node)
        if isinstance(storage, ThreadArray):
            return storage.load(self.warp, dtype, width, self._offset_in(storage, node))
        if not isinstance(storage, Place | Spread):
            return super().load(node)
        value = self._spread(storage, node.buffer, node.indices[0], self.extent_of(node.buffer)).load(self.m, self.mask)
        return value != 0 if dtype is ir.bool_ else value

    def store(self, node: Node) -> None:
        storage, value = self.storage(node.buffer.data), self.expr(node.value)
        if isinstance(storage, ThreadArray):
            storage.store(self.warp, value, self.mask, tir.shape_of(node.value)[1], self._offset_in(storage, node))
            return
        target = self._spread(storage, node.buffer, node.indices[0], self.extent_of(node.buffer))
        target.store(self.m, value.to(target.place.dtype), self.mask, self.warp)

    def access_pointer(self, call: Node) -> Spread:
        typed, data, offset = call.args[:3]
        return self._pointer(data, typed, offset, self.extent_behind(call))

    def address_of(self, call: Node) -> Spread:
        buffer = call.args[0].buffer
        return self._pointer(buffer.data, buffer, call.args[0].indices[0], self.extent_of(buffer))

    def _pointer(self, data: Node, typed: Node, index: Node, extent: Extent) -> Spread:
        storage = self.storage(data)
        if not isinstance(storage, Place | Spread):
            raise NotSimulated(f"the address of the local buffer {extent.name} is not simulated in {self.region}")
        return self._spread(storage, typed, index, extent)

    def pointer_to(self, address: Value) -> Any:
        if not address.lanes:
            return super().pointer_to(address)
        return Spread(Place(Memory.GM, ir.u8, ir.const(0, ir.i64)), address, anywhere=True)

    def broadcast(self, node: Node) -> Value:
        if tir.calls_in(node.value, *random.DRAWS):
            return random.draw_lanes(self, node.value, tir.lanes_of(node))
        return repeated(self.expr(node.value), WARP * tir.lanes_of(node))

    def ramp(self, node: Node) -> Value:
        lanes = WARP * tir.lanes_of(node)
        steps = constant(np.arange(lanes) % tir.lanes_of(node), tir.dtype_of(node))
        return repeated(self.expr(node.base), lanes) + repeated(self.expr(node.stride), lanes) * steps

    def lanes_in(self, value: Value, lanes: int) -> list[Value]:
        return [value[lane::lanes] if value.lanes else value for lane in range(lanes)]

    def vector_of(self, lanes: list[Value]) -> Value:
        return interleaved(lanes)

    def reinterpret(self, value: Value, source: Node, target: Node) -> Value:
        dtype, width = tir.shape_of(target)
        if not value.lanes and value.dtype.bits == dtype.bits:
            return value.view(dtype)
        return filled(value, tir.shape_of(source)[1]).view(dtype[WARP * width])


def _is_index(node: Node) -> bool:
    return tir.dtype_of(node) in (ir.i32, ir.i64)


def chunks_of(body: Node) -> dict[int, int]:
    """For each local buffer, the most bytes that all its accesses cover whole, at a multiple of that."""
    chunks: dict[int, int] = {}
    for access in tir.find(body, "BufferLoad", "BufferStore"):
        if tir.scope_of(access.buffer).startswith("local"):
            index, elements = access.indices[0], 1
            if tir.kind(index) == "Ramp" and getattr(index.stride, "value", None) == 1:
                elements = math.gcd(tir.lanes_of(index), tir.known_multiple(index.base))
            data = tir.key(access.buffer.data)
            chunks[data] = math.gcd(chunks.get(data, 0), elements * tir.bytes_of(access.buffer))
    return chunks
