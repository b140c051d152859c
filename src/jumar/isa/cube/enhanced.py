"""The enhanced copy, with which the inference chip takes results out of L0C: it has no fixpipe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import DType, Memory, Ref, Value
from jumar.isa import numerics
from jumar.isa.cube.fixpipe import as_bytes, shifted, shifted_if_asked
from jumar.isa.cube.fractals import ROWS, index
from jumar.isa.cube.params import BlockMode, DeqScale, in_ranges
from jumar.isa.cube.support import B8
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.records import Instruction, Refusal

_MODES: dict[tuple[DType, DType], tuple[DeqScale, ...]] = {
    **{(dtype, dtype): (DeqScale.DEQ_NONE,) for dtype in (ir.f32, ir.i32, ir.u32)},
    (ir.f16, ir.f16): (DeqScale.DEQ_NONE, DeqScale.DEQ),
    (ir.f32, ir.f16): (DeqScale.DEQ_NONE,),
    (ir.i32, ir.f16): (DeqScale.DEQ, DeqScale.VDEQ, DeqScale.DEQ16, DeqScale.VDEQ16),
    (ir.i32, ir.i16): (DeqScale.DEQ16, DeqScale.VDEQ16),
    **{(ir.i32, byte): (DeqScale.DEQ8, DeqScale.VDEQ8) for byte in B8},
}
_TABLES = {DeqScale.VDEQ: ir.u16, DeqScale.VDEQ8: ir.u64, DeqScale.VDEQ16: ir.u64}
_SIGN_BIT, _RELU_BIT = 46, 47
_WHOLE_BLOCKS = 2


@dataclass(frozen=True, eq=False)
class EnhancedCopy(Instruction):
    """`bursts` runs of `rows` rows of 16 results. `scale` is one word, or a table with 16 of them for each burst."""

    dst: Place
    src: Place
    bursts: Value
    rows: Value
    dst_pitch: Value
    dst_row_pitch: Value
    src_pitch: Value
    mode: DeqScale
    scale: Value | Place
    relu: Value
    pipe = Pipe.V

    def footprint(self, m: Machine) -> Iterator[Access]:
        row_bytes, bursts = ROWS * self.src.dtype.size, self.bursts
        yield Access(self.src, Use.READ, self.rows * row_bytes, ((bursts, self.src_pitch),), row_bytes, name="src")
        if isinstance(self.scale, Place):
            yield Access(self.scale, Use.READ, self.scale.bytes_of(bursts * ROWS), align=BLOCK_BYTES, name="the scales")
        nbytes, dims = ROWS * self.dst.dtype.size, ((bursts, self.dst_pitch), (self.rows, self.dst_row_pitch))
        yield Access(self.dst, Use.WRITE, nbytes, dims, min(nbytes, BLOCK_BYTES), name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.bursts) as burst:
            scale = self.scale
            word = scale[burst * ROWS].load(scale.dtype[ROWS]) if isinstance(scale, Place) else ir.splat(scale, ROWS)
            with ir.loop(self.rows) as row:
                values = self.src.at(burst * self.src_pitch)[row * ROWS].load(self.src.dtype[ROWS])
                self.dst.store(self._converted(values, word), burst * self.dst_pitch + row * self.dst_row_pitch)

    def _converted(self, values: Value, word: Value) -> Value:
        dtype = self.dst.dtype
        if self.mode is DeqScale.DEQ_NONE:
            values = values if dtype is values.dtype else numerics.convert(values, values.dtype, dtype)
            return ir.select(self.relu & (values < 0), 0, values)
        if dtype is ir.i16:
            scaled = shifted(values, word)
        elif self.mode in (DeqScale.DEQ, DeqScale.VDEQ):
            scaled = values.to(ir.f32) * word.to(ir.u16).view(ir.f16[ROWS]).to(ir.f32)
        else:
            scaled = shifted_if_asked(values, word).to(ir.f32) * word.to(ir.u32).view(ir.f32[ROWS])
        scaled = ir.select(self.relu & (scaled < 0), 0, scaled)
        if dtype is ir.f16:
            return numerics.narrow(scaled, dtype, numerics.Rounding.RINT, saturate=True)
        return (scaled if dtype is ir.i16 else as_bytes(scaled, word)).to(dtype)

    def cost(self, m: Machine) -> Value:
        return (self.bursts * self.rows).to(ir.f32) * (ROWS * self.src.dtype.size / 256)


def _scale_and_relu(mode: DeqScale, dtype: DType, enhanced: Ref) -> tuple[Value | Place, Value]:
    word, relu = enhanced.deq_value_in, enhanced.is_relu_in
    if mode in _TABLES:
        return Place(Memory.UB, _TABLES[mode], enhanced.deq_tensor_addr.to(ir.i64)), relu
    if mode in (DeqScale.DEQ8, DeqScale.DEQ16):
        return word | (dtype is ir.i8) << _SIGN_BIT, relu | ((word >> _RELU_BIT & 1) == 1)
    return word, relu


def copy_results(m: Machine, dst: Place, src: Place, blocks: Ref, enhanced: Ref) -> None:
    modes = _MODES.get((src.dtype, dst.dtype))
    if modes is None:
        have = ", ".join(f"{a} to {b}" for a, b in _MODES)
        raise Refusal(f"data_copy from CO1 cannot turn {src.dtype} into {dst.dtype}; it turns {have}")
    message = "a copy from CO1 needs BLOCK_MODE_MATRIX; BLOCK_MODE_VECTOR, the chip's only other mode, is not simulated"
    m.require(enhanced.block_mode == int(BlockMode.BLOCK_MODE_MATRIX), "invalid-argument", message)
    bursts, fractals, src_gap, dst_gap = in_ranges(
        m, blocks, block_count=4095, block_len=65535, src_stride=65535, dst_stride=65535
    )
    rows, row_pitch = fractals * ROWS, index(ROWS * dst.dtype.size)
    if dst.dtype.bits == 8:
        (half,) = in_ranges(m, enhanced, sid_store_mode_in=_WHOLE_BLOCKS)
        dst, row_pitch = dst.at(half % 2 * ROWS), ir.select(half == _WHOLE_BLOCKS, row_pitch, BLOCK_BYTES)
    pitches = rows * row_pitch + dst_gap * BLOCK_BYTES, row_pitch, src.bytes_of((fractals + src_gap) * ROWS * ROWS)
    is_known = ir.as_value(False)
    for mode in modes:
        is_chosen = enhanced.deq_scale == int(mode)
        is_known |= is_chosen
        with ir.if_(is_chosen):
            m.issue(EnhancedCopy(dst, src, bursts, rows, *pitches, mode, *_scale_and_relu(mode, dst.dtype, enhanced)))
    names = " or ".join(mode.name for mode in modes)
    m.require(is_known, "invalid-argument", f"deq_scale must be {names} to turn {src.dtype} into {dst.dtype}")
