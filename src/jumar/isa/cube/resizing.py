"""Copies to L1 that pad each pixel to a whole block, or keep only the start of each block."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.cube.params import pad_t
from jumar.isa.cube.registers import PADDING
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.records import Instruction

_PADDED = {pad_t(number + 1): nbytes for number, nbytes in enumerate((1, 2, 4, 8, 16))}
_CUT = {pad_t(number + 6): nbytes for number, nbytes in enumerate((4, 8, 16))}
"""For each mode, the bytes of a block that are data."""


@dataclass(frozen=True, eq=False)
class PadBlocks(Instruction):
    """Each `nbytes` of the source start a block, which `padding` fills."""

    dst: Place
    src: Place
    count: Value
    dst_pitch: Value
    padding: Value
    nbytes: int
    pipe = Pipe.MTE2

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.count * self.nbytes, name="src")
        yield Access(self.dst, Use.WRITE, BLOCK_BYTES, ((self.count, self.dst_pitch),), BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.count) as block:
            dst = self.dst.at(block * self.dst_pitch)
            dst.store(ir.splat(self.padding, BLOCK_BYTES // self.padding.dtype.size))
            dst.copy_from(self.src.at(block * self.nbytes), self.nbytes)

    def cost(self, m: Machine) -> float:
        return 0  # Global memory sets the pace.


@dataclass(frozen=True, eq=False)
class CutBlocks(Instruction):
    """The first `nbytes` of each block of `count` bursts, packed."""

    dst: Place
    src: Place
    count: Value
    length: Value
    src_pitch: Value
    nbytes: Value | int
    pipe = Pipe.MTE2

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.length * BLOCK_BYTES, ((self.count, self.src_pitch),), name="src")
        yield Access(self.dst, Use.WRITE, self.count * self.length * self.nbytes, align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.count) as burst, ir.loop(self.length) as block:
            src = self.src.at(burst * self.src_pitch + block * BLOCK_BYTES)
            self.dst.at((burst * self.length + block) * self.nbytes).copy_from(src, self.nbytes)

    def cost(self, m: Machine) -> float:
        return 0


def copy_resized(
    m: Machine, dst: Place, src: Place, mode: pad_t, count: Value, length: Value, src_gap: Value, dst_gap: Value
) -> None:
    m.in_range("the number of bursts", count, 0, 4095)
    if mode in _CUT:
        m.require(dst_gap == 0, "invalid-argument", f"{mode.name} packs what it keeps, so dst's gap must be 0")
        m.issue(CutBlocks(dst, src, count, length, (length + src_gap) * BLOCK_BYTES, _CUT[mode]))
        return
    message = f"{mode.name} needs bursts of 1 block and no gap in src, not {{}} blocks and a gap of {{}}"
    m.require((length == 1) & (src_gap == 0), "invalid-argument", message, length, src_gap)
    word = m.register(PADDING).word
    if mode is not pad_t.PAD_MODE1:
        message = f"{mode.name} pads with the upper 16 bits of the padding value, which differ from the lower"
        m.report(word >> 16 != word & 0xFFFF, "invalid-argument", "warning", message, hint="set both halves")
    padding = word.to(ir.u8) if mode is pad_t.PAD_MODE1 else (word >> 16).to(ir.u16)
    m.issue(PadBlocks(dst, src, count, (dst_gap + 1) * BLOCK_BYTES, padding, _PADDED[mode]))
