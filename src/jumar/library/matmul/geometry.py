"""Where the blocks of A, B and C lie: in the user's memory, and in the library's part of L1."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Memory, Ref, Value
from jumar.isa.cube.fixpipe import strip_width
from jumar.isa.cube.fractals import ROWS, c0, square
from jumar.isa.footprint import Place
from jumar.isa.machine import Number
from jumar.library.matmul.config import MatmulType, Spec
from jumar.library.matmul.contract import SCALE_PAIR_SPAN
from jumar.library.matmul.enums import CubeFormat, IterateOrder, LayoutMode
from jumar.library.matmul.job import is_on, place_at

MOST_SLOTS = 32
INDEX_SHRINK = 4
"""A sparse matrix has two bits of index for each value."""


def is_interleaved(type_: MatmulType) -> bool:
    """Whether a row of one matrix of a batch is followed by the same row of the next."""
    return type_.layout in (LayoutMode.BSNGD, LayoutMode.SBNGD)


def interleaved_pitch(type_: MatmulType, layout: Ref, width: Value) -> Value:
    return width * layout.n * layout.g * (layout.b if type_.layout is LayoutMode.SBNGD else 1)


class Operand:
    """A or B during one job. Its outer axis is M or N, and a chunk is what one copy brings to a slot of L1."""

    def __init__(self, job: Ref, type_: MatmulType, is_b: bool) -> None:
        self.type = type_
        self.state = state = job.b if is_b else job.a
        self.name = "B" if is_b else "A"
        self.place = place_at(state, type_)
        self.single, self.base = state.single, state.base
        self.k, self.base_k = self.stored(job.k), self.stored(job.base_k)
        self.blocks = ir.ceil_div(self.single, self.base)
        self.step_k = state.step_k
        self.chunk_k = self.base_k * self.step_k
        self.chunks = ir.ceil_div(self.k, self.chunk_k)
        self.slots = ir.clamp(state.depth // self.step_k, 1, MOST_SLOTS)

        usually_in_rows = is_b != (type_.format is CubeFormat.COLUMN_MAJOR)
        is_chosen_late = type_.can_transpose and not type_.sparse
        self.orientations = (False, True) if is_chosen_late else (usually_in_rows != type_.sparse,)
        """The values that `k_in_rows` can have."""
        self.k_in_rows = ir.as_value(self.orientations[0])
        """Whether K runs down the rows of the stored matrix, so that the load into L0 transposes."""
        if len(self.orientations) > 1:
            self.k_in_rows = is_on(state.transposed) != usually_in_rows

        self.block_bytes = self._fractal_bytes(self.base, self.base_k)
        slot_k = self.chunk_k - self.base_k + ir.round_up(self.base_k, self._k_unit)
        self.slot_rows = self._padded_rows(self.base, slot_k)
        self.slot_bytes = self._fractal_bytes(self.base, slot_k)
        self.pitch = self._pitch()

    @property
    def slot_pairs(self) -> Value:
        """The pairs of block scales that a chunk has for each row."""
        return self.chunk_k // SCALE_PAIR_SPAN

    @property
    def side_bytes(self) -> Number:
        """What a slot has beside its values: their block scales, or the indices of sparse ones."""
        if self.type.scaled:
            return ir.ceil_div(self.base, ROWS) * self.slot_pairs * BLOCK_BYTES
        return self.slot_bytes // INDEX_SHRINK if self.type.sparse else 0

    def stored(self, k: Value) -> Value:
        """How many values are stored for this much of K."""
        return ir.ceil_div(k, 2) if self.type.sparse else k

    @property
    def is_resident(self) -> bool:
        """The kernel itself keeps it in L1."""
        return self.type.memory is Memory.L1

    @property
    def is_nz(self) -> bool:
        return self.type.format is CubeFormat.NZ

    @property
    def l1_bytes(self) -> Number:
        if self.is_resident:
            return 0
        return self.slots * (self.slot_bytes + self.side_bytes)

    def as_stored(self, outer: Number, k: Number) -> tuple[Value, Value]:
        """As row and column."""
        return ir.select(self.k_in_rows, k, outer), ir.select(self.k_in_rows, outer, k)

    @property
    def _k_unit(self) -> Value:
        return ir.select(self.k_in_rows, square(self.type.dtype), c0(self.type.dtype))

    def _padded_rows(self, outer: Value, k: Value) -> Value:
        return ir.select(self.k_in_rows, ir.round_up(k, square(self.type.dtype)), ir.round_up(outer, ROWS))

    def _fractal_bytes(self, outer: Value, k: Value) -> Value:
        outer_unit = ir.select(self.k_in_rows, square(self.type.dtype), ROWS)
        return self.place.bytes_of(ir.round_up(outer, outer_unit) * ir.round_up(k, self._k_unit))

    def _pitch(self) -> Value:
        """The elements in a row of the whole ND matrix, or the rows of the whole NZ matrix."""
        state = self.state
        if self.is_resident:
            return self._padded_rows(self.single, self.k)
        if is_interleaved(self.type):
            return interleaved_pitch(self.type, state.layout, state.layout.d)
        if self.type.layout is LayoutMode.NONE:
            rows, columns = self.as_stored(state.org, self.stored(state.org_k))
        else:
            rows, columns = self.as_stored(self.single, self.k)
        return ir.round_up(rows, ROWS) if self.is_nz else columns

    def nz_offset(self, rows: Value, outer: Number, k: Number) -> Value:
        """Bytes to an element at the start of a fractal's row, in an NZ matrix of so many rows."""
        row, column = self.as_stored(outer, k)
        return (column // c0(self.type.dtype) * rows + row) * BLOCK_BYTES

    def offset(self, outer: Value, k: Value) -> Value:
        """Bytes to an element in the user's matrix."""
        if self.is_nz:
            return self.nz_offset(self.pitch, outer, k)
        row, column = self.as_stored(outer, k)
        return self.place.bytes_of(row * self.pitch + column)


@dataclass(frozen=True, eq=False)
class Block:
    """What one step computes: a base block of C, over the K blocks from `k_first` to `k_stop`."""

    row_index: Value
    column_index: Value
    row: Value
    column: Value
    rows: Value
    columns: Value
    k_first: Value
    k_stop: Value


def _pairing(spec: Spec, job: Ref) -> tuple[Value, Value, Value]:
    """The blocks along the axis that is taken in pairs, the size of a group of them, and the blocks across it."""
    along, across = (job.a, job.b) if spec.config.iterate_order is IterateOrder.ORDER_N else (job.b, job.a)
    return ir.ceil_div(along.single, along.base), along.step, ir.ceil_div(across.single, across.base)


def step_count(spec: Spec, job: Ref) -> Value:
    if spec.pairs_blocks:
        along, group, across = _pairing(spec, job)
        return (along // group * ir.ceil_div(group, 2) + ir.ceil_div(along % group, 2)) * across
    blocks = ir.ceil_div(job.a.single, job.a.base) * ir.ceil_div(job.b.single, job.b.base)
    return blocks * ir.ceil_div(job.k, job.base_k) if spec.config.is_partial_output else blocks


def block_of(spec: Spec, job: Ref, a: Operand, b: Operand, step: Value) -> Block:
    k_first, k_stop = ir.const(0, ir.i64), ir.ceil_div(job.k, job.base_k)
    if spec.config.is_partial_output:
        step, k_first = step // k_stop, step % k_stop
        k_stop = k_first + 1
    order = spec.config.iterate_order
    n_first = is_on(job.n_first) if order is IterateOrder.UNDEF else order is IterateOrder.ORDER_N
    row_index = ir.select(n_first, step // b.blocks, step % a.blocks)
    column_index = ir.select(n_first, step % b.blocks, step // a.blocks)
    return _block_at(a, b, row_index, column_index, k_first, k_stop)


@contextmanager
def each_of_pair(spec: Spec, job: Ref, a: Operand, b: Operand, step: Value) -> Iterator[tuple[Block, Value]]:
    """Loop over a step's blocks, each with its number. An odd group of `step_m` or `step_n` ends with a lone block.

    The steps go through one group, then through the same group of the next line, and on to the next group at the end.
    """
    along, group, across = _pairing(spec, job)
    steps_per_group = ir.ceil_div(group, 2) * across
    start, rest = step // steps_per_group * group, step % steps_per_group
    size = ir.minimum(group, along - start)
    line, within = rest // ir.ceil_div(size, 2), rest % ir.ceil_div(size, 2) * 2
    with ir.loop(ir.minimum(size - within, 2)) as number:
        position = start + within + number
        row, column = (position, line) if spec.config.iterate_order is IterateOrder.ORDER_N else (line, position)
        yield _block_at(a, b, row, column, ir.const(0, ir.i64), ir.ceil_div(job.k, job.base_k)), number


def _block_at(a: Operand, b: Operand, row_index: Value, column_index: Value, k_first: Value, k_stop: Value) -> Block:
    row, column = row_index * a.base, column_index * b.base
    rows, columns = ir.minimum(a.base, a.single - row), ir.minimum(b.base, b.single - column)
    return Block(row_index, column_index, row, column, rows, columns, k_first, k_stop)


def strip_of(spec: Spec) -> int:
    """The width of a column of an NZ result."""
    return strip_width(spec.c.dtype, spec.config.is_enable_channel_split)


def result_width(spec: Spec, columns: Value) -> Value:
    """What so many columns of C take in memory."""
    if spec.c.format is CubeFormat.NZ:
        return ir.round_up(columns, strip_of(spec))
    return ir.round_up(columns, c0(spec.c.dtype)) if spec.c.format is CubeFormat.ND_ALIGN else columns


def result_at(spec: Spec, job: Ref, c: Place, block: Block, sequence: Value) -> tuple[Place, Value, Value]:
    """Where a block goes, the bytes between its rows or columns there, and the bytes that it spans.

    A sequential write packs it, after the `sequence` base blocks that the same call wrote before.
    """
    packed = is_on(job.sequential)
    rows, columns = block.rows, block.columns
    if spec.c.format is CubeFormat.NZ:
        strip = strip_of(spec)
        is_padded = spec.config.is_enable_channel_split or spec.c.memory is Memory.L1
        whole = ir.round_up(job.a.org, ROWS) if is_padded else job.a.org
        pitch = ir.select(packed, ir.round_up(rows, ROWS), whole) * strip
        offset, lines, last = block.column * whole + block.row * strip, ir.ceil_div(columns, strip), rows * strip
    elif spec.c.format is CubeFormat.COLUMN_MAJOR:
        pitch = ir.select(packed, rows, job.a.org)
        offset, lines, last = block.column * pitch + block.row, columns, rows
    else:
        if is_interleaved(spec.c):
            whole = interleaved_pitch(spec.c, job.c_layout, result_width(spec, job.c_layout.d))
        else:
            whole = result_width(spec, job.c_pitch)
        pitch = ir.select(packed, result_width(spec, columns), whole)
        offset, lines, last = block.row * pitch + block.column, rows, columns
    offset = ir.select(packed, sequence * job.a.base * job.b.base, offset)
    return c[offset], c.bytes_of(pitch), c.bytes_of((lines - 1) * pitch + last)
