"""What threads do together: votes, and reductions over a warp or over a block."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jumar import ir
from jumar.ir import DType, Memory, Value
from jumar.isa.records import NotSimulated
from jumar.tile import arithmetic, tir
from jumar.tile.importer import Handler
from jumar.tile.simt.lanes import WARP, both, filled
from jumar.tile.simt.memory import ThreadArray
from jumar.tile.tir import Node

if TYPE_CHECKING:
    from jumar.tile.simt.block import BlockImporter

BARRIER = "tirx.tvm_storage_sync"
ALL_REDUCE = "tl::AscendAllReduce"
_REDUCERS = {"Sum": "add", "Max": "max", "Min": "min"}
_FOLDS: dict[str, Callable[[Value, Value], Value]] = {
    "add": operator.add,
    "max": arithmetic.maximum,
    "min": arithmetic.minimum,
}


def _butterfly(op: str, value: Value, threads: int, scale: int) -> Value:
    """Each thread gets the result for those of its group of `threads` that lie a multiple of `scale` away."""
    distance = threads // 2
    while distance >= scale:
        value = _FOLDS[op](value, ir.shuffle(value, (thread ^ distance for thread in range(WARP))))
        distance //= 2
    return value


@dataclass(frozen=True)
class Reduction:
    """Each group of `threads`, counted from `first`, reduces to `scale` results, which its threads take in turn."""

    op: str
    dtype: DType
    threads: int
    scale: int
    first: int

    @staticmethod
    def of(call: Node) -> Reduction:
        name = str(call.args[0].value)
        match = re.fullmatch(ALL_REDUCE + r"<tl::(\w+)Op, (\d+), (\d+), (\d+)>::run", name)
        if not match or match[1] not in _REDUCERS or tir.lanes_of(call) > 1:
            raise NotSimulated(f"the reduction {name} of {call.dtype} is not simulated")
        return Reduction(_REDUCERS[match[1]], tir.dtype_of(call), *map(int, match.groups()[1:]))

    @property
    def _is_tree(self) -> bool:
        return self.threads.bit_count() == 1 and self.scale <= WARP and self.first % min(self.threads, WARP) == 0

    @property
    def is_within_warp(self) -> bool:
        return self.threads <= self.scale or (self.threads <= WARP and self._is_tree)

    def contribute(self, importer: BlockImporter, array: ThreadArray, operand: Node) -> None:
        value = filled(importer.expr(operand))
        array.store(importer.warp, _butterfly(self.op, value, WARP, self.scale) if self._is_tree else value, None)

    def combine(self, array: ThreadArray, block_threads: int) -> None:
        """Leave each group's results with its first threads."""

        def fold(into: Value, other: Value, type_: ir.ValueType) -> None:
            here, there = (array.start + thread * self.dtype.size for thread in (into, other))
            operands = (ir.load(Memory.SCRATCH, address, type_) for address in (here, there))
            ir.store(Memory.SCRATCH, here, _FOLDS[self.op](*operands))

        with ir.loop(self.first, block_threads - self.threads + 1, self.threads) as group:
            if not self._is_tree:
                with ir.loop(self.scale, self.threads) as thread:
                    fold(group + thread % self.scale, group + thread, self.dtype)
                return
            distance = ir.variable(self.threads // 2, ir.i64)
            with ir.while_(lambda: distance.get() >= WARP):
                with ir.loop(group, group + distance.get(), WARP) as thread:
                    fold(thread, thread + distance.get(), self.dtype[WARP])
                distance.set(distance.get() // 2)

    def result(self, importer: BlockImporter, array: ThreadArray) -> Value:
        thread = importer.warp * WARP if self._is_tree else importer.thread.value()
        local = ir.maximum(thread - self.first, 0) % self.threads
        source = thread - local + (0 if self._is_tree else local % self.scale)
        return ir.load(Memory.SCRATCH, array.start + source * self.dtype.size, self.dtype[WARP])


def _all_reduce(importer: BlockImporter, call: Node) -> Value:
    reduction = Reduction.of(call)
    if not reduction.is_within_warp:
        return importer.reduced[tir.key(call)]()
    return _butterfly(reduction.op, filled(importer.expr(call.args[1])), reduction.threads, reduction.scale)


def _warp_reduce(op: str) -> Handler:
    def handler(importer: BlockImporter, call: Node) -> Value:
        value = filled(importer.expr(call.args[0]))
        low, high = (-math.inf, math.inf) if value.dtype.is_float else (value.dtype.min, value.dtype.max)
        if importer.mask is not None:
            value = ir.select(importer.mask, value, ir.const({"add": 0, "max": low, "min": high}[op], value.dtype))
        return _butterfly(op, value, WARP, 1)[0]

    return handler


def _ballot(importer: BlockImporter, predicate: Value) -> Value:
    votes = both(importer.mask, predicate if predicate.dtype is ir.bool_ else predicate != 0)
    return ir.reduce("or", ir.select(votes, ir.const([1 << thread for thread in range(WARP)], ir.u32), 0))


def _vote(function: Callable[..., Value]) -> Handler:
    return lambda importer, call: function(importer, *map(importer.expr, call.args)).to(tir.dtype_of(call))


def _in_step(importer: BlockImporter, call: Node) -> None:
    """A warp's threads run in step, and their stores land at once."""


OPERATIONS: dict[str, Handler] = {
    ALL_REDUCE: _all_reduce,
    **{f"tl.warp_reduce_{name.lower()}": _warp_reduce(op) for name, op in _REDUCERS.items()},
    "tl.ballot": _vote(_ballot),
    "tl.ballot_sync": _vote(lambda importer, mask, predicate: _ballot(importer, predicate) & mask.to(ir.u32)),
    "tl.activemask": _vote(lambda importer: _ballot(importer, ir.as_value(True))),
    "tl.sync_warp": _in_step,
    "tl.ascend_threadfence": _in_step,
}
