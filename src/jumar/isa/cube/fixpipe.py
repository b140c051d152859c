"""The fixpipe, which carries results out of L0C and converts them on the way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import SCRATCH_BYTES, DType, Memory, Value
from jumar.isa import numerics
from jumar.isa.copy.atomics import AtomicMode, read_mode, write_global
from jumar.isa.copy.dma import in_ub_of
from jumar.isa.cube.fractals import ONE_MATRIX, ROWS, Batch, index, require_room, scratch, widen_fields
from jumar.isa.cube.unit_flags import Region, in_turn
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number
from jumar.isa.records import Instruction

MAX_COLUMNS, MAX_ROWS = 4095, 65535
_BYTES_PER_CYCLE = 128


class CO2Layout(IntEnum):
    """The layout in which results leave L0C."""

    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


def strip_width(dtype: DType, split: bool) -> int:
    """The elements across one column of an Nz result."""
    if split:
        return ROWS // 2
    return 2 * ROWS if dtype.bits == 8 else ROWS


def shifted(values: Value, word: Value) -> Value:
    """Bits 32 to 35 of a quantisation word hold one less than a shift, whose result saturates to 16 bits."""
    return ir.clamp(values >> (word >> 32 & 15).to(ir.i32) + 1, ir.i16.min, ir.i16.max)


def shifted_if_asked(values: Value, word: Value) -> Value:
    return ir.select((word >> 36 & 1) == 1, shifted(values, word), values)


def as_bytes(scaled: Value, word: Value) -> Value:
    """Bits 37 to 45 hold an offset, and bit 46 says that the result is signed."""
    offset = (word >> 37).to(ir.i32) << 23 >> 23
    whole = ir.unary("rint", ir.clamp(scaled, -256.0, 255.0)).to(ir.i32) + offset
    lowest = (word >> 46 & 1).to(ir.i32) * -128
    return ir.clamp(whole, lowest, lowest + 255)


@dataclass(frozen=True, eq=False)
class Fixpipe(Instruction):
    """Write a region as rows, or with `strip` as columns of that many elements; `dst_pitch` leads to the next.

    `scale` is a quantisation word for all results, or the place of one word for each column.
    """

    dst: Place
    src: Region
    dst_pitch: Number
    strip: int | None
    scale: Value | Place | None
    relu: Value
    batch: Batch
    atomic: AtomicMode | None
    transposes: bool = False
    """Each column of the region becomes a row."""
    row_step: Value | None = None
    """How many rows of L0C lead from one row of the region to the next, if that need not be 1."""
    pipe = Pipe.FIX

    def __post_init__(self) -> None:
        widen_fields(self, "dst_pitch")

    @property
    def _row_bytes(self) -> int:
        return ROWS * self.src.place.dtype.size

    def footprint(self, m: Machine) -> Iterator[Access]:
        src = self.src
        read = (self.batch.count, self.batch.src_pitch), (ir.ceil_div(src.cols, ROWS), src.pitch_rows * self._row_bytes)
        if self.row_step is None:
            yield Access(src.place, Use.READ, src.rows * self._row_bytes, read, align=self._row_bytes, name="src")
        else:
            spaced = *read, (src.rows, self.row_step * self._row_bytes)
            yield Access(src.place, Use.READ, self._row_bytes, spaced, align=self._row_bytes, name="src")
        if isinstance(self.scale, Place):
            yield Access(self.scale, Use.READ, src.cols * 8, align=BLOCK_BYTES, name="the scales")
        align = 1 if self.dst.memory is Memory.GM else BLOCK_BYTES
        atomic = self.atomic is not None and self.atomic.is_on
        for place, elements, count, pitch in self._written_runs():
            dims = (self.batch.count, self.batch.dst_pitch), (count, pitch)
            yield Access(place, Use.WRITE, elements * place.dtype.size, dims, align, name="dst", atomic=atomic)

    def _written_runs(self) -> Iterator[tuple[Place, Number, Number, Number]]:
        """Of one matrix: where runs start, the elements in each, how many there are, and the bytes to the next."""
        src, dst = self.src, self.dst
        if self.transposes:
            yield dst, src.rows, src.cols, self.dst_pitch
        elif self.strip is None:
            yield dst, src.cols, src.rows, self.dst_pitch
        else:
            whole, rest = index(src.cols) // self.strip, index(src.cols) % self.strip
            yield dst, self.strip * src.rows, whole, self.dst_pitch
            padded = self._padded(rest)
            joined, apart = ir.select(padded == rest, src.rows, 1), ir.select(padded == rest, 1, src.rows)
            yield dst.at(whole * self.dst_pitch), rest * joined, apart, dst.bytes_of(padded)

    @property
    def _lanes(self) -> int:
        return min(self.strip or ROWS, ROWS)

    def _padded(self, width: Value) -> Value:
        """The elements from row to row of a strip with so many results across. Its padding is not written."""
        return ir.round_up(width, self._lanes)

    def meaning(self, m: Machine) -> None:
        src = self.src
        require_room(m, src.place, src.place.bytes_of(src.rows * src.cols))
        with ir.loop(self.batch.count) as matrix:
            source, dst = src.place.at(matrix * self.batch.src_pitch), self.dst.at(matrix * self.batch.dst_pitch)
            if self.transposes:
                self._as_columns(m, source, dst)
            elif self.strip is None:
                self._as_rows(m, source, dst)
            else:
                self._as_strips(m, source, dst, self.strip)

    def _as_rows(self, m: Machine, source: Place, dst: Place) -> None:
        with ir.loop(self.src.rows) as row:
            self._stage(m, source, row, index(0), index(self.src.cols), index(0))
            self._write(m, dst.at(row * self.dst_pitch), self.src.cols * dst.dtype.size)

    def _as_strips(self, m: Machine, source: Place, dst: Place, strip: int) -> None:
        rows, size = self.src.rows, dst.dtype.size
        with ir.loop(0, self.src.cols, strip) as left:
            width = ir.minimum(self.src.cols - left, strip)
            padded = self._padded(width)
            joined = ir.select(padded == width, rows, 1)
            with ir.loop(0, rows, joined) as top:
                with ir.loop(joined) as row:
                    self._stage(m, source, top + row, left, width, row * width * size)
                self._write(m, dst.at(left // strip * self.dst_pitch + top * padded * size), joined * width * size)

    def _as_columns(self, m: Machine, source: Place, dst: Place) -> None:
        rows, size = index(self.src.rows), dst.dtype.size
        strip = scratch(ir.unsigned(dst.dtype.bits), SCRATCH_BYTES // 2)
        with ir.loop(0, self.src.cols, ROWS) as left:
            with ir.loop(rows) as row:
                self._stage(m, source, row, left, index(ROWS), strip.address + row * ROWS * size)
            with ir.loop(ir.minimum(self.src.cols - left, ROWS)) as column:
                with ir.loop(rows) as row:
                    scratch(strip.dtype)[row].store(strip[row * ROWS + column].load())
                self._write(m, dst.at((left + column) * self.dst_pitch), rows * size)

    def _stage(self, m: Machine, source: Place, row: Value, left: Value, width: Value, offset: Value) -> None:
        """Convert part of a row into scratch. What overhangs its end is overwritten or never used."""
        lanes = self._lanes
        row = row if self.row_step is None else row * self.row_step
        with ir.loop(0, width, lanes) as step:
            column = left + step
            at = ((column >> 4) * self.src.pitch_rows + row) * self._row_bytes
            values = source.load(source.dtype[lanes], at + (column & 15) * source.dtype.size if lanes < ROWS else at)
            scale = self.scale.load(ir.u64[lanes], column * 8) if isinstance(self.scale, Place) else self.scale
            scratch(self.dst.dtype, offset).store(self._converted(m, values, scale), step * self.dst.dtype.size)

    def _write(self, m: Machine, dst: Place, nbytes: Number) -> None:
        write_global(m, dst, scratch(dst.dtype), nbytes, self.atomic)

    def _converted(self, m: Machine, values: Value, word: Value | None) -> Value:
        dtype = self.dst.dtype
        values = ir.select(self.relu & (values < 0), 0, values)
        if word is None:
            if dtype is values.dtype:
                return values
            return numerics.convert(values, values.dtype, dtype, saturate=dtype.bits == 8)
        if values.dtype.is_integer and not m.chip.is_950:
            values = shifted_if_asked(values, word)
        scaled = values.to(ir.f32) * numerics.scale_in(word)
        if dtype.is_float:
            rounding = numerics.Rounding.ROUND if dtype is ir.hif8 else numerics.Rounding.RINT
            return numerics.narrow(scaled, dtype, rounding, saturate=dtype is not ir.f32)
        return as_bytes(scaled, word).to(dtype)

    def cost(self, m: Machine) -> Value | float:
        results = index(self.batch.count) * self.src.rows * ir.round_up(self.src.cols, ROWS)
        return results.to(ir.f32) * (self.dst.dtype.size / _BYTES_PER_CYCLE)


class Halving(IntEnum):
    NONE = 0
    ROWS = 1
    COLUMNS = 2


@dataclass(frozen=True, eq=False)
class Receivers:
    """Which vector cores get results in their UB: each a half, as `halving` says, or else `sub_block` all."""

    halving: Value
    sub_block: Value

    def share(self, m: Machine, whole: Fixpipe) -> None:
        m.in_range("dual_dst_ctl", self.halving, 0, max(Halving))
        m.in_range("the vector core", self.sub_block, 0, 1)
        src, by_rows, by_columns = whole.src, self.halving == Halving.ROWS, self.halving == Halving.COLUMNS
        rows, cols = index(src.rows), index(src.cols)
        message = "{} rows cannot be split between the vector cores"
        m.require(~by_rows | (rows % 2 == 0), "invalid-argument", message, rows)
        message = "{} columns cannot be split between the vector cores; that takes a multiple of 32"
        m.require(~by_columns | (cols % (2 * ROWS) == 0), "invalid-argument", message, cols)
        rows, cols, is_halved = rows >> by_rows.to(ir.i64), cols >> by_columns.to(ir.i64), by_rows | by_columns
        with ir.loop(ir.select(is_halved, index(2), 1)) as half:
            top, left = ir.select(by_rows, half * rows, 0), ir.select(by_columns, half * cols, 0)
            part = Region(src.place[top * ROWS + left * src.pitch_rows], rows, cols, src.pitch_rows)
            dst = in_ub_of(ir.select(is_halved, half, index(self.sub_block)), whole.dst)
            scale = whole.scale[left] if isinstance(whole.scale, Place) else whole.scale
            m.issue(replace(whole, dst=dst, src=part, scale=scale))


def fixpipe(
    m: Machine,
    dst: Place,
    src: Place,
    rows: Number,
    cols: Number,
    src_rows: Number,
    dst_pitch: Number,
    *,
    layout: CO2Layout = CO2Layout.ROW_MAJOR,
    scale: Value | Place | None = None,
    relu: Value | bool = False,
    unit_flag: Number = 0,
    batch: Batch = ONE_MATRIX,
    split: bool = False,
    row_step: Value | None = None,
    receivers: Receivers | None = None,
) -> None:
    """Issue one fixpipe. One into UB needs its `receivers`."""
    strip = strip_width(dst.dtype, split) if layout is CO2Layout.NZ else None
    region = Region(src, rows, cols, src_rows)
    atomic = read_mode(m) if dst.memory is Memory.GM else None
    word = scale.to(ir.u64) if isinstance(scale, Value) else scale
    transposes = layout is CO2Layout.COLUMN_MAJOR
    relu = ir.coerce(relu, ir.bool_)
    whole = Fixpipe(dst, region, dst_pitch, strip, word, relu, batch, atomic, transposes, row_step)
    with ir.if_((index(rows) > 0) & (index(cols) > 0) & (index(batch.count) > 0)):
        with in_turn(m, Pipe.FIX, region, unit_flag, batch):
            if receivers is None:
                m.issue(whole)
            else:
                receivers.share(m, whole)
