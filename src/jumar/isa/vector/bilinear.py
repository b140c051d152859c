"""Bilinear interpolation: gather blocks, weight them, and add them up along each row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Value, f16, u32
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT8, UINT16, Operand, Scalar
from jumar.isa.records import A2_A3, Api, Refusal
from jumar.isa.signatures import Signature
from jumar.isa.vector import operations
from jumar.isa.vector.mask import (
    MASK_FORMS,
    MAX_REPEATS,
    Mask,
    MaskArgument,
    is_counting,
    lanes_of,
    leave_normal_mode,
    mask_operand,
    read_mask,
    reset_mask_state,
)
from jumar.isa.vector.streams import Stream
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    MAX_STRIDE,
    VectorInstruction,
    expect_dtype,
    lanes_per_block,
    on_chips,
)

_PER_BLOCK, _LANES = lanes_per_block(f16), lanes_of(f16)


@dataclass(frozen=True, eq=False)
class Interpolate(VectorInstruction):
    dst: Stream
    src0: Place
    offsets: Place
    weights: Place
    mask: Mask
    columns: Value
    rows: Value
    weight_per_block: Value
    scratch: Place

    def footprint(self, m: Machine) -> Iterator[Access]:
        blocks = self.rows * self.columns * BLOCKS_PER_REPEAT
        weights = ir.select(self.weight_per_block, blocks, self.rows * self.columns)
        yield Access(self.offsets, Use.READ, blocks * u32.size, align=BLOCK_BYTES, name="src0_offset")
        yield Access(self.weights, Use.READ, weights * f16.size, align=BLOCK_BYTES, name="src1")
        yield self.dst.strided_access(Use.WRITE, _LANES, self.rows, self.mask, self.mask.extent())
        if not m.chip.is_950:
            # A2 gathers the blocks there, and widens each weight to a block; the older chip keeps only offsets.
            nbytes = blocks * u32.size if m.chip.has_unified_cores else (blocks + weights) * BLOCK_BYTES
            yield Access(self.scratch, Use.WRITE, nbytes, align=BLOCK_BYTES, name="shared_tmp_buffer")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.rows) as row:
            with ir.loop(ir.ceil_div(self.mask.extent(), _PER_BLOCK)) as block:
                total = ir.variable(ir.const(-0.0, f16[_PER_BLOCK]))
                with ir.loop(row * self.columns, (row + 1) * self.columns) as step:
                    total.set(operations.add(total.get(), self._weighted(m, step, step * BLOCKS_PER_REPEAT + block)))
                bits = self.mask.bits(block * _PER_BLOCK, _PER_BLOCK)
                window = self.dst.from_repeat(row, _LANES).window(block * _PER_BLOCK, _PER_BLOCK, True)
                window.store_where(total.get(), bits == bits.dtype.max, lambda: bits.view(ir.bool_[_PER_BLOCK]))

    def _weighted(self, m: Machine, step: Value, index: Value) -> Value:
        source = self.src0.at(self.offsets[index].load())
        m.touch(Access(source, Use.READ, BLOCK_BYTES, align=BLOCK_BYTES, name="src0"))
        weight = self.weights[ir.select(self.weight_per_block, index, step)].load()
        return operations.multiply(source.load(f16[_PER_BLOCK]), ir.splat(weight, _PER_BLOCK))

    def cost(self, m: Machine) -> Value:
        """Each step is a block gather of three cycles, a broadcast, a product and a sum."""
        return (self.rows * self.columns).to(ir.f32) * 6


def _interpolate(
    m: Machine,
    dst: Place,
    src0: Place,
    src0_offset: Place,
    src1: Place,
    mask: MaskArgument,
    h_repeat: Value,
    repeat_mode: Value,
    dst_blk_stride: Value,
    v_r_offset: Value,
    v_repeat: Value,
    shared_tmp_buffer: Place,
) -> None:
    if (src0.dtype, src0_offset.dtype, src1.dtype) != (f16, u32, f16):
        raise Refusal("bilinear_interpolation: src0 and src1 must be float16, and src0_offset uint32")
    expect_dtype(ir.u8, shared_tmp_buffer=shared_tmp_buffer)
    m.in_range("h_repeat", h_repeat, 1, MAX_REPEATS)
    m.in_range("v_repeat", v_repeat, 1, MAX_REPEATS)
    if m.chip.arch in A2_A3:
        # There all the steps are the repeats of one instruction.
        m.in_range("h_repeat * v_repeat", h_repeat * v_repeat, 1, MAX_REPEATS)
        with ir.if_(v_repeat > 1):
            hint = "the stride from one row to the next counts blocks, in 8 bits"
            m.in_range("h_repeat", h_repeat, 1, ir.u8.max // BLOCKS_PER_REPEAT, hint)
            m.in_range("v_r_offset", v_r_offset, _LANES, ir.u8.max * _PER_BLOCK, hint)
    m.in_range("dst_blk_stride", dst_blk_stride, 1, MAX_STRIDE)
    m.in_range("v_r_offset", v_r_offset, _LANES, MAX_STRIDE - 1)
    m.require(v_r_offset % _PER_BLOCK == 0, "misaligned", "v_r_offset is {}, not a multiple of 16", v_r_offset)
    if m.chip.arch in A2_A3 and src1.end is not None:
        groups = (src1.end - src1.address) // (f16.size * BLOCKS_PER_REPEAT)
        message = "src1 has {} weights, but the vendor's header spreads them all with one repeat count of 8 bits"
        hint = "cut src1 to the weights that the call needs"
        m.advise(groups <= MAX_REPEATS, "invalid-argument", message, groups * BLOCKS_PER_REPEAT, hint=hint)
    if not m.chip.is_950:
        leave_normal_mode(m)
        m.barrier(Pipe.V)
    with mask_operand(m, mask):
        lanes = Mask.select(is_counting(m), Mask.leading(read_mask(m).low), read_mask(m))
    rows = Stream("dst", dst, dst_blk_stride, v_r_offset // _PER_BLOCK)
    m.issue(Interpolate(rows, src0, src0_offset, src1, lanes, h_repeat, v_repeat, repeat_mode, shared_tmp_buffer))
    if m.chip.arch is Arch.INFERENCE:
        reset_mask_state(m)


def _overload(mask: Operand) -> Api:
    operands = {
        **dict.fromkeys(("dst", "src0", "src0_offset", "src1"), UB),
        "mask": mask,
        "h_repeat": UINT8,
        "repeat_mode": Scalar(ir.bool_),
        **dict.fromkeys(("dst_blk_stride", "v_r_offset"), UINT16),
        "v_repeat": UINT8,
        "shared_tmp_buffer": UB,
    }
    signature, dtypes = Signature("BilinearInterpolation"), on_chips([f16], [f16], [f16])
    return Api("bilinear_interpolation", signature, operands, _interpolate, pipe=Pipe.V, dtypes=dtypes)


BILINEAR_INTERPOLATION = [_overload(mask) for mask in MASK_FORMS]
