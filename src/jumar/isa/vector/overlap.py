"""The rule for a source that shares bytes with the destination, which the sanitizer enforces.

Within a repeat the two coincide or are apart, and no repeat reads what an earlier one wrote.
"""

from __future__ import annotations

from jumar import ir
from jumar.ir import Memory, Value
from jumar.isa.machine import Machine
from jumar.isa.vector.mask import BLOCK_BYTES
from jumar.isa.vector.streams import Stream

_MARK = ir.i32


def check_overlap(
    m: Machine, dst: Stream, source: Stream, lanes: int, repeats: Value, extent: Value, accumulates: bool
) -> None:
    """`extent` is the number of lanes that each repeat reaches."""
    written, read = (_grid(stream, lanes, extent) for stream in (dst, source))
    clash = m.routine(_first_clash, written, read, repeats)
    is_allowed = accumulates & ((written[1] == 0) | (read[1] == 0))
    m.report(
        (clash >= 0) & ~is_allowed,
        "invalid-argument",
        "error",
        source.name + " overlaps dst at UB address {}, so the result is undefined",
        clash,
        hint="a source may coincide with dst exactly, but no repeat may read what an earlier one wrote",
    )


Grid = tuple[Value, ...]
"""The address, the repeat stride, the block stride and the blocks of one repeat. The first three are in bytes."""


def _grid(stream: Stream, lanes: int, extent: Value) -> Grid:
    blocks = ir.ceil_div(extent, stream.per_block)
    parts = (stream.place.address, stream.repeat_bytes(lanes), stream.block_stride * BLOCK_BYTES, blocks)
    return tuple(ir.coerce(part, ir.i64) for part in parts)


def _end(grid: Grid, repeats: Value) -> Value:
    return _block(grid, repeats - 1, grid[3] - 1) + BLOCK_BYTES


def _block(grid: Grid, repeat: Value, block: Value) -> Value:
    return grid[0] + repeat * grid[1] + block * grid[2]


def _mark(address: Value) -> Value:
    return address // BLOCK_BYTES * _MARK.size


def _first_clash(m: Machine, written: Grid, read: Grid, repeats: Value) -> Value:
    """The address of a block that breaks the rule, or -1. Each block is marked with the first slot to write it."""
    clash = ir.variable(-1, ir.i64)
    is_same = (written[0] == read[0]) & (written[1] == read[1]) & (written[2] == read[2])
    is_in_place = is_same & (written[2] == BLOCK_BYTES) & (written[1] >= 8 * BLOCK_BYTES)
    with ir.if_((written[0] < _end(read, repeats)) & (read[0] < _end(written, repeats)) & ~is_in_place):
        start = _mark(ir.minimum(written[0], read[0]))
        ir.fill(Memory.SCRATCH, start, 0, _mark(ir.maximum(_end(read, repeats), _end(written, repeats))) - start)
        with ir.loop(repeats) as repeat:
            with ir.loop(written[3]) as block:
                mark = _mark(_block(written, repeat, block))
                with ir.if_(ir.load(Memory.SCRATCH, mark, _MARK) == 0):
                    ir.store(Memory.SCRATCH, mark, (repeat * 8 + block + 1).to(_MARK))
            with ir.loop(read[3]) as block:
                address = _block(read, repeat, block)
                writer = ir.load(Memory.SCRATCH, _mark(address), _MARK)
                with ir.if_((writer != 0) & (writer != repeat * 8 + block + 1) & (clash.get() < 0)):
                    clash.set(address)
    return clash.get()
