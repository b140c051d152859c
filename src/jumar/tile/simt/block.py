"""Imports a `T.SimtVF` for all its threads. The code between two barriers is one loop over the warps."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from jumar import ir
from jumar.ir import Location, Memory, Value
from jumar.isa.records import NotSimulated, Refusal, Trait
from jumar.tile import tir
from jumar.tile.simt import collectives
from jumar.tile.simt.lanes import WARP, Affine, Index, any_of, both, combine, filled, value_of
from jumar.tile.simt.memory import Scratch, ThreadArray
from jumar.tile.simt.warp import LOOP_EXITS, Loop, WarpImporter, chunks_of
from jumar.tile.storage import Variables
from jumar.tile.tir import Node

MAX_THREADS = 2048
_STATEFUL = ("tl.rng_", "tl.atomic_", "tl.ballot", "tl.activemask", "tl.warp_", "tl::")
"""How the names start of the operations that have an effect, or depend on which threads run."""

Step = Callable[[], Any]


@dataclass(frozen=True)
class _Flags:
    """A mask for each warp, which lasts across barriers."""

    importer: BlockImporter
    array: ThreadArray

    def get(self) -> Value:
        return self.array.load(self.importer.warp, ir.bool_)

    def set(self, source: Value) -> None:
        self.array.store(self.importer.warp, source, None)

    def clear(self) -> None:
        ir.fill(Memory.SCRATCH, self.array.start, 0, WARP * self.importer.scratch.warps)


class BlockImporter(WarpImporter):
    """`_waiting` holds the steps since the last barrier, and `_renewals` those that start each loop over warps."""

    traits = Trait.NONE
    threads: int
    thread: Affine
    reduced: dict[int, Callable[[], Value]]
    """By the call, how a warp reads the result of a reduction over several warps."""

    def run(self, body: Node) -> None:
        bindings = [node for node in tir.find(body, "AttrStmt") if node.attr_key == "thread_extent"]
        self._dimensions = [(node.node.var, int(node.value)) for node in sorted(bindings, key=_tag)]
        self.threads = math.prod(extent for _, extent in self._dimensions)
        if not 1 <= self.threads <= MAX_THREADS:
            raise Refusal(f"this T.SimtVF has {self.threads} threads, but must have from 1 to {MAX_THREADS}")
        self.scratch, self.chunks = Scratch(-(-self.threads // WARP)), chunks_of(body)
        self.affine, self.reduced = {}, {}
        self._uniform = set(self.values)
        self._waiting: list[tuple[Location, Step]] = []
        self._renewals: list[Step] = []
        self._new_renewals: list[Step] = []
        self._guards: list[_Flags] = []
        with ir.into([]) as block:
            self._copy_changed_captures(body)
            self._together(body)
            self._barrier()
        # A thread that reads what it never wrote must not see an earlier instruction's bytes, which vary by run.
        ir.fill(Memory.SCRATCH, 0, 0, self.scratch.used)
        ir.current_block().extend(block)

    def _copy_changed_captures(self, body: Node) -> None:
        for data in dict.fromkeys(tir.key(store.buffer.data) for store in tir.find(body, "BufferStore")):
            captured = self.values.get(data)
            if isinstance(captured, Variables):
                value = captured.ref.get()
                self.values[data] = array = self.scratch.array(value.type.size, value.type.size, lasting=True)
                self._later(partial(self._keep, array, value))

    def _keep(self, array: ThreadArray, value: Value, width: int = 1) -> None:
        array.store(self.warp, value, self.mask, width)

    def _later(self, step: Step) -> None:
        self._waiting.append((ir.current_location(), step))

    def _barrier(self) -> None:
        """Run the waiting steps in every warp."""
        steps, self._waiting = self._waiting, []
        if not steps:
            return
        with self._each_warp(), ExitStack() as narrowed:
            for location, step in steps:
                exits = self._exits
                with ir.at(location):
                    step()
                if self.loop and self._exits != exits:
                    narrowed.enter_context(self.under(both(self.mask, self.loop.running.get())))
        self._renewals += self._new_renewals
        self._new_renewals = []

    @contextmanager
    def _each_warp(self) -> Iterator[None]:
        with ExitStack() as stack:
            warps = self.scratch.warps
            self.warp = stack.enter_context(ir.loop(warps)) if warps > 1 else ir.const(0, ir.i64)
            self.thread = Affine(self.warp * WARP, np.arange(WARP)[:, None], WARP if warps > 1 else 0)
            self._number_threads()
            self.m.strand(self.warp + 1)
            mask = self.thread.value() < self.threads if self.threads % WARP else None
            for guard in self._guards:
                mask = both(mask, guard.get())
            if mask is not None:
                stack.enter_context(self.under(mask))
            for renew in self._renewals:
                renew()
            yield

    def _number_threads(self) -> None:
        stride = 1
        for variable, extent in self._dimensions:
            index: Index = Affine.of(ir.as_value(0))
            if extent > 1:
                index = _divided("FloorDiv", self.thread, stride)
                if stride * extent < self.threads:
                    index = _divided("FloorMod", index, extent)
            self.affine[tir.key(variable)] = index
            self.values[tir.key(variable)] = value_of(index).to(tir.dtype_of(variable))
            stride *= extent

    def _together(self, node: Node) -> None:
        """A statement whose variables must last across barriers."""
        with self.inside(node):
            name = tir.kind(node)
            if name == "AllocBuffer":
                self._allocate_for_all(node)
            elif name == "Bind":
                self._bind_for_all(node)
            elif not _has_barrier(node):
                if name != "DeclBuffer":
                    self._later(partial(self.statement, node))
            elif name == "SeqStmt":
                for statement in node.seq:
                    self._together(statement)
            elif name in ("AttrStmt", "SBlock"):
                self._together(node.body)
            elif name == "IfThenElse":
                self._branch_together(node)
            elif name in ("For", "While"):
                self._loop_together(node)
            elif name == "Evaluate" and tir.is_call(node.value, collectives.BARRIER):
                self._barrier()
                self.m.fence()
            else:
                self._reduce_across_warps(node)
                self._later(partial(self.statement, node))

    def _nested(self, body: Node) -> None:
        known = len(self._renewals)
        self._together(body)
        self._barrier()
        del self._renewals[known:]

    def _allocate_for_all(self, node: Node) -> None:
        if not tir.scope_of(node.buffer).startswith("local"):
            self.allocate(node)
            return
        self.reserve(node.buffer, lasting=True)
        if tir.scope_of(node.buffer) == "local.var":
            self._later(partial(self.initialise, node.buffer, node.annotations.get("tl.local_var_init")))

    def _is_uniform(self, node: Node) -> bool:
        variables = {tir.key(variable) for variable in tir.free_variables(node)}
        return variables <= self._uniform and tir.lanes_of(node) == 1 and _is_repeatable(node)

    def _bind_for_all(self, node: Node) -> None:
        self._reduce_across_warps(node)
        if self._is_uniform(node.value) and not self._guards:
            self.bind(node)
            self._uniform.add(tir.key(node.var))
            return
        self._later(partial(self.bind, node))
        if _is_repeatable(node.value):
            self._new_renewals.append(partial(self.bind, node))
        else:
            self._spill(node.var)

    def _spill(self, variable: Node) -> None:
        """Carry what a waiting step binds over the next barrier."""
        (dtype, width), key, is_pointer = tir.shape_of(variable), tir.key(variable), tir.is_handle(variable)
        array = self.scratch.array(dtype.size * width, dtype.size * width, lasting=True)

        def save() -> None:
            value = self.values[key]
            self._keep(array, _global_address(value) if is_pointer else value, width)

        def restore() -> None:
            value = array.load(self.warp, dtype, width)
            self.values[key] = self.pointer_to(value.to(ir.i64)) if is_pointer else value

        self._later(save)
        self._new_renewals.append(restore)

    def _reduce_across_warps(self, statement: Node) -> None:
        for call in tir.calls_in(statement, collectives.ALL_REDUCE):
            reduction = collectives.Reduction.of(call)
            if not reduction.is_within_warp:
                size = tir.bytes_of(call)
                array = self.scratch.array(size, size, lasting=True)
                self._later(partial(reduction.contribute, self, array, call.args[1]))
                self._barrier()
                self.m.fence()
                reduction.combine(array, self.threads)
                self.reduced[tir.key(call)] = partial(reduction.result, self, array)

    def _flags(self) -> _Flags:
        flags = _Flags(self, self.scratch.array(1, 1, lasting=True))
        flags.clear()
        return flags

    def _vote(self, condition: Callable[[], Value], *into: _Flags) -> Value:
        """Note which running threads meet the condition, and say whether any does."""
        someone = ir.variable(False)

        def vote() -> None:
            meets = both(self.mask, condition())
            for flags in into:
                flags.set(meets)
            someone.set(someone.get() | any_of(meets))

        self._later(vote)
        self._barrier()
        return someone.get()

    @contextmanager
    def _guarded(self, flags: _Flags) -> Iterator[None]:
        self._guards.append(flags)
        yield
        self._guards.pop()

    def _branch_together(self, node: Node) -> None:
        self._barrier()
        if self._is_uniform(node.condition):
            with ir.if_(self.expr(node.condition)):
                self._nested(node.then_case)
            if node.else_case is not None:
                with ir.else_():
                    self._nested(node.else_case)
            return
        taken = self._flags()
        with ir.if_(self._vote(partial(self.expr, node.condition), taken)), self._guarded(taken):
            self._nested(node.then_case)
        if node.else_case is not None:
            others = self._flags()
            with ir.if_(self._vote(lambda: ~taken.get(), others)), self._guarded(others):
                self._nested(node.else_case)

    def _loop_together(self, node: Node) -> None:
        self._barrier()
        is_counted = tir.kind(node) == "For"
        if is_counted and node.step is not None and not self._is_uniform(node.step):
            raise NotSimulated("a loop with a barrier needs the same step in every thread")
        step = self.expr(node.step) if is_counted and node.step is not None else 1
        if is_counted and all(map(self._is_uniform, (node.min, node.extent))) and not tir.calls_in(node, *LOOP_EXITS):
            start = self.expr(node.min)
            with ir.loop(start, start + self.expr(node.extent), step, start.dtype) as index:
                self.values[tir.key(node.loop_var)] = index
                self._uniform.add(tir.key(node.loop_var))
                self.m.poll()
                self._nested(node.body)
            return
        known, outer = len(self._renewals), self.loop
        alive, running = self._flags(), self._flags()
        self._vote(lambda: ir.as_value(True), alive)
        distance = ir.variable(0, ir.i64)
        goes_on = self._count(node, distance) if is_counted else partial(self.expr, node.condition)
        with ir.while_():
            self.m.poll()
            running.clear()
            with self._guarded(alive), ir.if_(~self._vote(goes_on, alive, running)):
                ir.break_()
            self.loop = Loop(alive, running)
            with self._guarded(running):
                self._nested(node.body)
            distance.set(distance.get() + step)
        self.loop = outer
        del self._renewals[known:]

    def _count(self, loop: Node, distance: ir.Var) -> Callable[[], Value]:
        """Bind the variable of a loop whose bounds differ between threads, and give its test."""
        start, extent = (self.scratch.array(8, 8, lasting=True) for _ in range(2))
        self._later(lambda: self._keep(start, self.integer(loop.min)))
        self._later(lambda: self._keep(extent, self.integer(loop.extent)))
        self._barrier()

        def renew() -> None:
            index = start.load(self.warp, ir.i64) + distance.get()
            self.values[tir.key(loop.loop_var)] = index.to(tir.dtype_of(loop.loop_var))

        self._renewals.append(renew)
        return lambda: distance.get() < extent.load(self.warp, ir.i64)


def _divided(op: str, index: Index, number: int) -> Index:
    """The quotient or the remainder of an index that is not negative."""
    affine = combine(op, index, Affine.of(ir.as_value(number)))
    return affine or (value_of(index) // number if op == "FloorDiv" else value_of(index) % number)


def _tag(binding: Node) -> str:
    return str(binding.node.thread_tag)


def _global_address(pointer: Any) -> Value:
    place = getattr(pointer, "place", pointer)
    if place.memory is not Memory.GM:
        raise NotSimulated("a pointer into local memory that is loaded before a barrier is not simulated")
    return filled(place.address) if pointer is place else place.address + pointer.vector()


def _is_repeatable(node: Node) -> bool:
    """Whether computing it again gives the same value, and has no effect."""
    parts = tir.find(node, "BufferLoad", "Call")
    return not any(tir.kind(part) == "BufferLoad" or tir.operation(part).startswith(_STATEFUL) for part in parts)


def _has_barrier(node: Node) -> bool:
    calls = tir.calls_in(node, collectives.BARRIER, collectives.ALL_REDUCE)
    return any(
        tir.is_call(call, collectives.BARRIER) or not collectives.Reduction.of(call).is_within_warp for call in calls
    )
