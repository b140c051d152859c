"""Img2col: the load that unfolds a feature map into the matrix whose rows are its convolution windows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Memory, Value
from jumar.isa.cube.fractals import FRACTAL, ROWS, WORDS, Tiled, c0, scratch, square, store_transposed, widen_fields
from jumar.isa.cube.loads import alignment_in, load_cycles
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number
from jumar.isa.records import Instruction


class _Numbers:
    def __post_init__(self) -> None:
        widen_fields(self, *(member.name for member in fields(self)))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Axis(_Numbers):
    """How the window slides along the height or the width of the feature map."""

    size: Number
    before: Number
    after: Number
    taps: Number
    stride: Number
    dilation: Number

    @property
    def reach(self) -> Value:
        return ir.as_value(self.dilation * (self.taps - 1))

    @property
    def windows(self) -> Value:
        room = self.size + self.before + self.after - self.reach - 1
        return ir.select(room < 0, 0, room // self.stride + 1)

    def pixel(self, window: Number, tap: Number) -> Value:
        return ir.as_value(window * self.stride + tap * self.dilation - self.before)

    def holds(self, pixel: Value) -> Value:
        return (pixel >= 0) & (pixel < self.size)


@dataclass(frozen=True, eq=False)
class Span(_Numbers):
    """Rows or columns of the unfolded matrix: `extent` from `start`, `times` over, each time `step` further on."""

    start: Number
    extent: Number
    times: Number = 1
    step: Number = 0

    @property
    def total(self) -> Value:
        return ir.as_value(self.extent * self.times)

    def joined(self) -> Span:
        """The same, as one piece if each repeat starts where the last one ended."""
        touching = self.step == self.extent
        return Span(
            self.start, ir.select(touching, self.total, self.extent), ir.select(touching, 1, self.times), self.step
        )


@dataclass(frozen=True, eq=False)
class Img2col(Instruction):
    """Move a block of the unfolded matrix, packed without gaps. Its column spans are whole fractals.

    `padding` is the 32 bits that stand for pixels outside the map. L1 addresses wrap at a `boundary` other than 0.
    """

    dst: Tiled
    src: Place
    vertical: Axis
    horizontal: Axis
    channels: Value
    rows: Span
    columns: Span
    padding: Value
    boundary: Value
    transposed: bool
    pipe = Pipe.MTE1

    @property
    def _taps(self) -> Value:
        return ir.as_value(self.vertical.taps * self.horizontal.taps)

    @property
    def _planes(self) -> Value:
        """The planes with a whole block of channels per pixel. A narrower one may follow them."""
        return self.channels // c0(self.src.dtype)

    @property
    def _narrow_bytes(self) -> Value:
        return self.src.bytes_of(self.channels % c0(self.src.dtype))

    @property
    def _plane_bytes(self) -> Value:
        return ir.as_value(self.vertical.size * self.horizontal.size * BLOCK_BYTES)

    @property
    def _padded_rows(self) -> Value:
        return ir.round_up(self.rows.total, square(self.src.dtype) if self.transposed else ROWS)

    def footprint(self, m: Machine) -> Iterator[Access]:
        dst, width = self.dst, c0(self.src.dtype)
        align = alignment_in(dst.place.memory)
        if not self.transposed:
            dims = (self._padded_rows // ROWS, dst.row_step), (self.columns.total // width, dst.k_step)
            yield Access(dst.place, Use.WRITE, FRACTAL, dims, align, name="dst")
            return
        whole, along_k = self.columns.total // ROWS, (self._padded_rows // width, dst.k_step)
        yield Access(dst.place, Use.WRITE, FRACTAL, ((whole, dst.row_step), along_k), align, name="dst")
        if width < ROWS:
            yield Access(
                dst.fractal(whole, 0), Use.WRITE, self.columns.total % ROWS * BLOCK_BYTES, (along_k,), align, name="dst"
            )

    def cost(self, m: Machine) -> Value | float:
        return load_cycles(
            m.chip, self.dst.place, self._padded_rows // ROWS * (self.columns.total // c0(self.src.dtype))
        )

    def meaning(self, m: Machine) -> None:
        width = c0(self.src.dtype)
        per_span = self.columns.extent // width
        with ir.loop(self.columns.times) as time:
            first = (self.columns.start + time * self.columns.step) // width
            self._touch_source(m, first, first + per_span - 1)
            with ir.loop(per_span) as offset:
                self._move_column(time * per_span + offset, first + offset)

    def _touch_source(self, m: Machine, first: Value, last: Value) -> None:
        """The lines of pixels that the windows cover, in each plane that these columns of fractals come from."""
        vertical, across = self.vertical, self.horizontal.windows
        last_plane = ir.minimum(last // self._taps, self._planes - (self._narrow_bytes == 0).to(ir.i64))
        first_plane = ir.minimum(first // self._taps, self._planes)
        with ir.loop(self.rows.times) as time, ir.loop(first_plane, last_plane + 1) as plane:
            row = self.rows.start + time * self.rows.step
            last_window = ir.minimum((row + self.rows.extent - 1) // across, vertical.windows - 1)
            top = ir.maximum(vertical.pixel(row // across, 0), 0)
            bottom = ir.minimum(vertical.pixel(last_window, 0) + vertical.reach + 1, vertical.size)
            line = self.horizontal.size * ir.select(plane < self._planes, BLOCK_BYTES, self._narrow_bytes)
            start, nbytes = self.src.at(plane * self._plane_bytes + top * line), (bottom - top) * line
            with ir.if_(row // across <= last_window):
                direct = ir.select(self.boundary == 0, nbytes, ir.minimum(nbytes, self.boundary - start.address))
                m.touch(Access(start, Use.READ, direct, name="src"))
                with ir.if_(ir.maximum(direct, 0) < nbytes):
                    self._touch_wrapped(m, start.address + ir.maximum(direct, 0), nbytes - ir.maximum(direct, 0))

    def _touch_wrapped(self, m: Machine, address: Value, nbytes: Value) -> None:
        first = address % self.boundary
        to_the_end = ir.minimum(nbytes, self.boundary - first)
        for start, length in ((first, to_the_end), (0, ir.minimum(nbytes - to_the_end, first))):
            m.touch(Access(Place(Memory.L1, self.src.dtype, ir.as_value(start)), Use.READ, length, name="src"))

    def _move_column(self, position: Value, column: Value) -> None:
        dtype, dst = self.src.dtype, self.dst
        if not self.transposed:
            self._unfold(dst.fractal(0, position), dst.row_step, column)
            return
        staged, width, side = scratch(dtype), c0(dtype), square(dtype)
        self._unfold(staged, FRACTAL, column)
        first_row = position * width
        with ir.loop(0, self._padded_rows, side) as row:
            target = dst.fractal(first_row // ROWS, row // width).at(first_row % ROWS * BLOCK_BYTES)
            store_transposed(
                target, dst.k_step if width < ROWS else dst.row_step, staged.at(row * BLOCK_BYTES), FRACTAL
            )

    def _unfold(self, dst: Place, row_step: Number, column: Value) -> None:
        """Write one column of fractals."""
        padding = ir.coerce(self.padding, ir.u32[WORDS])

        def put(row: Value, block: Value) -> None:
            dst.store(block, (row >> 4) * row_step + ((row & 15) << 5))

        with ir.if_((column < self._planes * self._taps) & (self.boundary == 0)):
            plane, tap = self.src.at(column // self._taps * self._plane_bytes), column % self._taps
            down, right = tap // self.horizontal.taps, tap % self.horizontal.taps
            for line, first, stop, shift in self._each_line(down):
                pixels = plane.at(line * self.horizontal.size * BLOCK_BYTES)
                width = ir.select(line >= 0, self.horizontal.size, 0).to(ir.u64)
                with ir.loop(first, stop) as x:
                    w = self.horizontal.pixel(x, right)
                    with ir.if_(w.to(ir.u64) < width):
                        put(shift + x, pixels.load(ir.u32[WORDS], w * BLOCK_BYTES))
                    with ir.else_():
                        put(shift + x, padding)
        with ir.else_():
            # Word by word: a narrow plane has several pixels to a block, and the boundary may cut through one.
            narrow = column >= self._planes * self._taps
            number = ir.select(narrow, self._planes, column // self._taps)
            pixel_bytes = ir.select(narrow, self._narrow_bytes, BLOCK_BYTES)
            byte = (column - number * self._taps) * BLOCK_BYTES + ir.iota(ir.i64, WORDS) * 4
            tap = byte // pixel_bytes
            exists = (tap < self._taps) & (pixel_bytes > 0)
            down, right = tap // self.horizontal.taps, tap % self.horizontal.taps
            base = self.src.address + number * self._plane_bytes + byte % pixel_bytes
            for line, first, stop, shift in self._each_line(down):
                with ir.loop(first, stop) as x:
                    w = self.horizontal.pixel(x, right)
                    inside = (line >= 0) & self.horizontal.holds(w) & exists
                    address = ir.variable(base + (line * self.horizontal.size + w) * pixel_bytes)
                    with ir.if_(self.boundary != 0):
                        address.set(address.get() % self.boundary)
                    words = ir.load(Memory.L1, address.get(), ir.u32[WORDS], inside)
                    put(shift + x, ir.select(inside, words, ir.select(exists, padding, 0)))
        with ir.loop(self.rows.total, self._padded_rows) as row:
            put(row, ir.const(0, ir.u32[WORDS]))

    def _each_line(self, tap_row: Value) -> Iterator[tuple[Value, Value, Value, Value]]:
        """Loop over the lines of windows that are moved.

        Each gives the line of pixels under this row of taps, or -1 for padding; its first window and the end of them;
        and what to add to a window's number in the line to get its row of the result.
        """
        down, across = self.vertical.windows, self.horizontal.windows
        with ir.loop(self.rows.times) as time:
            first = self.rows.start + time * self.rows.step
            stop = first + self.rows.extent
            with ir.loop(first // across, (stop - 1) // across + 1) as y:
                line, start = self.vertical.pixel(y, tap_row), y * across
                line = ir.select(self.vertical.holds(line) & (y < down), line, -1)
                shift = start + time * self.rows.extent - first
                yield line, ir.maximum(first - start, 0), ir.minimum(stop - start, across), shift
