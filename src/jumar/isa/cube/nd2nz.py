"""Copies between a row-major matrix and its columns of fractals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Chip, Pipe
from jumar.ir import Memory, Value
from jumar.isa.copy.atomics import AtomicMode, write_global
from jumar.isa.cube.fractals import (
    FRACTAL,
    ONE_MATRIX,
    ROWS,
    Batch,
    c0,
    require_room,
    scratch,
    square,
    store_transposed,
    widen_fields,
)
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number
from jumar.isa.records import Instruction

MAX_ROWS, MAX_MATRICES = 16384, 4095
_BLOCKS_AT_ONCE = 4
_PAIR_STEP = ir.u64[32]
_ROWS_AHEAD = 4
_BYTES_PER_CYCLE = 128
_TAIL = 1 << 16
"""Where in scratch a partial block is put together, clear of the squares that a transposition stages."""


def max_columns(chip: Chip) -> int:
    return (1 << 21) - 1 if chip.is_950 else 65535


def read_matrices(src: Place, rows: Number, cols: Number, pitch: Number, batch: Batch, transposed: bool) -> Access:
    """With `transposed` they are column-major, and `pitch` leads to the next column."""
    lines, length = (cols, rows) if transposed else (rows, cols)
    dims = (batch.count, batch.src_pitch), (lines, pitch)
    align = 1 if src.memory is Memory.GM else BLOCK_BYTES
    return Access(src, Use.READ, src.bytes_of(length), dims, align=align, name="src")


@dataclass(frozen=True, eq=False)
class Nd2Nz(Instruction):
    """Cut each row into blocks, the last filled with zeros, and put each block in a column of its own.

    Pitches are in bytes. With `transposed` the source is column-major, and `src_pitch` leads to its next column.
    """

    dst: Place
    src: Place
    rows: Number
    cols: Number
    src_pitch: Number
    column_pitch: Number
    row_pitch: Number = BLOCK_BYTES
    batch: Batch = ONE_MATRIX
    transposed: bool = False
    is_self_contained = True

    def __post_init__(self) -> None:
        widen_fields(self, "rows", "cols", "src_pitch", "column_pitch", "row_pitch")

    @property
    def pipe(self) -> Pipe:
        return Pipe.MTE2 if self.src.memory is Memory.GM else Pipe.MTE3

    @property
    def _columns(self) -> Value:
        return ir.ceil_div(self.cols, c0(self.src.dtype))

    def footprint(self, m: Machine) -> Iterator[Access]:
        batch = self.batch
        yield read_matrices(self.src, self.rows, self.cols, self.src_pitch, batch, self.transposed)
        written = (batch.count, batch.dst_pitch), (self._columns, self.column_pitch), (self.rows, self.row_pitch)
        yield Access(self.dst, Use.WRITE, BLOCK_BYTES, written, align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        require_room(m, self.dst, self.rows * self._columns * BLOCK_BYTES)
        with ir.loop(self.batch.count) as matrix:
            dst, src = self.dst.at(matrix * self.batch.dst_pitch), self.src.at(matrix * self.batch.src_pitch)
            if self.transposed:
                self._from_columns(dst, src)
            else:
                with ir.loop(self._spread_pairs(m, dst, src), self.rows) as row:
                    self._spread(dst.at(row * self.row_pitch), self._row(m, src, row))

    def _row(self, m: Machine, src: Place, row: Value) -> Place:
        """Short rows that lie far apart defeat the host's own prefetching, so each asks for a later one."""
        if src.memory is Memory.GM:
            m.prefetch(src.at((row + _ROWS_AHEAD) * self.src_pitch), src.bytes_of(self.cols))
        return src.at(row * self.src_pitch)

    def _spread_pairs(self, m: Machine, dst: Place, src: Place) -> Value:
        """The usual layout goes two rows at a time, which fill whole lines of the host. Gives how many rows it took."""
        nbytes, words = src.bytes_of(self.cols), BLOCK_BYTES // ir.u64.size
        is_usual = (self.row_pitch == BLOCK_BYTES) & (self.column_pitch >= self.rows * BLOCK_BYTES)
        rows = ir.select(is_usual & (nbytes % _PAIR_STEP.size == 0), self.rows & -2, 0)
        with ir.loop(0, rows, 2) as row:
            pair = self._row(m, src, row), self._row(m, src, row + 1)
            with ir.loop(0, nbytes, _PAIR_STEP.size) as offset:
                upper, lower = (line.load(_PAIR_STEP, offset) for line in pair)
                at = (offset >> 5) * self.column_pitch + row * BLOCK_BYTES
                for first in range(0, _PAIR_STEP.lanes, words):
                    dst.store(ir.concat([upper[first : first + words], lower[first : first + words]]), at)
                    at += self.column_pitch
        return rows

    def _spread(self, dst: Place, row: Place) -> None:
        nbytes = row.bytes_of(self.cols)
        quick = nbytes // (_BLOCKS_AT_ONCE * BLOCK_BYTES) * _BLOCKS_AT_ONCE
        with ir.loop(0, quick, _BLOCKS_AT_ONCE) as first:
            blocks = row.load(ir.u8[_BLOCKS_AT_ONCE * BLOCK_BYTES], first * BLOCK_BYTES)
            for step in range(_BLOCKS_AT_ONCE):
                dst.store(blocks[step * BLOCK_BYTES : (step + 1) * BLOCK_BYTES], (first + step) * self.column_pitch)
        with ir.loop(quick, self._columns) as column:
            dst.store(_block_at(row, column * BLOCK_BYTES, nbytes), column * self.column_pitch)

    def _from_columns(self, dst: Place, src: Place) -> None:
        dtype = src.dtype
        width, side = c0(dtype), square(dtype)
        staged, turned = scratch(dtype), scratch(dtype, side * BLOCK_BYTES)
        with ir.loop(self._columns) as column, ir.loop(0, self.rows, width) as top:
            with ir.loop(width) as line:
                source_line = column * width + line
                nbytes = ir.select(source_line < self.cols, src.bytes_of(self.rows), 0)
                block = _block_at(src.at(source_line * self.src_pitch), src.bytes_of(top), nbytes)
                staged.store(block, line * BLOCK_BYTES)
            if width < ROWS:
                ir.fill(Memory.SCRATCH, width * BLOCK_BYTES, 0, (ROWS - width) * BLOCK_BYTES)
            store_transposed(turned, FRACTAL, staged, FRACTAL)
            with ir.loop(ir.minimum(width, self.rows - top)) as row:
                at = column * self.column_pitch + (top + row) * self.row_pitch
                dst.store(turned.load(ir.u8[BLOCK_BYTES], row * BLOCK_BYTES), at)

    def cost(self, m: Machine) -> Value | float:
        if self.src.memory is Memory.GM:
            return 0
        return (self.batch.count * self.rows * self._columns).to(ir.f32) * (BLOCK_BYTES / _BYTES_PER_CYCLE)


def _block_at(line: Place, offset: Value, nbytes: Value) -> Value:
    """A block of a line of `nbytes`, with zeros past its end."""
    block = ir.variable(0, ir.u8[BLOCK_BYTES])
    with ir.if_(offset + BLOCK_BYTES <= nbytes):
        block.set(line.load(ir.u8[BLOCK_BYTES], offset))
    with ir.else_(), ir.if_(offset < nbytes):
        tail = scratch(ir.u8, _TAIL)
        tail.store(ir.const(0, ir.u8[BLOCK_BYTES]))
        tail.copy_from(line.at(offset), nbytes - offset)
        block.set(tail.load(ir.u8[BLOCK_BYTES]))
    return block.get()


@dataclass(frozen=True, eq=False)
class Nz2Nd(Instruction):
    """Gather columns that are 16 elements wide from the UB into rows in global memory. Pitches are in bytes."""

    dst: Place
    src: Place
    rows: Value
    columns: Value
    column_pitch: Value
    dst_pitch: Value
    batch: Batch
    atomic: AtomicMode
    pipe = Pipe.MTE3

    @property
    def _run(self) -> int:
        return ROWS * self.src.dtype.size

    def footprint(self, m: Machine) -> Iterator[Access]:
        batch = self.batch
        read = (batch.count, batch.src_pitch), (self.columns, self.column_pitch)
        yield Access(self.src, Use.READ, self.rows * self._run, read, align=BLOCK_BYTES, name="src")
        written = (batch.count, batch.dst_pitch), (self.rows, self.dst_pitch)
        yield Access(self.dst, Use.WRITE, self.columns * self._run, written, name="dst", atomic=self.atomic.is_on)

    def meaning(self, m: Machine) -> None:
        require_room(m, self.src, self.rows * self.columns * self._run)
        with ir.loop(self.batch.count) as matrix, ir.loop(self.rows) as row, ir.loop(self.columns) as column:
            source = matrix * self.batch.src_pitch + column * self.column_pitch + row * self._run
            target = matrix * self.batch.dst_pitch + row * self.dst_pitch + column * self._run
            with ir.if_(self.atomic.is_on, unlikely=True):
                write_global(m, self.dst.at(target), self.src.at(source), self._run, self.atomic)
            with ir.else_():
                self.dst.store(self.src.load(ir.u8[self._run], source), target)
