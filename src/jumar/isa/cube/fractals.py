"""Fractals, the 16 rows of 32 bytes in which the cube's memories hold a matrix, and how to transpose them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Chip
from jumar.ir import DType, Memory, Value
from jumar.isa.cube.transposition import transpose
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number

ROWS = 16
FRACTAL = ROWS * BLOCK_BYTES
RESULT_ROW = ROWS * 4
"""The bytes in one row of a fractal of 32-bit results."""
WORDS = BLOCK_BYTES // 4
"""The 32-bit words in one row of a fractal."""
WIDE = 2 * BLOCK_BYTES
"""The bytes of the vectors that move fractals."""


def c0(dtype: DType) -> int:
    """The elements in one row of a fractal."""
    return 8 * BLOCK_BYTES // dtype.bits


def square(dtype: DType) -> int:
    """The side of the smallest square of whole fractals, which is what a transposition turns."""
    return max(ROWS, c0(dtype))


def index(number: Number) -> Value:
    return ir.coerce(number, ir.i64)


def widen_fields(record: object, *names: str) -> None:
    """Make these fields of a frozen record run-time integers, so that one routine serves every size."""
    for name in names:
        value = getattr(record, name)
        object.__setattr__(record, name, tuple(map(index, value)) if isinstance(value, tuple) else index(value))


def require_room(m: Machine, place: Place, nbytes: Number) -> None:
    """Strides that overlap would let a matrix far larger than its memory pass the bounds check, and take hours."""
    room = m.chip.memory_bytes[place.memory.name]
    message = f"this matrix takes {{}} bytes, but {place.memory.name} holds {room}"
    m.require(index(nbytes) <= room, "out-of-bounds", message, index(nbytes), hint="move a smaller block")


def scratch(dtype: DType, offset: Number = 0) -> Place:
    return Place(Memory.SCRATCH, dtype, index(offset))


@dataclass(frozen=True, eq=False)
class Batch:
    """Several matrices in one instruction, and the bytes from one to the next."""

    count: Number = 1
    src_pitch: Number = 0
    dst_pitch: Number = 0

    def __post_init__(self) -> None:
        widen_fields(self, "count", "src_pitch", "dst_pitch")


ONE_MATRIX = Batch()


@dataclass(frozen=True, eq=False)
class Tiled:
    """An operand in L0A or L0B. A fractal holds 16 rows of A, or 16 columns of B, and each runs along K."""

    place: Place
    row_step: Number
    """Bytes to the next 16 rows."""
    k_step: Number
    """Bytes to the next fractal along K."""

    def __post_init__(self) -> None:
        widen_fields(self, "row_step", "k_step")

    def fractal(self, row_group: Number, k_group: Number) -> Place:
        return self.place.at(self.row_step * row_group + self.k_step * k_group)


def tiled(chip: Chip, place: Place, rows: Number, depth: Number) -> Tiled:
    """The layout in which `mmad` reads an operand: Zn in L0B, and in L0A Nz on the 950 and Zz before it."""
    if place.memory is Memory.L0A and not chip.is_950:
        return Tiled(place, ir.ceil_div(index(depth), c0(place.dtype)) * FRACTAL, FRACTAL)
    return Tiled(place, FRACTAL, ir.ceil_div(index(rows), ROWS) * FRACTAL)


def store_transposed(dst: Place, dst_step: Number, src: Place, src_step: Number) -> None:
    """Transpose `square` rows of 32 bytes. The steps lead to the next fractal of the source and of the result.

    With 32-bit elements the result is the first eight rows of two fractals; otherwise it is whole fractals.
    """
    bits = src.dtype.bits
    lane = ir.unsigned(max(bits, 8))
    starts = [src_step * (at // FRACTAL) + at % FRACTAL for at in range(0, square(src.dtype) * BLOCK_BYTES, WIDE)]
    vectors = [src.load(lane[WIDE // lane.size], start) for start in starts]
    turned = _transpose_nibbles(vectors) if bits == 4 else transpose(vectors, BLOCK_BYTES // lane.size)
    if bits == 32:
        for row in range(0, 8, 2):
            for half in (0, 1):
                lanes = [start + 8 * half + step for start in (0, ROWS) for step in range(8)]
                dst.store(ir.shuffle(turned[row], lanes, turned[row + 1]), dst_step * half + row * BLOCK_BYTES)
        return
    for number, vector in enumerate(turned):
        group, at = divmod(number * WIDE, FRACTAL)
        dst.store(vector, dst_step * group + at)


def _transpose_nibbles(row_pairs: Sequence[Value]) -> list[Value]:
    """Turn each 2 x 2 of nibbles where it lies; what is left is a transposition of bytes."""
    interleaved = [lane // 2 + lane % 2 * BLOCK_BYTES for lane in range(WIDE)]
    rows = []
    for pair in row_pairs:
        even, odd = pair[:BLOCK_BYTES], pair[BLOCK_BYTES:]
        rows.append(ir.shuffle((even & 15) | (odd << 4), interleaved, (even >> 4) | (odd & 0xF0)))
    return transpose(rows, WIDE)
