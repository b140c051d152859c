"""Gather and scatter, of elements and of blocks, by offsets in bytes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT8, UINT16, UINT32, Operand, Struct, vendor_struct
from jumar.isa.records import Api, api
from jumar.isa.signatures import Signature
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MASK_LANES,
    MAX_COUNT,
    MAX_REPEATS,
    Mask,
    counted_runs,
    expect_normal_mode,
    lanes_of,
    leave_mask,
    mask_operand,
    masked_runs,
)
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    EVERY_WIDTH,
    HALVES,
    HALVES_AND_WORDS,
    MAX_STRIDE,
    WORDS,
    DTypes,
    VectorInstruction,
    as_bits,
    expect_dtype,
    on_chips,
    only_counted,
)

_STEP = 16
_ELEMENTS_PER_CYCLE = 5
_CYCLES_PER_BLOCK_REPEAT = 3


def _lanes(place: Place) -> int:
    """A repeat of 8-bit elements is only four blocks."""
    return min(lanes_of(place.dtype), MASK_LANES)


@dataclass(frozen=True, eq=False)
class MoveIndexed(VectorInstruction):
    """Between the repeats of `dense` and the elements of `table` that the offsets name."""

    dense: Stream
    table: Place
    offsets: Place
    repeats: Value
    mask: Mask
    scatters: bool

    def footprint(self, m: Machine) -> Iterator[Access]:
        lanes, extent = _lanes(self.table), self.mask.extent()
        dims = (self.repeats, lanes * ir.u32.size), (1, 0)
        yield Access(
            self.offsets, Use.READ, extent * ir.u32.size, dims, BLOCK_BYTES, self.mask.words, name="the offsets"
        )
        yield self.dense.strided_access(
            Use.READ if self.scatters else Use.WRITE, lanes, self.repeats, self.mask, extent
        )

    @contextmanager
    def _each_step(self) -> Iterator[tuple[Place, Value, Value]]:
        """Some dense elements, the index of their first offset, and which of them take part."""
        lanes = _lanes(self.table)
        with ir.loop(self.repeats) as repeat:
            with ir.loop(0, self.mask.extent(), _STEP) as first:
                enabled = self.mask.bits(first, _STEP).view(ir.bool_[_STEP])
                yield self.dense.from_repeat(repeat, lanes).place[first], repeat * lanes + first, enabled

    def _touch_table(self, m: Machine) -> None:
        """The sanitizer hears of each element. Otherwise the range that holds them all is enough.

        The offsets are kept aside as they are checked, since dst may overlap them.
        """
        size = self.table.dtype.size
        use, name = (Use.WRITE, "dst") if self.scatters else (Use.READ, "src")
        lowest, highest, ones = (ir.variable(start, ir.u32[_STEP]) for start in (ir.u32.max, 0, 0))
        with self._each_step() as (_, index, enabled):
            offsets = ir.select(enabled, self.offsets[index].load(ir.u32[_STEP]), 0)
            ir.store(ir.Memory.SCRATCH, index * ir.u32.size, offsets)
            lowest.set(ir.minimum(lowest.get(), ir.select(enabled, offsets, ir.u32.max)))
            highest.set(ir.maximum(highest.get(), offsets))
            ones.set(ones.get() | offsets)
            if m.is_checking:
                with ir.loop(_STEP) as lane:
                    element = self.table.at(offsets[lane].to(ir.i64))
                    m.touch(Access(element, use, size, when=enabled.to(ir.u8)[lane] != 0, name=name))
        low, high = ir.reduce("min", lowest.get()).to(ir.i64), ir.reduce("max", highest.get()).to(ir.i64)
        is_aligned = (ir.reduce("or", ones.get()).to(ir.i64) | self.table.address) % size == 0
        m.require(is_aligned, "misaligned", f"the base and the offsets count bytes, and must be multiples of {size}")
        if m.chip.is_950 and size <= 2:
            m.in_range("the greatest offset", high, 0, (size << 16) - 1)
        if not m.is_checking:
            m.touch(Access(self.table.at(low), use, high + size - low, name=name))

    def meaning(self, m: Machine) -> None:
        self._touch_table(m)
        step = self.table.dtype[_STEP]
        with self._each_step() as (dense, index, enabled):
            offsets = ir.load(ir.Memory.SCRATCH, index * ir.u32.size, ir.u32[_STEP])
            if self.scatters:
                self.table.store(dense.load(step), offsets.to(ir.i64), enabled)
            else:
                dense.store(self.table.load(step, offsets.to(ir.i64), enabled), mask=enabled)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * (_lanes(self.table) / _ELEMENTS_PER_CYCLE)


def _begin_count_form(m: Machine, count: Value, lanes: int) -> None:
    """Before the 950 it is two masked calls: one for the whole repeats, and one for the rest."""
    if m.chip.is_950:
        return m.in_range("count", count, 0, MAX_COUNT)
    hint = "the vendor's call keeps its repeats in 8 bits; split it"
    m.in_range("count", count, 0, (MAX_REPEATS + 1) * lanes - 1, hint)
    with ir.if_(count > 0):
        expect_normal_mode(m)
        leave_mask(m, Mask.leading((count - 1) % lanes + 1))


def _records(name: str, scatters: bool, dtypes: DTypes) -> list[Api]:
    table, dense = ("dst", "src") if scatters else ("src", "dst")
    offset, base, stride = f"{table}_offset", f"{table}_base", f"{dense}_rep_stride"

    def body(m: Machine, **given: Any) -> None:
        expect_dtype(given["dst"].dtype, src=given["src"])
        expect_dtype(ir.u32, **{offset: given[offset]})
        message = table + " is at UB address {}, and the vendor's page asks for a multiple of 32"
        m.advise(given[table].address % BLOCK_BYTES == 0, "misaligned", message, given[table].address)
        m.in_range(base, given[base], 0, ir.u32.max)
        lanes = _lanes(given[dense])
        if "count" in given:
            _begin_count_form(m, given["count"], lanes)
        elif given[dense].dtype.bits == 8:
            raise only_counted(name, given[dense].dtype)
        else:
            m.in_range(stride, given[stride], 0, ir.u8.max if scatters else MAX_STRIDE)
        stream, elements = Stream(dense, as_bits(given[dense]), 1, given.get(stride)), as_bits(given[table])
        with (
            mask_operand(m, given.get("mask"), keeps_length=not scatters),
            counted_runs(lanes, given["count"])
            if "count" in given
            else masked_runs(m, lanes, given["repeat_times"]) as run,
        ):
            start, offsets = stream.from_repeat(run.first, lanes), given[offset][run.first * lanes]
            m.issue(MoveIndexed(start, elements.at(given[base]), offsets, run.repeats, run.mask, scatters))

    extents: list[Mapping[str, Operand]] = [
        *({"mask": mask, "repeat_times": UINT8, stride: UINT8 if scatters else UINT16} for mask in MASK_FORMS),
        {"count": UINT32},
    ]
    return [
        Api(name, Signature(name.title()), operands, body, pipe=Pipe.V, dtypes=dtypes)
        for operands in ({"dst": UB, "src": UB, offset: UB, base: UINT32, **extent} for extent in extents)
    ]


GATHER = _records("gather", False, on_chips(HALVES_AND_WORDS, EVERY_WIDTH, HALVES + WORDS))
SCATTER = _records("scatter", True, on_chips(a950=EVERY_WIDTH, inference=(ir.u16, ir.f16, ir.u32, ir.f32)))

GATHER_REPEAT_PARAMS = vendor_struct(
    "GatherRepeatParams", Field("dst_blk_stride", ir.u8, 1), Field("dst_rep_stride", ir.u8, 8)
)


@dataclass(frozen=True, eq=False)
class GatherBlocks(VectorInstruction):
    dst: Place
    src: Place
    offsets: Place
    repeats: Value
    block_stride: Value
    repeat_stride: Value

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.offsets, Use.READ, self.repeats * BLOCK_BYTES, align=BLOCK_BYTES, name="offset")
        dims = (self.repeats, self.repeat_stride * BLOCK_BYTES), (BLOCKS_PER_REPEAT, self.block_stride * BLOCK_BYTES)
        yield Access(self.dst, Use.WRITE, BLOCK_BYTES, dims, BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.repeats) as repeat:
            with ir.loop(BLOCKS_PER_REPEAT) as block:
                source = self.src.at(self.offsets[repeat * BLOCKS_PER_REPEAT + block].load().to(ir.i64))
                m.touch(Access(source, Use.READ, BLOCK_BYTES, align=BLOCK_BYTES, name="src0"))
                target = (repeat * self.repeat_stride + block * self.block_stride) * BLOCK_BYTES
                self.dst.store(source.load(ir.u8[BLOCK_BYTES]), target)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * _CYCLES_PER_BLOCK_REPEAT


@api(
    "gatherb",
    Signature("Gatherb"),
    {"dst": UB, "src0": UB, "offset": UB, "repeat_times": UINT8, "repeat_params": Struct(GATHER_REPEAT_PARAMS)},
    pipe=Pipe.V,
    dtypes=on_chips((ir.u16, ir.u32), EVERY_WIDTH),
)
def GATHERB(m: Machine, dst: Place, src0: Place, offset: Place, repeat_times: Value, repeat_params: Ref) -> None:
    expect_dtype(dst.dtype, src0=src0)
    expect_dtype(ir.u32, offset=offset)
    m.in_range("repeat_times", repeat_times, 0, MAX_REPEATS)
    if not m.chip.is_950:
        leave_mask(m, Mask.leading(MASK_LANES))
    # The chip takes a block stride of 0 as 1.
    strides = ir.maximum(repeat_params.dst_blk_stride.to(ir.i64), 1), repeat_params.dst_rep_stride.to(ir.i64)
    m.issue(GatherBlocks(dst.as_type(ir.u8), src0.as_type(ir.u8), offset, repeat_times, *strides))
