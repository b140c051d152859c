"""How `mmad` unpacks its operands into float32, in the order in which its inner loop reads them."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.cube.fractals import FRACTAL, ROWS, WIDE, Tiled, c0, index
from jumar.isa.cube.loads import SPARSE_INDICES, scales_of
from jumar.isa.cube.transposition import transpose
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine

SCALE_SPAN = 32
"""The elements along K that share a block scale."""
HF32_OFF, HF32_TIES_AWAY, HF32_TIES_EVEN = range(3)


def hf32_mode(enabled: Value | bool, ties_away: Value | bool) -> Value:
    return ir.select(enabled, ir.select(ties_away, index(HF32_TIES_AWAY), HF32_TIES_EVEN), HF32_OFF)


def plane_offset(plane_bytes: int, row: Value, k: Value) -> Value:
    """Of an unpacked element of A. A plane has 16 steps of K for every row, so a shallow A takes little cache."""
    return (k >> 4) * plane_bytes + (row * ROWS + (k & 15)) * 4


@dataclass(frozen=True, eq=False)
class Unpacker:
    m: Machine
    operand: Tiled
    depth: Value
    scaled: bool
    hf32: Value | None
    sparse: bool = False

    @property
    def _dtype(self) -> DType:
        return self.operand.place.dtype

    def rows(self, dst: Place, plane_bytes: int, first_row: Value, rows: Value, first_k: Value, depth: Value) -> None:
        """Write rows of A, in planes."""
        width, code = c0(self._dtype), ir.unsigned(max(self._dtype.bits, 8))
        with ir.loop(rows) as number, ir.loop(0, depth, width) as k:
            row = first_row + number
            fractal = self.operand.fractal(row >> 4, (first_k + k) // width)
            codes = fractal.load(code[BLOCK_BYTES // code.size], (row & 15) << 5)
            values = self._values(numerics.unpack_nibbles(codes) if self._dtype.bits == 4 else codes)
            if self.scaled:
                count = width // SCALE_SPAN
                at = (row & 15) * 2 + (first_k + k) // SCALE_SPAN % 2
                scales = numerics.widen(self._scale_pairs(row >> 4, first_k + k).load(ir.u8[2], at), ir.e8m0)
                values *= ir.shuffle(scales, [lane // SCALE_SPAN % count for lane in range(width)])
            for at in range(0, width, ROWS):
                dst.store(values[at : min(at + ROWS, width)], plane_offset(plane_bytes, number, k + at))

    def columns(self, dst: Place, pitch: int, group: Value, first_k: Value, depth: Value) -> None:
        """Write 16 columns of B: a vector for each k, `pitch` bytes apart."""
        bits = self._dtype.bits
        word_type = ir.u16 if bits == 16 else ir.u32
        per_word = word_type.bits // bits
        span = c0(self._dtype) * (2 if self.sparse else 1)
        with ir.loop(0, depth, span) as k:
            fractal = self.operand.fractal(group, (first_k + k) // span)
            vectors = [fractal.load(word_type[WIDE // word_type.size], at) for at in range(0, FRACTAL, WIDE)]
            turned = transpose(vectors, c0(word_type))
            words = [vector[at : at + ROWS] for vector in turned for at in range(0, vector.lanes, ROWS)]
            out = dst.at(k * pitch)
            if self.sparse:
                self._expand(out, pitch, fractal, words)
                return
            scales = self._column_scales(group, first_k + k) if self.scaled else None
            with ir.loop(per_word) as part:
                for number, word in enumerate(words):
                    codes = (word >> part.to(word_type) * bits).to(ir.unsigned(max(bits, 8)))
                    values = self._values(codes & 15 if bits == 4 else codes)
                    if scales:
                        values *= scales[number * per_word // SCALE_SPAN]
                    out.at(part * pitch).store(values, number * per_word * pitch)

    def _expand(self, dst: Place, pitch: int, fractal: Place, words: list[Value]) -> None:
        """Put each pair of kept weights back among its four places, with zeros in the others."""
        indices = self.m.register(SPARSE_INDICES)[fractal.address // FRACTAL]
        with ir.loop(2) as pair:
            for number, word in enumerate(words):
                shift = pair.to(ir.u32)
                where = indices[number // 4 :: 2] >> (shift * 4 + number % 4 * 8)
                first, second = (((word >> shift * 16 + at).to(ir.i8)).to(ir.f32) for at in (0, 8))
                for place in range(4):
                    values = ir.select((where & 3) == place, first, 0.0)
                    values += ir.select((where >> 2 & 3) + 1 == place, second, 0.0)
                    dst.at(pair * 4 * pitch).store(values, (number * 8 + place) * pitch)

    def _scale_pairs(self, group: Value, k: Value) -> Place:
        pairs = ir.ceil_div(self.depth, 2 * SCALE_SPAN)
        return scales_of(self.operand.place).at((group * pairs + k // (2 * SCALE_SPAN)) * BLOCK_BYTES)

    def _column_scales(self, group: Value, k: Value) -> list[Value]:
        pairs = self._scale_pairs(group, k).load(ir.u16[ROWS])
        first = (k // SCALE_SPAN % 2).to(ir.u16)
        steps = range(c0(self._dtype) // SCALE_SPAN)
        return [numerics.widen((pairs >> (first + step) * 8).to(ir.u8), ir.e8m0) for step in steps]

    def _values(self, codes: Value) -> Value:
        return numerics.widen(codes if self.hf32 is None else self._to_hf32(codes, self.hf32), self._dtype)

    def _to_hf32(self, bits: Value, mode: Value) -> Value:
        dropped = 13 if self.m.chip.is_950 else 12
        half = 1 << dropped - 1
        carry = ir.select(mode == HF32_TIES_EVEN, (bits >> dropped & 1) + (half - 1), half)
        finite = (bits & 0x7FFFFFFF) < 0x7F800000
        return ir.select(finite & (mode != HF32_OFF), (bits + carry) >> dropped << dropped, bits)
