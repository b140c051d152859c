"""Reductions within each pair, each block and each repeat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import DType, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.operands import FLAG, INT, UB, UINT64, Choice, Operand
from jumar.isa.records import Api, Refusal
from jumar.isa.reduce import folds
from jumar.isa.reduce.folds import Fold
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.vector.mask import MASK_FORMS, Mask, MaskArgument, Run, lanes_of, mask_operand, masked_runs
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    FLOATS,
    FLOATS_EVERYWHERE,
    HALVES,
    MAX_STRIDE,
    WORDS,
    DTypes,
    VectorInstruction,
    expect_dtype,
    in_ranges,
    on_chips,
)

TREE_CYCLES = 7
LAST_EXTREME = Register("last extreme", ir.i64)
"""Of all the repeats of the last maximum or minimum: its bits, and from bit 32 the index of its first lane."""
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
        return self.lanes // 2 if self.in_pairs else BLOCKS_PER_REPEAT

    @property
    def result_bytes(self) -> int:
        return self.groups * self.dst.dtype.size

    def _written(self, m: Machine) -> Value:
        if m.chip.is_950:
            return ir.const(True, ir.bool_[self.groups])
        enabled = folds.enabled_lanes(self.mask, self.lanes)
        if self.in_pairs:
            return enabled.to(ir.u8).view(ir.u16) != 0
        return enabled.view(ir.unsigned(self.lanes // BLOCKS_PER_REPEAT)[BLOCKS_PER_REPEAT]) != 0

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield self.read()
        bits = self._written(m).view(ir.unsigned(self.groups)).to(ir.u64)
        mask = Mask(bits, ir.const(0, ir.u64))
        dims = (self.repeats, self.dst_stride * self.result_bytes), (1, 0)
        align = min(self.result_bytes, BLOCK_BYTES)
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
        return self.repeats.to(ir.f32) * (1 if self.in_pairs or self.dst.dtype is ir.f32 else TREE_CYCLES)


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
        record = ir.variable(ir.i64.min, ir.i64)
        with ir.loop(self.repeats) as repeat:
            values, result = folds.load_repeat(self.src, repeat), self.result_of(repeat)
            if self.fold is Fold.SUM:
                result.store(folds.tree_sums(folds.where_enabled(enabled, values).to(result.dtype), 1)[0])
            else:
                keys = folds.keys_of(self.fold, values, enabled)
                best = ir.reduce("max", keys)
                lane = folds.first_lane_with(best, keys, enabled)
                self._store_extreme(result, best, lane)
                # The index is inverted, so that the first of equal extremes is the greatest.
                record.set(ir.maximum(record.get(), best.to(ir.i64) << 32 | ir.u32.max - repeat * self.lanes - lane))
        if self.fold is not Fold.SUM:
            dtype = self.src.place.dtype
            value = folds.values_of(self.fold, (record.get() >> 32).to(ir.signed(dtype.bits)), dtype)
            m.register(LAST_EXTREME).set(~record.get() << 32 | value.view(ir.unsigned(dtype.bits)).to(ir.i64))

    def _store_extreme(self, result: Place, best: Value, lane: Value) -> None:
        if self.order is not ReduceOrder.ORDER_ONLY_INDEX:
            value = folds.values_of(self.fold, best, result.dtype)
            result[int(self.order is ReduceOrder.ORDER_INDEX_VALUE)].store(value)
        if self.order is not ReduceOrder.ORDER_ONLY_VALUE:
            bits = 32 if self.order is ReduceOrder.ORDER_ONLY_INDEX else result.dtype.bits
            result[int(self.order is ReduceOrder.ORDER_VALUE_INDEX)].store(lane.to(ir.unsigned(bits)))

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * TREE_CYCLES


def _check_dtypes(m: Machine, fold: Fold, dst: DType, src: Place) -> None:
    if not (fold is Fold.SUM and m.chip.is_950 and _WIDENED.get(src.dtype) is dst):
        expect_dtype(dst, src=src)


def _check_order(m: Machine, order: ReduceOrder) -> None:
    if m.chip.arch is Arch.INFERENCE and order > ReduceOrder.ORDER_INDEX_VALUE:
        raise Refusal(f"{m.chip.name} has ORDER_VALUE_INDEX and ORDER_INDEX_VALUE, but not {order.name}")


def _records(
    name: str,
    cpp: str,
    fold: Fold,
    instruction: Callable[..., _Reduction],
    extent: tuple[str, ...],
    dtypes: DTypes,
    masks: Sequence[Operand] = MASK_FORMS,
    has_order: bool = False,
) -> list[Api]:
    """`extent` names the repeats, the mask and the strides, in the call's order."""
    repeats = "repeat" if "repeat" in extent else "repeat_time"
    options = {"order": Choice(ReduceOrder)} if has_order else {}

    def body(m: Machine, dst: Place, src: Place, mask: MaskArgument, is_set_mask: bool, **given: Any) -> None:
        _check_dtypes(m, fold, dst.dtype, src)
        in_ranges(m, MAX_STRIDE, **{key: value for key, value in given.items() if key.endswith("_stride")})
        if has_order:
            _check_order(m, given["order"])
        stream = Stream("src", src, given["src_blk_stride"], given["src_rep_stride"])
        chosen = {option: given[option] for option in options}
        lanes = lanes_of(src.dtype)
        with mask_operand(m, mask if is_set_mask else None), masked_runs(m, lanes, given[repeats]) as run:
            m.issue(instruction(fold, dst, stream, given["dst_rep_stride"], run.repeats, run.mask, **chosen).over(run))

    signature = Signature(cpp, (TypeOf("src"), "is_set_mask"))
    defaults = {"is_set_mask": True, **dict.fromkeys(options, ReduceOrder.ORDER_VALUE_INDEX)}
    return [
        Api(
            name,
            signature,
            {
                "dst": UB,
                "src": UB,
                **dict.fromkeys(extent, INT),
                "mask": INT if mask is UINT64 else mask,
                **options,
                "is_set_mask": FLAG,
            },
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
        partial(ReduceGroups, in_pairs=False),
        ("repeat", "mask", *_STRIDES),
        FLOATS_EVERYWHERE,
    )
    for fold in Fold
}
PAIR_REDUCE_SUM = _records(
    "pair_reduce_sum",
    "PairReduceSum",
    Fold.SUM,
    partial(ReduceGroups, in_pairs=True),
    ("repeat_time", "mask", *_STRIDES),
    FLOATS_EVERYWHERE,
)
WHOLE_REDUCE = {
    fold: _records(
        f"whole_reduce_{fold.suffix}",
        f"WholeReduce{fold.value}",
        fold,
        ReduceRepeats,
        ("mask", "repeat_time", *_STRIDES),
        _SUMMED if fold is Fold.SUM else on_chips(FLOATS, HALVES + WORDS, FLOATS),
        has_order=fold is not Fold.SUM,
    )
    for fold in Fold
}
REPEAT_REDUCE_SUM = _records(
    "repeat_reduce_sum",
    "RepeatReduceSum",
    Fold.SUM,
    ReduceRepeats,
    ("repeat_time", "mask", "dst_blk_stride", "src_blk_stride", "dst_rep_stride", "src_rep_stride"),
    _SUMMED,
    masks=MASK_FORMS[:1],
)
