"""Runs a block of threads: each phase is a loop over the warps."""

from __future__ import annotations

from contextlib import nullcontext
from math import prod

from jumar import ir
from jumar.ir import Memory, Value, nodes
from jumar.isa.machine import Machine
from jumar.isa.records import Refusal
from jumar.isa.simt import threads
from jumar.isa.simt.lanes import MAX_THREADS, WARP
from jumar.library.wording import is_cpp
from jumar.sim.compile.simd import Refusing, RegisterLowering
from jumar.sim.compile.simt.exits import without_exits
from jumar.sim.compile.simt.fission import Combine, Phase, cut_at_barriers
from jumar.sim.compile.simt.flags import signalling_in
from jumar.sim.compile.simt.simplify import with_counters_split, without_block_moves
from jumar.sim.compile.simt.storage import Storage, ThreadArray
from jumar.sim.compile.simt.values import Warp, limit_of
from jumar.sim.compile.simt.waits import with_limited_waits
from jumar.sim.compile.simt.warp import WarpLowering


class BlockLowering:
    def __init__(self, m: Machine, refusing: Refusing, counts: tuple[Value, ...]) -> None:
        self.m, self.refusing = m, refusing
        self._counts = tuple(count.to(ir.i64) for count in (*counts, *[ir.as_value(1)] * (3 - len(counts))))
        self._threads: Value = prod(self._counts[1:], start=self._counts[0])
        self._warps = ir.ceil_div(self._threads, WARP)
        self._between = RegisterLowering(m, refusing)
        self._limits: dict[Value, float] = {}

    def run(self, body: ir.Block, kernel: ir.Kernel) -> None:
        message = f"this vector function has {{}} threads, but must have from 1 to {MAX_THREADS}"
        if isinstance(self._threads, ir.Const):
            if not 1 <= self._threads.value <= MAX_THREADS:
                raise Refusal(message.format(self._threads.value))
        else:
            for count in (self._threads, *self._counts):
                self.m.require((count >= 1) & (count <= MAX_THREADS), "invalid-argument", message, self._threads)
        body = with_limited_waits(body)
        phases = cut_at_barriers(with_counters_split(without_exits(without_block_moves(body))))
        most_warps = self._warps.value if isinstance(self._warps, ir.Const) else MAX_THREADS // WARP
        self._is_cpp, self._signalling = is_cpp(kernel), signalling_in(body)
        self._storage = Storage(phases, most_warps, kernel)
        # A thread that reads what it never wrote must not see an earlier instruction's bytes, which vary by run.
        ir.fill(Memory.SCRATCH, 0, 0, self._storage.used)
        ir.current_block().extend(ir.rewrite(phases.body, self._visit))

    def _visit(self, node: ir.Node) -> None:
        match node:
            case Phase():
                self._each_warp(node.body)
            case Combine():
                self.m.fence()
                _combine(self._storage.variables[node.partial], node, self._threads)
            case nodes.Call():
                self.refusing(node, lambda barrier: self.m.fence())
            case nodes.For() | nodes.While():
                if isinstance(node, nodes.For):
                    self._limits[node.index] = limit_of(node)
                with ir.into([]) as poll:
                    self.m.poll()
                ir.keep(node, self._visit).body[:0] = poll  # type: ignore[attr-defined]
            case nodes.If():
                ir.keep(node, self._visit)
            case _:
                self._between.visit(node)

    def _each_warp(self, phase: ir.Block) -> None:
        is_alone = isinstance(self._warps, ir.Const) and self._warps.value == 1
        with nullcontext(ir.const(0, ir.i64)) if is_alone else ir.loop(self._warps) as number:
            self.m.enter_warp(number + 1)
            warp = Warp(number, self._counts, self._threads, self._limits)
            WarpLowering(self.m, self.refusing, warp, self._storage, self._is_cpp, self._signalling).run(phase)


def _combine(array: ThreadArray, node: Combine, block_threads: Value) -> None:
    """In a tree, each warp has already reduced its own threads."""
    groups, dtype = node.groups, node.partial.type
    step, type_ = (WARP, dtype[WARP]) if groups.is_tree else (1, dtype)

    def slot(thread: Value) -> Value:
        return array.start + thread * dtype.size

    def fold(into: Value, other: Value) -> None:
        operands = (ir.load(Memory.SCRATCH, slot(thread), type_) for thread in (into, other))
        ir.store(Memory.SCRATCH, slot(into), threads.FOLDS[node.op](*operands))

    with ir.loop(groups.first, block_threads - groups.threads + 1, groups.threads) as group:
        if groups.is_tree:
            distance = ir.variable(groups.threads // 2, ir.i64)
            with ir.while_(lambda: distance.get() >= WARP):
                with ir.loop(group, group + distance.get(), WARP) as thread:
                    fold(thread, thread + distance.get())
                distance.set(distance.get() // 2)
        else:
            with ir.loop(groups.scale, groups.threads) as thread:
                fold(group + thread % groups.scale, group + thread)
        results = WARP if groups.is_tree else groups.scale
        with ir.loop(results, groups.threads, step) as thread:
            ir.store(
                Memory.SCRATCH, slot(group + thread), ir.load(Memory.SCRATCH, slot(group + thread % results), type_)
            )
