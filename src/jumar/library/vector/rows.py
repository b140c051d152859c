"""Work on the rows of a float32 matrix: reducing each to a number, and applying that number back to it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.reduce.folds import Fold
from jumar.isa.reduce.partial import ReduceGroups, ReduceRepeats
from jumar.isa.reorder.broadcast import BlockBroadcast
from jumar.isa.reorder.copy import copying
from jumar.isa.vector.arithmetic import ADD, MAX
from jumar.isa.vector.engine import Work, issue_counted, issue_run
from jumar.isa.vector.family import Family
from jumar.isa.vector.mask import Mask, Run, lanes_of
from jumar.isa.vector.streams import Stream, Table
from jumar.isa.vector.support import BLOCKS_PER_REPEAT, as_bits, lanes_per_block
from jumar.library.vector.scratch import pieces

PER_BLOCK, PER_REPEAT = lanes_per_block(ir.f32), lanes_of(ir.f32)
NZ_STRIP = 16
# From this width on, the vendor first reduces each block of a row's first eight repeats.
_WIDE = BLOCKS_PER_REPEAT * PER_REPEAT
_BASIC_BLOCK_WIDTH = 2048


def _index(number: Number) -> Value:
    return ir.coerce(number, ir.i64)


@dataclass(frozen=True, eq=False)
class Rows:
    """A matrix, seen as strips of columns. In the NZ format the strips are 16 wide, and `height` rows apart."""

    place: Place
    count: Value
    width: Value
    height: Value | None = None

    @property
    def strip_width(self) -> int:
        return PER_REPEAT if self.height is None else NZ_STRIP

    @property
    def pitch(self) -> Value:
        """In elements."""
        return self.width if self.height is None else _index(NZ_STRIP)

    @property
    def strides(self) -> tuple[Number, Number]:
        """For repeats that go down a strip."""
        return 1, self.pitch // PER_BLOCK

    def strip(self, column: Number) -> Place:
        return self.place[column if self.height is None else column * self.height]

    def part(self, first: Value, count: Value) -> Rows:
        return replace(self, place=self.place[first * self.pitch], count=count)


def _repeat(m: Machine, work: Work, lanes: Number, repeats: Number, *strides: tuple[Number, Number]) -> None:
    """Repeat strides become run-time values, so that the uses of an operation share one routine."""
    strided = work.with_strides([(block, _index(repeat)) for block, repeat in strides])
    issue_run(m, strided, Run(0, _index(repeats), Mask.leading(lanes)))


def check_basic_block(m: Machine, rows: Value, width: Value) -> None:
    """The vendor's `basic_block` sequences skip a partial repeat, and keep the stride between rows in 8 bits."""
    is_whole, is_short = width % PER_REPEAT == 0, width < _BASIC_BLOCK_WIDTH
    widths = f"a multiple of {PER_REPEAT} below {_BASIC_BLOCK_WIDTH}"
    hint = "leave basic_block off for this shape"
    if not m.chip.is_950:
        message = f"basic_block needs a last axis that is {widths}, not {{}}"
        m.require(is_whole & (is_short | (rows <= 1)), "invalid-argument", message, width, hint=hint)
    message = f"the vendor documents basic_block for rows in eights and a last axis that is {widths}, not {{}} by {{}}"
    m.advise(is_whole & is_short & (rows % 8 == 0), "invalid-argument", message, rows, width, hint=hint)


def map_rows(m: Machine, family: Family, dst: Rows, src: Rows, *options: Any, then_wait: bool = True) -> None:
    if dst.height is None:
        family.over(m, dst.count * dst.width, dst.place, src.place, *options)
    else:
        with ir.loop(0, dst.width, NZ_STRIP) as column:
            family.over(m, dst.count * NZ_STRIP, dst.strip(column), src.strip(column), *options)
    if then_wait:
        m.barrier(Pipe.V)


def reduce_repeats(
    m: Machine, fold: Fold, dst: Place, src: Place, lanes: Number, repeats: Number, stride: Number = BLOCKS_PER_REPEAT
) -> None:
    """One number for each repeat, packed."""
    stream = Stream("src", src, 1, _index(stride))
    m.issue(ReduceRepeats(fold, dst, stream, _index(1), _index(repeats), Mask.leading(lanes)))


def fold_strips(m: Machine, fold: Fold, into: Rows, src: Rows, first: Number, stop: Value) -> None:
    """Fold these columns of `src` onto the first strip of `into`, a strip at a time."""
    family = ADD if fold is Fold.SUM else MAX
    with ir.loop(first, stop, src.strip_width) as column:
        work = family.plan(m, into.place, src.strip(column), into.place)
        lanes = ir.minimum(stop - column, src.strip_width)
        _repeat(m, work, lanes, src.count, into.strides, src.strides, into.strides)
        m.barrier(Pipe.V)


def _fold_wide_rows(m: Machine, fold: Fold, lanes: Rows, src: Rows, whole: Value) -> None:
    full, family = Mask.leading(PER_REPEAT), ADD if fold is Fold.SUM else MAX
    with ir.loop(src.count) as row:
        stream = Stream("src", src.place[row * src.width])
        total, repeats = lanes.place[row * PER_REPEAT], _index(_WIDE // PER_REPEAT)
        m.issue(ReduceGroups(fold, total, stream, _index(1), repeats, full, in_pairs=False))
    m.barrier(Pipe.V)
    with ir.loop(src.count) as row:
        total = lanes.place[row * PER_REPEAT]
        work = family.plan(m, total, src.place[row * src.width + _WIDE], total)
        _repeat(m, work, PER_REPEAT, (whole - _WIDE) // PER_REPEAT, (1, 0), (1, BLOCKS_PER_REPEAT), (1, 0))
    m.barrier(Pipe.V)


def reduce_rows(m: Machine, fold: Fold, dst: Place, src: Rows, columns: Value, scratch: Place) -> None:
    """The maximum or the sum of each row's first columns, packed. `scratch` holds one strip."""
    lanes = Rows(scratch, src.count, _index(src.strip_width))
    used = ir.minimum(columns, src.strip_width)
    is_wide = (columns >= _WIDE) & (src.height is None)
    whole = columns - columns % PER_REPEAT
    if src.height is None:
        with ir.if_(is_wide):
            _fold_wide_rows(m, fold, lanes, src, whole)
    with ir.if_(~is_wide):
        _repeat(m, copying(scratch, src.place), used, src.count, lanes.strides, src.strides)
        m.barrier(Pipe.V)
    fold_strips(m, fold, lanes, src, ir.select(is_wide, whole, used), columns)
    reduce_repeats(m, fold, dst, scratch, used, src.count, lanes.strides[1])
    m.barrier(Pipe.V)


def sum_rows_by_blocks(m: Machine, dst: Place, src: Rows, columns: Value, scratch: Place) -> None:
    """As `reduce_rows` sums, but each block first, then the blocks of a row's repeats, and its last columns apart."""
    rest, one, totals, later = columns % PER_REPEAT, _index(1), scratch, scratch[src.count * PER_BLOCK]
    with ir.loop(0, columns - rest, PER_REPEAT) as column:
        into = totals[ir.select(column == 0, 0, src.count * PER_BLOCK)]
        stream = Stream("src", src.strip(column), 1, src.strides[1])
        m.issue(ReduceGroups(Fold.SUM, into, stream, one, src.count, Mask.leading(PER_REPEAT), in_pairs=False))
        m.barrier(Pipe.V)
        with ir.if_(column > 0):
            ADD.step(m, src.count * PER_BLOCK, totals, totals, later)
    has_whole = columns >= PER_REPEAT
    with ir.if_(has_whole):
        reduce_repeats(m, Fold.SUM, dst, totals, PER_BLOCK, src.count, 1)
    with ir.if_(rest > 0):
        into = replace(dst, address=ir.select(has_whole, later.address, dst.address))
        reduce_repeats(m, Fold.SUM, into, src.strip(columns - rest), rest, src.count, src.strides[1])
        m.barrier(Pipe.V)
        with ir.if_(has_whole):
            ADD.over(m, src.count, dst, dst, later)
    m.barrier(Pipe.V)


def spread_to_blocks(m: Machine, dst: Place, src: Place, count: Value, then_wait: bool = True) -> None:
    """Each of `count` numbers fills a block."""
    dst, src = as_bits(dst), as_bits(src)
    full, one, rest = _index(BLOCKS_PER_REPEAT), _index(1), count % BLOCKS_PER_REPEAT
    for first, repeats, blocks in ((_index(0), count // full, full), (count - rest, one, rest)):
        m.issue(BlockBroadcast(dst.at(first * BLOCK_BYTES), src[first], repeats, one, full, blocks))
    if then_wait:
        m.barrier(Pipe.V)


def apply_to_rows(m: Machine, family: Family, dst: Rows, src: Rows, blocks: Place, then_wait: bool = True) -> None:
    """`dst = src op blocks`, with a block for each row. Repeats go along the rows or down them, as is longer."""
    along = (dst.width > dst.count * PER_REPEAT) & (dst.height is None)
    with ir.if_(along):
        with ir.loop(dst.count) as row:
            work = family.plan(m, dst.place[row * dst.width], src.place[row * src.width])
            block = Table("the row's block", blocks[row * PER_BLOCK], PER_BLOCK)
            issue_counted(m, replace(work, scalars=(block,)), dst.width)
    with ir.else_():
        with pieces(dst.width, _index(dst.strip_width)) as (column, lanes):
            work = family.plan(m, dst.strip(column), src.strip(column), blocks)
            _repeat(m, work, lanes, dst.count, dst.strides, src.strides, (0, 1))
    if then_wait:
        m.barrier(Pipe.V)
