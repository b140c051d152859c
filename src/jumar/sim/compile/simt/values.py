"""What each of a thread's values becomes in a warp: a scalar, a vector, and for an address an `Affine`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from jumar import ir
from jumar.ir import Value, nodes, ops
from jumar.isa.simt.lanes import MAX_THREADS, WARP, filled, repeated
from jumar.sim.compile.simt import affine
from jumar.sim.compile.simt.affine import Affine, constant
from jumar.sim.compile.simt.storage import shape_of

_FARTHEST_LOOP = 1 << 48
_LONGEST_CHAIN = 48
"""Of index operations that wait to be computed. It bounds the recursion."""


def limit_of(loop: nodes.For) -> float:
    """What its index stays below, if it is known not to be negative."""
    if not all(isinstance(bound, ir.Const) and bound.value >= 0 for bound in (loop.start, loop.step)):
        return math.inf
    return loop.stop.value if isinstance(loop.stop, ir.Const) else min(loop.index.dtype.max, _FARTHEST_LOOP)


@dataclass(frozen=True)
class Warp:
    """The running warp's `number`, and its block's threads along each axis and in all."""

    number: Value
    counts: tuple[Value, ...]
    threads: Value
    limits: dict[Value, float]
    """The `Affine.limit` of the block's loop indices."""

    @property
    def thread(self) -> Affine:
        lanes = np.arange(WARP)[:, None]
        if isinstance(self.number, ir.Const):
            return affine.constants(lanes)
        return Affine(self.number * WARP, lanes, WARP, MAX_THREADS)

    def index_along(self, axis: int) -> Affine | Value:
        if _is_one(self.counts[axis]):
            return affine.constants(np.array([[0]]))
        index: Affine | Value = self.thread
        for count in self.counts[:axis]:
            index = index if _is_one(count) else _divided("div", index, count)
        return index if all(map(_is_one, self.counts[axis + 1 :])) else _divided("rem", index, self.counts[axis])


def _is_one(count: Value) -> bool:
    return isinstance(count, ir.Const) and count.value == 1


def _divided(op: str, index: Affine | Value, count: Value) -> Affine | Value:
    if isinstance(index, Affine):
        divisor = Affine.of(count)
        if divisor and (result := affine.apply(op, ir.i64, index, divisor)):
            return result
        index = index.value(ir.i32)
    return ir.binary(op, index, count.to(ir.i32))


def _is_index(value: Value) -> bool:
    dtype, _ = shape_of(value.type)
    return dtype.is_integer and dtype.bits >= 32


class WarpValues:
    """Index arithmetic waits until it is needed, since most of it only ever serves as an `Affine`."""

    def __init__(self, limits: dict[Value, float]) -> None:
        self._limits = limits
        self._values: dict[Value, Value] = {}
        self._affines: dict[Value, Affine | None] = {}
        self._waiting: dict[Value, tuple[nodes.Compute, int]] = {}
        """With the length of the longest chain of such operations that ends in it."""

    @contextmanager
    def nested(self) -> Iterator[None]:
        """What is computed inside a block is forgotten at its end."""
        values, affines = len(self._values), len(self._affines)
        yield
        while len(self._values) > values:
            self._values.popitem()
        while len(self._affines) > affines:
            self._affines.popitem()

    def bind(self, original: Value, value: Value, form: Affine | None = None) -> None:
        self._values[original] = value
        if form is not None:
            self._affines[original] = form

    def compute(self, node: nodes.Compute) -> None:
        if node.op in affine.OPERATIONS and all(map(_is_index, (node.result, *node.args))):
            chain = 1 + max(self._waiting[arg][1] if arg in self._waiting else 0 for arg in node.args)
            if chain <= _LONGEST_CHAIN:
                self._waiting[node.result] = node, chain
                return
        self._values[node.result] = self._widened(node)

    def __getitem__(self, original: Value) -> Value:
        if original not in self._values:
            if original not in self._waiting:
                return _from_outside(original)
            value = self._widened(self._waiting[original][0])
            self._values[original] = value
        return self._values[original]

    def affine(self, original: Value) -> Affine | None:
        if original not in self._affines:
            form = self._affine_result(self._waiting[original][0]) if original in self._waiting else None
            if form is None and isinstance(original, ir.Const):
                form = Affine.of(original)
            elif form is None and _is_index(original) and not self[original].lanes:
                form = Affine.of(self[original], self._limits.get(original, math.inf))
            self._affines[original] = form
        return self._affines[original]

    def has_shared_base(self, address: Value) -> bool:
        """Whether an address is one pointer for the whole warp plus offsets, and so stays in one allocation."""
        while address in self._waiting and self._waiting[address][0].op in (
            "add",
            "offset",
            "convert",
            "copy",
            "splat",
        ):
            address = self._waiting[address][0].args[0]
        value = self[address]
        return not (value.lanes or isinstance(value, ir.Const))

    def _affine_result(self, node: nodes.Compute) -> Affine | None:
        first = self.affine(node.args[0])
        if first is None:
            return None
        dtype, source = shape_of(node.result.type)[0], shape_of(node.args[0].type)[0]
        if len(node.args) == 1:
            # A widened signed value may be taken not to have overflowed.
            is_kept = source is dtype or (source is ir.i32 and dtype.bits == 64)
            return first if is_kept else first.wrapped(source if dtype.bits == 64 else dtype)
        second = self.affine(node.args[1])
        if node.op == "offset":
            second = second and second.wrapped(node.args[1].dtype).times(node.result.dtype.size)
            return second and first.plus(second)
        return second and affine.apply(node.op, dtype, first, second)

    def _widened(self, node: nodes.Compute) -> Value:
        op, args = node.op, [self[arg] for arg in node.args]
        (dtype, width), source_width = shape_of(node.result.type), node.args[0].lanes or 1
        if op in ops.ARITHMETIC or op in ops.BITWISE or op in ops.COMPARISONS:
            return ir.binary(op, *args)
        if op in ops.UNARY:
            return ir.unary(op, args[0])
        match op:
            case "convert" | "copy":
                return args[0].to(dtype)
            case "fma":
                return ir.fma(*args)
            case "offset":
                return args[0] + (args[1].to(ir.i64) * node.result.dtype.size).to(ir.u64)
            case "splat":
                return repeated(args[0], WARP * width)
            case "select":
                return ir.select(repeated(args[0], max(arg.lanes for arg in args)), *args[1:])
            case "bitcast":
                if not args[0].lanes and args[0].dtype.bits == dtype.bits:
                    return args[0].view(dtype)
                return filled(args[0], source_width).view(dtype[WARP * width])
            case "insert":
                vector, scalar, lane = args
                chosen = constant(np.tile(np.arange(width), WARP), ir.i32) == repeated(lane, WARP * width)
                return ir.select(chosen, repeated(scalar, WARP * width), vector)
            case "shuffle":
                return _shuffled(args, source_width, node.detail)
        lanes = [args[0][lane::source_width] if args[0].lanes else args[0] for lane in _wanted(node, source_width)]
        if op == "reduce":
            return reduce(lambda a, b: ir.binary(node.detail, a, b), lanes)
        return reduce(lambda rest, lane: ir.select(args[1] == lane, lanes[lane], rest), range(1, len(lanes)), lanes[0])


def _wanted(node: nodes.Compute, width: int) -> Any:
    """The lanes that an extraction or a reduction may need."""
    lane = node.args[-1]
    return [lane.value % width] if node.op == "extract" and isinstance(lane, ir.Const) else range(width)


def _shuffled(vectors: list[Value], width: int, picked: tuple[int, ...]) -> Value:
    first, *second = (filled(vector, width) for vector in vectors)
    lanes = ((lane // width * WARP + thread) * width + lane % width for thread in range(WARP) for lane in picked)
    return ir.shuffle(first, lanes, *second)


def _from_outside(value: Value) -> Value:
    """A constant, or a value of the whole block."""
    if isinstance(value.type, ir.Pointer):
        return value.to(ir.u64)
    if not value.lanes:
        return value
    if not isinstance(value, ir.Const):
        return ir.shuffle(value, list(range(value.lanes)) * WARP)
    return (
        ir.const(value.value * WARP, value.dtype)
        if isinstance(value.value, tuple)
        else ir.Const(value.dtype, value.value)
    )
