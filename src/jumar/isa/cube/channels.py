"""The 950's copy to L1 for images with few channels, whose pixels are narrower than a block."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.cube.fractals import Batch, require_room, widen_fields
from jumar.isa.cube.nd2nz import read_matrices
from jumar.isa.footprint import Access, Place, Use, round_to_blocks
from jumar.isa.machine import Machine
from jumar.isa.records import Instruction

SMALL_C0 = 4


@dataclass(frozen=True, eq=False)
class ToSmallC0(Instruction):
    """Pack rows of up to four elements, each filled with zeros, and so is a matrix's last block.

    Pitches are in bytes. With `transposed` the source is column-major, and `src_pitch` leads to its next column.
    """

    dst: Place
    src: Place
    rows: Value
    cols: Value
    src_pitch: Value
    batch: Batch
    transposed: bool
    pipe = Pipe.MTE2

    def __post_init__(self) -> None:
        widen_fields(self, "rows", "cols", "src_pitch")

    @property
    def _matrix_bytes(self) -> Value:
        return round_to_blocks(self.dst.bytes_of(self.rows * SMALL_C0))

    def footprint(self, m: Machine) -> Iterator[Access]:
        batch = self.batch
        yield read_matrices(self.src, self.rows, self.cols, self.src_pitch, batch, self.transposed)
        yield Access(
            self.dst, Use.WRITE, self._matrix_bytes, ((batch.count, batch.dst_pitch),), BLOCK_BYTES, name="dst"
        )

    def meaning(self, m: Machine) -> None:
        require_room(m, self.dst, self._matrix_bytes)
        with ir.loop(self.batch.count) as matrix:
            dst, src = self.dst.at(matrix * self.batch.dst_pitch), self.src.at(matrix * self.batch.src_pitch)
            ir.fill(dst.memory, dst.address, 0, self._matrix_bytes)
            with ir.loop(self.rows) as row, ir.loop(self.cols) as column:
                line, along = (column, row) if self.transposed else (row, column)
                dst[row * SMALL_C0 + column].store(src.at(line * self.src_pitch)[along].load())
