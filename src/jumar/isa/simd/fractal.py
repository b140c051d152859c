"""The routine that rearranges a row-major tile of UB into the cube's NZ layout, converting it on the way."""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.isa import numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.simd.registers import DUAL_ISSUE, REGISTER_BYTES
from jumar.isa.simd.transfer import spend_store


def to_fractals(m: Machine, dst: Place, src: Place, rows: int, columns: int, pitch: int) -> None:
    """Each column of blocks becomes one run of `rows` blocks, and the runs lie `pitch` blocks apart."""
    per_block = BLOCK_BYTES // dst.dtype.size
    runs = columns // per_block
    m.touch(Access(src, Use.READ, rows * columns * src.dtype.size, align=BLOCK_BYTES, name="src"))
    m.touch(Access(dst, Use.WRITE, rows * BLOCK_BYTES, ((runs, pitch * BLOCK_BYTES),), BLOCK_BYTES, name="dst"))

    registers = rows * -(-columns * max(src.dtype.size, dst.dtype.size) // REGISTER_BYTES)
    m.spend(registers * DUAL_ISSUE, Unit.LOAD)
    spend_store(m, 2 * registers)
    with ir.loop(rows) as row, ir.loop(runs) as run:
        block = src[row * columns + run * per_block].load(src.dtype[per_block])
        if src.dtype is not dst.dtype:
            block = numerics.convert(block, src.dtype, dst.dtype)
        dst.store(block, (run * pitch + row) * BLOCK_BYTES)
