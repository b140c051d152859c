"""Instructions that fill the cube's memories: whole fractals, biases, block scales and constants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Chip, Pipe
from jumar.ir import Memory, Value
from jumar.isa import numerics
from jumar.isa.cube.fractals import (
    FRACTAL,
    ROWS,
    WORDS,
    Tiled,
    c0,
    index,
    square,
    store_transposed,
    tiled,
    widen_fields,
)
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.records import Instruction

Pair = tuple[Number, Number]

MAX_STEP = 255
"""The most fractals that the 950 loads along either side."""
MAX_FILL = 32767
"""Of a fill's runs, their blocks and their gap."""
SCALE_SHRINK = 16
"""An operand's block scales lie at its own address divided by this, in the memory beside its own."""
INDEX_FRACTAL = FRACTAL // 4
SPARSE_INDICES = Register("sparse indices", ir.ArrayType(ir.u32[INDEX_FRACTAL // 4], 128))
"""For each fractal of L0B, two bits per element that say where in the full matrix it belongs."""


def alignment_in(memory: Memory) -> int:
    return {Memory.GM: 1, Memory.L0A: FRACTAL, Memory.L0B: FRACTAL}.get(memory, BLOCK_BYTES)


def load_cycles(chip: Chip, dst: Place, fractals: Value) -> Value:
    bytes_per_cycle = 128 if dst.memory is Memory.L0B and not chip.is_950 else 256
    return fractals.to(ir.f32) * (FRACTAL / bytes_per_cycle)


@dataclass(frozen=True, eq=False)
class FractalLoad(Instruction):
    """Move a grid of fractals, with a step in bytes along each of its two axes.

    With `transposed`, a cell of the grid is a square of fractals that is turned over on the way, and `src_inner`
    and `dst_inner` lead from one fractal of a square to the next.
    """

    dst: Place
    src: Place
    counts: Pair
    src_steps: Pair
    dst_steps: Pair
    transposed: bool = False
    src_inner: Number = 0
    dst_inner: Number = 0
    is_self_contained = True

    def __post_init__(self) -> None:
        widen_fields(self, "counts", "src_steps", "dst_steps", "src_inner", "dst_inner")

    @property
    def pipe(self) -> Pipe:
        return Pipe.MTE2 if self.src.memory is Memory.GM else Pipe.MTE1

    @property
    def _per_cell(self) -> int:
        dtype = self.src.dtype
        return square(dtype) ** 2 // (ROWS * c0(dtype)) if self.transposed else 1

    def footprint(self, m: Machine) -> Iterator[Access]:
        for name, place, use, steps, inner in (
            ("src", self.src, Use.READ, self.src_steps, self.src_inner),
            ("dst", self.dst, Use.WRITE, self.dst_steps, self.dst_inner),
        ):
            dims = tuple(zip(self.counts, steps, strict=True))
            within = ((self._per_cell, inner),) if self._per_cell > 1 else ()
            yield Access(place, use, FRACTAL, dims + within, align=alignment_in(place.memory), name=name)

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.counts[0]) as outer, ir.loop(self.counts[1]) as inner:
            src = self.src.at(outer * self.src_steps[0] + inner * self.src_steps[1])
            dst = self.dst.at(outer * self.dst_steps[0] + inner * self.dst_steps[1])
            if not self.transposed:
                for offset in (0, FRACTAL // 2):
                    dst.store(src.load(ir.u64[FRACTAL // 16], offset), offset)
            elif src.dtype.bits == 32:
                with ir.loop(2) as half:
                    store_transposed(dst.at(half * (FRACTAL // 2)), self.dst_inner, src.at(half * self.src_inner), 0)
            else:
                store_transposed(dst, self.dst_inner, src, self.src_inner)

    def cost(self, m: Machine) -> Value | float:
        return load_cycles(m.chip, self.dst, index(self.counts[0]) * self.counts[1] * self._per_cell)


def grid_load(dst: Tiled, src: Place, counts: Pair, column_pitch: Number, transposed: bool) -> FractalLoad:
    """The load of (row, column) `counts` fractals of an Nz matrix, whose columns are `column_pitch` bytes apart."""
    rows, columns = map(index, counts)
    if not transposed:
        return FractalLoad(dst.place, src, (columns, rows), (column_pitch, FRACTAL), (dst.k_step, dst.row_step))
    side = square(src.dtype)
    tall, wide = side // ROWS, side // c0(src.dtype)
    inner = (column_pitch, dst.k_step) if wide > 1 else (FRACTAL, dst.row_step)
    squares = ir.ceil_div(columns, wide), ir.ceil_div(rows, tall)
    src_steps, dst_steps = (column_pitch * wide, FRACTAL * tall), (dst.row_step * tall, dst.k_step * wide)
    return FractalLoad(dst.place, src, squares, src_steps, dst_steps, True, *inner)


def load_tile(
    m: Machine, dst: Place, src: Place, rows: Number, cols: Number, src_rows: Number, transpose: bool = False
) -> Tiled:
    """Bring `rows` x `cols` elements of an Nz matrix from L1. K runs along its rows only with `transpose`."""
    rows, cols = index(rows), index(cols)
    if transpose:
        side = square(src.dtype)
        operand = tiled(m.chip, dst, ir.round_up(cols, side), ir.round_up(rows, side))
    else:
        operand = tiled(m.chip, dst, rows, cols)
    counts = ir.ceil_div(rows, ROWS), ir.ceil_div(cols, c0(src.dtype))
    m.issue(grid_load(operand, src, counts, index(src_rows) * BLOCK_BYTES, transpose))
    return operand


@dataclass(frozen=True, eq=False)
class IndexLoad(Instruction):
    """Bring the indices of a grid of sparse fractals that lie one after another at `weights`."""

    weights: Place
    src: Place
    counts: Pair
    src_step: Number
    pipe = Pipe.MTE1

    def __post_init__(self) -> None:
        widen_fields(self, "counts", "src_step")

    def footprint(self, m: Machine) -> Iterator[Access]:
        runs, length = self.counts
        yield Access(
            self.src, Use.READ, length * INDEX_FRACTAL, ((runs, self.src_step),), align=BLOCK_BYTES, name="idx"
        )

    def meaning(self, m: Machine) -> None:
        table = m.register(SPARSE_INDICES)
        runs, length = self.counts
        with ir.loop(runs) as run, ir.loop(length) as step:
            bits = self.src.load(table.type.element, run * self.src_step + step * INDEX_FRACTAL)
            table[self.weights.address // FRACTAL + run * length + step] = bits


def load_sparse_tile(
    m: Machine, dst: Place, src: Place, indices: Place, rows: Number, cols: Number, src_rows: Number
) -> Tiled:
    """`load_tile` for the kept half of a 4:2 sparse matrix, whose `indices` are laid out as it is."""
    operand = load_tile(m, dst, src, rows, cols, src_rows)
    counts = ir.ceil_div(index(cols), c0(src.dtype)), ir.ceil_div(index(rows), ROWS)
    m.issue(IndexLoad(dst, indices, counts, index(src_rows) * (INDEX_FRACTAL // ROWS)))
    return operand


def scales_of(operand: Place) -> Place:
    memory = Memory.L0A_MX if operand.memory is Memory.L0A else Memory.L0B_MX
    return Place(memory, ir.e8m0, operand.address // SCALE_SHRINK)


@dataclass(frozen=True, eq=False)
class ScaleLoad(Instruction):
    """Bring block scales: for each group of 16 rows, `pairs` blocks with two scales per row. Pitches are in bytes."""

    dst: Place
    src: Place
    groups: Number
    pairs: Number
    src_pitch: Number
    dst_pitch: Number
    pipe = Pipe.MTE1

    def __post_init__(self) -> None:
        widen_fields(self, "groups", "pairs", "src_pitch", "dst_pitch")

    def footprint(self, m: Machine) -> Iterator[Access]:
        nbytes = self.pairs * BLOCK_BYTES
        yield Access(self.src, Use.READ, nbytes, ((self.groups, self.src_pitch),), align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, nbytes, ((self.groups, self.dst_pitch),), align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.groups) as group:
            self.dst.at(group * self.dst_pitch).copy_from(self.src.at(group * self.src_pitch), self.pairs * BLOCK_BYTES)

    def cost(self, m: Machine) -> Value | float:
        return (index(self.groups) * self.pairs).to(ir.f32)


@dataclass(frozen=True, eq=False)
class BiasLoad(Instruction):
    """Bring `count` biases to the bias table, a block of L1 at a time, and widen those of 16 bits."""

    dst: Place
    src: Place
    count: Number
    pipe = Pipe.MTE1

    def __post_init__(self) -> None:
        widen_fields(self, "count")

    @property
    def _blocks(self) -> Value:
        return ir.ceil_div(self.count, c0(self.src.dtype))

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self._blocks * BLOCK_BYTES, align=BLOCK_BYTES, name="src")
        written = self.dst.bytes_of(self._blocks * c0(self.src.dtype))
        yield Access(self.dst, Use.WRITE, written, align=2 * BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        dtype = self.src.dtype
        with ir.loop(self._blocks) as block:
            biases = self.src.load(dtype[c0(dtype)], block * BLOCK_BYTES)
            if dtype is not self.dst.dtype:
                biases = numerics.widen(biases, dtype)
            self.dst[block * c0(dtype)].store(biases)

    def cost(self, m: Machine) -> Value | float:
        return self._blocks.to(ir.f32)


@dataclass(frozen=True, eq=False)
class Fill(Instruction):
    """Repeat a 32-bit `word` over `runs` of `nbytes`, which are whole blocks."""

    dst: Place
    runs: Number
    nbytes: Number
    pitch: Number
    word: Value

    def __post_init__(self) -> None:
        widen_fields(self, "runs", "nbytes", "pitch")

    @property
    def pipe(self) -> Pipe:
        return Pipe.MTE2 if self.dst.memory is Memory.L1 else Pipe.MTE1

    def footprint(self, m: Machine) -> Iterator[Access]:
        align = alignment_in(self.dst.memory)
        runs = ((self.runs, self.pitch),)
        yield Access(self.dst, Use.WRITE, self.nbytes, runs, align=align, name="dst", clears=self.word == 0)

    def meaning(self, m: Machine) -> None:
        block = ir.coerce(self.word, ir.u32[WORDS])
        with ir.loop(self.runs) as run, ir.loop(0, self.nbytes, BLOCK_BYTES) as offset:
            self.dst.store(block, run * self.pitch + offset)

    def cost(self, m: Machine) -> Value | float:
        return load_cycles(m.chip, self.dst, ir.ceil_div(index(self.runs) * self.nbytes, FRACTAL))


def word_of(value: Value) -> Value:
    """The bits of a scalar, repeated to fill 32."""
    bits = value.dtype.bits
    return value.view(ir.unsigned(bits)).to(ir.u32) * (0xFFFFFFFF // ((1 << bits) - 1))
