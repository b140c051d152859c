"""ReduceSum, ReduceMax and ReduceMin: one result for a whole tensor.

The vendor makes each of several passes through a scratch tensor. Here it is one instruction, which adds in the same
order and leaves the first pass's results in the scratch.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import FLAG, INT, UB, UINT64, Choice, Operand, Several, Static
from jumar.isa.records import A2_A3, Api, Refusal, api
from jumar.isa.reduce import folds
from jumar.isa.reduce.folds import Fold
from jumar.isa.reduce.partial import TREE_CYCLES
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.sync import flags
from jumar.isa.vector import operations
from jumar.isa.vector.mask import (
    MASK_LANES,
    Mask,
    expect_normal_mode,
    is_counting,
    lanes_of,
    leave_mask,
    leave_normal_mode,
    mask_operand,
    read_mask,
    reset_mask_state,
)
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import (
    FLOATS,
    HALVES,
    LONGS,
    MAX_STRIDE,
    WORDS,
    VectorInstruction,
    expect_dtype,
    on_chips,
    only_counted,
)

_MAX_REPEATS = 1 << 16
_LANEWISE_REPEATS = 4
ACCUMULATOR = Register("vector accumulator", ir.u32)
"""The bits of the last sum that was added in sequence."""


@dataclass(frozen=True, eq=False)
class _Total(VectorInstruction):
    """Over `repeats` under the mask, and then over `rest` more elements."""

    dst: Place
    src: Stream
    scratch: Place | None
    repeats: Value
    mask: Mask
    rest: Value

    @property
    def lanes(self) -> int:
        return lanes_of(self.dst.dtype)

    def steps(self) -> Value:
        return self.repeats + (self.rest > 0).to(ir.i64)

    def kept(self) -> Value:
        """How many repeats leave their result in the scratch."""
        return ir.maximum(self.repeats, 1)

    def reads(self) -> Iterator[Access]:
        yield self.src.strided_access(Use.READ, self.lanes, self.repeats, self.mask, self.mask.extent())
        last, once = self.src.from_repeat(self.repeats, self.lanes), ir.const(1, ir.i64)
        yield last.strided_access(Use.READ, self.lanes, once, Mask.leading(self.rest), self.rest)

    @contextmanager
    def each_repeat(self) -> Iterator[tuple[Value, Value, Value]]:
        """The repeat's number, its elements, and which of them take part."""
        last = Mask.leading(self.rest)
        with ir.loop(self.steps()) as repeat:
            values, mask = folds.load_repeat(self.src, repeat), Mask.select(repeat < self.repeats, self.mask, last)
            yield repeat, values, folds.enabled_lanes(mask, self.lanes)

    def cost(self, m: Machine) -> Value:
        return (self.steps() + ir.ceil_div(self.steps() - 1, self.lanes)).to(ir.f32) * TREE_CYCLES


@dataclass(frozen=True, eq=False)
class Sum(_Total):
    in_sequence: bool
    """The repeats' sums are added one after another, and not as a tree."""
    lanewise: Value
    """The repeats are added lane by lane first."""

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield from self.reads()
        if self.scratch is not None:
            yield Access(
                self.scratch, Use.WRITE, self.dst.bytes_of(self.kept()), align=BLOCK_BYTES, name="shared_tmp_buffer"
            )
        yield Access(self.dst, Use.WRITE, self.dst.dtype.size, align=self.dst.dtype.size, name="dst")

    def meaning(self, m: Machine) -> None:
        sums = Place(Memory.SCRATCH, self.dst.dtype, ir.const(0, ir.i64))
        merged = ir.variable(0, self.dst.dtype[self.lanes])
        with self.each_repeat() as (repeat, values, enabled):
            merged_so_far, values = merged.get(), folds.where_enabled(enabled, values)
            merged.set(values)
            if m.chip.is_950:
                with ir.if_(self.lanewise & (repeat > 0)):
                    merged.set(operations.add(merged_so_far, values))
            sums[ir.select(self.lanewise, 0, repeat)].store(folds.tree_sums(merged.get(), 1)[0])
        if self.scratch is not None:
            self.scratch.copy_from(sums, sums.bytes_of(self.kept()))
        count = ir.select(self.lanewise, 1, self.steps())
        (_add_in_sequence if self.in_sequence else _add_as_tree)(sums, count)
        self.dst.store(sums.load())
        if self.in_sequence:
            m.register(ACCUMULATOR).set(sums.load().view(ir.unsigned(sums.dtype.bits)))


def _add_in_sequence(terms: Place, count: Value) -> None:
    with ir.loop(1, count) as index:
        terms.store(operations.add(terms.load(), terms[index].load()))


def _add_as_tree(terms: Place, count: Value) -> None:
    reach = ir.variable(1, ir.i64)
    with ir.while_(lambda: reach.get() < count):
        with ir.loop(0, count - reach.get(), reach.get() * 2) as left:
            terms[left].store(operations.add(terms[left].load(), terms[left + reach.get()].load()))
        reach.set(reach.get() * 2)


@dataclass(frozen=True, eq=False)
class Extreme(_Total):
    fold: Fold
    with_index: bool

    def _scratch_bytes(self) -> Value:
        """To recover the index, the later passes keep their results beside the first one's."""
        first = self.kept() * 2
        if not self.with_index:
            return self.dst.bytes_of(first)
        second = ir.ceil_div(first, self.lanes) * 2
        third = ir.select(second > 2, ir.round_up(self.dst.bytes_of(second), BLOCK_BYTES), 0)
        later = ir.round_up(self.dst.bytes_of(first), BLOCK_BYTES) + third + self.dst.bytes_of(2)
        return ir.select(self.repeats > 1, later, self.dst.bytes_of(first))

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield from self.reads()
        if self.scratch is not None:
            yield Access(self.scratch, Use.WRITE, self._scratch_bytes(), align=BLOCK_BYTES, name="shared_tmp_buffer")
        nbytes = self.dst.dtype.size * (2 if self.with_index else 1)
        yield Access(self.dst, Use.WRITE, nbytes, align=nbytes, name="dst")

    def meaning(self, m: Machine) -> None:
        dtype = self.dst.dtype
        pairs = Place(Memory.SCRATCH, ir.unsigned(dtype.bits), ir.const(0, ir.i64))
        if self.scratch is not None:
            ir.fill(Memory.SCRATCH, 0, 0, self._scratch_bytes())
        best, where = ir.variable(0, ir.signed(dtype.bits)), ir.variable(0, ir.i64)
        with self.each_repeat() as (repeat, values, enabled):
            keys = folds.keys_of(self.fold, values, enabled)
            key = ir.reduce("max", keys)
            lane = folds.first_lane_with(key, keys, enabled)
            pairs[repeat * 2].store(folds.values_of(self.fold, key, dtype))
            pairs[repeat * 2 + 1].store(lane.to(pairs.dtype))
            wins = (repeat == 0) | (key > best.get())
            best.set(ir.select(wins, key, best.get()))
            where.set(ir.select(wins, repeat * self.src.repeat_bytes(self.lanes) // dtype.size + lane, where.get()))
        if self.scratch is not None:
            self.scratch.copy_from(pairs, self._scratch_bytes())
        self.dst.store(folds.values_of(self.fold, best.get(), dtype))
        if self.with_index:
            self.dst[1].store(where.get().to(pairs.dtype))


def _extent(m: Machine, lanes: int, given: dict[str, Any]) -> tuple[Value, Mask, Value, Value]:
    """The repeats, their mask, the elements after them, and whether those follow from a count."""
    if not given.get("is_set_mask", True) and m.chip.arch in A2_A3:
        counting, mask, repeats = is_counting(m), read_mask(m), 1
        count = ir.select(counting, mask.low.to(ir.i64), 0)
    elif "count" in given:
        counting, count, mask, repeats = ir.as_value(True), given["count"], Mask.leading(lanes), 0
    else:
        m.in_range("src_rep_stride", given["src_rep_stride"], 0, MAX_STRIDE)
        before = read_mask(m)
        with mask_operand(m, given["mask"]):
            counting, mask, repeats = is_counting(m), read_mask(m), given["repeat_time"]
        if not m.chip.is_950:
            leave_mask(m, Mask.select(mask.extent() > 0, mask, before))
        count = ir.select(counting, mask.low.to(ir.i64), 0)
        m.in_range("repeat_time", repeats, 0, _MAX_REPEATS)
    m.in_range("count", count, 0, _MAX_REPEATS * lanes)
    mask = Mask.select(counting, Mask.leading(MASK_LANES), mask).within(lanes)
    return ir.select(counting, count // lanes, ir.select(mask.extent() > 0, repeats, 0)), mask, count % lanes, counting


def _order_scalar_step(m: Machine) -> None:
    """Where the vendor's last step is the scalar unit's, it is ordered with the pipes that may come next."""
    for first, then in ((Pipe.V, Pipe.S), (Pipe.S, Pipe.V), (Pipe.S, Pipe.MTE3)):
        flags.order(m, first, then)


def _values_of_pairs(pairs: Value) -> Mask:
    both, even = Mask.leading(pairs * 2), 0x5555555555555555
    return Mask(both.low & even, both.high & even)


def _end_passes(
    m: Machine, is_sum: bool, with_index: bool | None, has_count: bool, lanes: int, repeats: Value, rest: Value
) -> None:
    """Leave the mask of the vendor's last pass, and its flags. It has none if that pass writes dst itself."""
    if is_sum:
        is_direct = repeats > lanes
        last = Mask.select(
            is_direct, Mask.leading(ir.ceil_div(repeats, lanes)), Mask(repeats.to(ir.u64), ir.const(0, ir.u64))
        )
    else:
        is_direct, pairs = (repeats <= 1) & bool(with_index), ir.ceil_div(repeats * 2, lanes)
        if with_index:
            last = _values_of_pairs(ir.select(pairs == 1, repeats, pairs))
        else:
            last = _values_of_pairs(ir.select(pairs * 2 > lanes, ir.ceil_div(pairs * 2, lanes), pairs))
    if has_count:
        expect_normal_mode(m)
        # The whole repeats and the rest are reduced apart, and then those two results.
        has_both = (repeats > 0) & (rest > 0)
        single = Mask.leading(ir.select(repeats > 0, lanes, rest))
        leave_mask(m, Mask.select(has_both, Mask.leading(2), Mask.select(repeats > 1, last, single)))
        is_direct &= ~has_both
    else:
        leave_mask(m, Mask.select((repeats > 1) & ~is_counting(m), last, read_mask(m)))
    if is_sum and has_count:
        with ir.if_(repeats > 1):
            leave_normal_mode(m)
    with ir.if_(~is_direct):
        m.routine(_order_scalar_step)
    if is_sum and has_count:
        flags.order(m, Pipe.V, Pipe.S)


def _reduce(m: Machine, fold: Fold, dst: Place, src: Place, shared_tmp_buffer: Place, **given: Any) -> None:
    expect_dtype(dst.dtype, src=src, shared_tmp_buffer=shared_tmp_buffer)
    if dst.dtype in LONGS and "count" not in given:
        raise only_counted(f"reduce_{fold.suffix}", dst.dtype)
    lanes = lanes_of(dst.dtype)
    repeats, mask, rest, counting = _extent(m, lanes, given)
    in_sequence = fold is Fold.SUM and "count" in given and m.chip.arch in A2_A3
    scratch = None if m.chip.is_950 or in_sequence else shared_tmp_buffer
    shared = (dst, Stream("src", src, 1, given.get("src_rep_stride")), scratch, repeats, mask, rest)
    with ir.if_(repeats + rest > 0):
        if fold is Fold.SUM:
            is_short = dst.bytes_of(repeats * lanes + rest) <= _LANEWISE_REPEATS * REPEAT_BYTES
            m.issue(Sum(*shared, in_sequence, counting & is_short & m.chip.is_950))
        else:
            m.issue(Extreme(*shared, fold, given["cal_index"]))
        if m.chip.is_950:
            if fold is Fold.SUM and "count" in given and dst.dtype in FLOATS:
                flags.order(m, Pipe.V, Pipe.S)
        elif in_sequence:
            if given["is_set_mask"]:
                reset_mask_state(m)
            m.routine(_order_scalar_step)
        else:
            m.routine(_end_passes, fold is Fold.SUM, given.get("cal_index"), "count" in given, lanes, repeats, rest)


def _records(fold: Fold) -> list[Api]:
    def body(m: Machine, **given: Any) -> None:
        _reduce(m, fold, **given)

    options = {} if fold is Fold.SUM else {"cal_index": Choice(bool)}
    on_950 = (ir.f16, *WORDS, *LONGS) if fold is Fold.SUM else HALVES + WORDS + LONGS
    extents: list[Mapping[str, Operand]] = [
        *({"mask": mask, "repeat_time": INT, "src_rep_stride": INT} for mask in (INT, Several(UINT64, 2))),
        {"count": INT},
    ]

    def record(extent: Mapping[str, Operand]) -> Api:
        flag = {"is_set_mask": FLAG} if fold is Fold.SUM and "count" in extent else {}
        return Api(
            f"reduce_{fold.suffix}",
            Signature(f"Reduce{fold.value}", (TypeOf("dst"), *flag) if flag else ()),
            {"dst": UB, "src": UB, "shared_tmp_buffer": UB, **extent, **options, **flag},
            body,
            dict.fromkeys(options, False) | dict.fromkeys(flag, True),
            pipe=Pipe.V,
            dtypes=on_chips(FLOATS, on_950, FLOATS),
        )

    return list(map(record, extents))


REDUCE = {fold: _records(fold) for fold in Fold}


@api(
    "get_acc_val",
    Signature("GetAccVal", ("dtype",)),
    {"dtype": Static(DType)},
    result=lambda args: args["dtype"],
    chips=A2_A3,
)
def GET_ACC_VAL(m: Machine, dtype: DType) -> Value:
    if dtype not in FLOATS:
        raise Refusal(f"get_acc_val gives float16 or float32, not {dtype}")
    return m.register(ACCUMULATOR).get().to(ir.unsigned(dtype.bits)).view(dtype)
