"""Reductions within each pair, each block and each repeat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType, Value
from jumar.isa.footprint import Access, Number, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, INT, UB, Operand, Static
from jumar.isa.records import Api, Refusal
from jumar.isa.reduce import folds
from jumar.isa.reduce.folds import Fold
from jumar.isa.reorder.common import (
    BLOCK,
    FLOATS,
    FLOATS_EVERYWHERE,
    HALVES,
    MAX_STRIDE,
    WORDS,
    VectorInstruction,
    expect_dtype,
    in_ranges,
    on_chips,
)
from jumar.isa.vector.mask import MASK_FORMS, Mask, Run, lanes_of, masked_runs, write_mask
from jumar.isa.vector.streams import Stream

TREE_CYCLES = 7
_BLOCKS = 8
_WIDENED = {ir.i16: ir.i32, ir.u16: ir.u32}


class ReduceOrder(IntEnum):
    """What a repeat's maximum or minimum is stored as. The index is an integer, in the bits of an element."""

    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


@dataclass(frozen=True, eq=False)
class _Reduction(VectorInstruction):
    """`dst_stride` counts the results of whole repeats."""

    fold: Fold
    dst: Place
    src: Stream
    dst_stride: Value
    repeats: Value
    mask: Mask

    @property
    def lanes(self) -> int:
        return lanes_of(self.src.place.dtype)

    @property
    def result_bytes(self) -> int:
        raise NotImplementedError

    def result_of(self, repeat: Number) -> Place:
        return self.dst.at(repeat * self.dst_stride * self.result_bytes)

    def read(self) -> Access:
        return self.src.strided_access(Use.READ, self.lanes, self.repeats, self.mask, self.mask.extent())

    def over(self, run: Run) -> _Reduction:
        repeats = ir.select(run.mask.extent() > 0, run.repeats, 0)
        src = self.src.from_repeat(run.first, self.lanes)
        return replace(self, dst=self.result_of(run.first), src=src, repeats=repeats, mask=run.mask)


@dataclass(frozen=True, eq=False)
class ReduceGroups(_Reduction):
    """One result for each pair, or for each block. Only the 950 writes those of groups that are all masked off."""

    in_pairs: bool

    @property
    def groups(self) -> int:
        return self.lanes // 2 if self.in_pairs else _BLOCKS

    @property
    def result_bytes(self) -> int:
        return self.groups * self.dst.dtype.size

    def _written(self, m: Machine) -> Value:
        if m.chip.is_950:
            return ir.const(True, ir.bool_[self.groups])
        enabled = folds.enabled_lanes(self.mask, self.lanes)
        if self.in_pairs:
            return enabled.to(ir.u8).view(ir.u16) != 0
        return enabled.view(ir.unsigned(self.lanes // _BLOCKS)[_BLOCKS]) != 0

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield self.read()
        bits = self._written(m).view(ir.unsigned(self.groups)).to(ir.u64)
        mask = Mask(bits, ir.const(0, ir.u64))
        dims = (self.repeats, self.dst_stride * self.result_bytes), (1, 0)
        align = min(self.result_bytes, BLOCK)
        yield Access(self.dst, Use.WRITE, self.dst.bytes_of(mask.extent()), dims, align, mask.words, name="dst")

    def meaning(self, m: Machine) -> None:
        enabled, written = folds.enabled_lanes(self.mask, self.lanes), self._written(m)
        with ir.loop(self.repeats) as repeat:
            values = folds.load_repeat(self.src, repeat)
            if self.fold is Fold.SUM:
                results = folds.tree_sums(folds.where_enabled(enabled, values), self.groups)
            else:
                keys = folds.tree_maxima(folds.keys_of(self.fold, values, enabled), self.groups)
                results = folds.values_of(self.fold, keys, values.dtype)
            self.result_of(repeat).store(results.view(ir.unsigned(results.dtype.bits)), mask=written)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * (1 if self.in_pairs or self.lanes == 64 else TREE_CYCLES)


@dataclass(frozen=True, eq=False)
class ReduceRepeats(_Reduction):
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE

    @property
    def result_bytes(self) -> int:
        if self.order is ReduceOrder.ORDER_ONLY_INDEX:
            return ir.u32.size
        return self.dst.dtype.size * (1 if self.order is ReduceOrder.ORDER_ONLY_VALUE else 2)

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield self.read()
        dims = ((self.repeats, self.dst_stride * self.result_bytes),)
        yield Access(self.dst, Use.WRITE, self.result_bytes, dims, self.result_bytes, name="dst")

    def meaning(self, m: Machine) -> None:
        enabled = folds.enabled_lanes(self.mask, self.lanes)
        with ir.loop(self.repeats) as repeat:
            values, result = folds.load_repeat(self.src, repeat), self.result_of(repeat)
            if self.fold is Fold.SUM:
                result.store(folds.tree_sums(folds.where_enabled(enabled, values).to(result.dtype), 1)[0])
            else:
                self._store_extreme(result, folds.keys_of(self.fold, values, enabled), enabled)

    def _store_extreme(self, result: Place, keys: Value, enabled: Value) -> None:
        best = ir.reduce("max", keys)
        if self.order is not ReduceOrder.ORDER_ONLY_INDEX:
            value = folds.values_of(self.fold, best, result.dtype)
            result[int(self.order is ReduceOrder.ORDER_INDEX_VALUE)].store(value)
        if self.order is not ReduceOrder.ORDER_ONLY_VALUE:
            bits = 32 if self.order is ReduceOrder.ORDER_ONLY_INDEX else result.dtype.bits
            index = folds.first_lane_with(best, keys, enabled).to(ir.unsigned(bits))
            result[int(self.order is ReduceOrder.ORDER_VALUE_INDEX)].store(index)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * TREE_CYCLES


def _check_dtypes(m: Machine, fold: Fold, dst: DType, src: Place) -> None:
    if not (fold is Fold.SUM and m.chip.is_950 and _WIDENED.get(src.dtype) is dst):
        expect_dtype(dst, src=src)


def _records(
    name: str,
    cpp: str,
    fold: Fold,
    extent: tuple[str, ...],
    dtypes: Any,
    more: Mapping[str, Operand],
    masks: Any = MASK_FORMS,
    **kind: Any,
) -> list[Api]:
    """`extent` names the operands from the repeats and the mask to the strides, in the call's order."""

    def body(m: Machine, dst: Place, src: Place, mask: Any, is_set_mask: bool, **given: Any) -> None:
        _check_dtypes(m, fold, dst.dtype, src)
        strides = {key: value for key, value in given.items() if key.endswith("_stride")}
        in_ranges(m, MAX_STRIDE, **strides)
        order = given.get("order", ReduceOrder.ORDER_ONLY_VALUE)
        if m.chip.arch is Arch.INFERENCE and "order" in given and order > ReduceOrder.ORDER_INDEX_VALUE:
            raise Refusal(f"{m.chip.name} has ORDER_VALUE_INDEX and ORDER_INDEX_VALUE, but not {order.name}")
        if is_set_mask:
            write_mask(m, mask)
        stream = Stream("src", src, strides["src_blk_stride"], strides["src_rep_stride"])
        with masked_runs(m, lanes_of(src.dtype), given["repeat" if "repeat" in given else "repeat_time"]) as run:
            shared = (fold, dst, stream, strides["dst_rep_stride"], run.repeats, run.mask)
            m.issue((ReduceGroups(*shared, **kind) if kind else ReduceRepeats(*shared, order)).over(run))

    def spelling(args: Any) -> str:
        is_widening = args["dst"].type.dtype is not args["src"].type.dtype
        arguments = ", ".join(f"{{{operand}}}" for operand in ("dst", "src", *extent, *more))
        return f"AscendC::{cpp}<{{src.T}}, {{is_set_mask}}{', {dst.T}' * is_widening}>({arguments})"

    defaults = {"is_set_mask": True, **dict.fromkeys(more, ReduceOrder.ORDER_VALUE_INDEX)}
    return [
        Api(
            name,
            spelling,
            {"dst": UB, "src": UB, **dict.fromkeys(extent, INT), "mask": mask, **more, "is_set_mask": FLAG},
            body,
            defaults,
            pipe=Pipe.V,
            dtypes=dtypes,
        )
        for mask in masks
    ]


_STRIDES = ("dst_rep_stride", "src_blk_stride", "src_rep_stride")
_SUMMED = on_chips(FLOATS, (ir.f16, *WORDS), FLOATS)

BLOCK_REDUCE = {
    fold: _records(
        f"block_reduce_{fold.suffix}",
        f"BlockReduce{fold.value}",
        fold,
        ("repeat", "mask", *_STRIDES),
        FLOATS_EVERYWHERE,
        {},
        in_pairs=False,
    )
    for fold in Fold
}
PAIR_REDUCE_SUM = _records(
    "pair_reduce_sum",
    "PairReduceSum",
    Fold.SUM,
    ("repeat_time", "mask", *_STRIDES),
    FLOATS_EVERYWHERE,
    {},
    in_pairs=True,
)
WHOLE_REDUCE = {
    fold: _records(
        f"whole_reduce_{fold.suffix}",
        f"WholeReduce{fold.value}",
        fold,
        ("mask", "repeat_time", *_STRIDES),
        _SUMMED if fold is Fold.SUM else on_chips(FLOATS, HALVES + WORDS, FLOATS),
        {} if fold is Fold.SUM else {"order": Static(ReduceOrder)},
    )
    for fold in Fold
}
REPEAT_REDUCE_SUM = _records(
    "repeat_reduce_sum",
    "RepeatReduceSum",
    Fold.SUM,
    ("repeat_time", "mask", "dst_blk_stride", "src_blk_stride", "dst_rep_stride", "src_rep_stride"),
    _SUMMED,
    {},
    masks=MASK_FORMS[:1],
)
