"""Brcb: each element fills a block."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT8, Struct, vendor_struct
from jumar.isa.records import api
from jumar.isa.signatures import Signature
from jumar.isa.sync import flags
from jumar.isa.vector import api_scratch
from jumar.isa.vector.mask import MASK_LANES, MAX_REPEATS, Mask, leave_mask, leave_normal_mode
from jumar.isa.vector.support import (
    BLOCKS_PER_REPEAT,
    EVERY_WIDTH,
    HALVES,
    HALVES_AND_WORDS,
    WORDS,
    VectorInstruction,
    as_bits,
    expect_dtype,
    lanes_per_block,
    on_chips,
    require_aligned,
)

BRCB_REPEAT_PARAMS = vendor_struct(
    "BrcbRepeatParams", Field("dst_blk_stride", ir.u16, 1), Field("dst_rep_stride", ir.u16, 8)
)


@dataclass(frozen=True, eq=False)
class BlockBroadcast(VectorInstruction):
    dst: Place
    src: Place
    repeats: Value
    block_stride: Value
    repeat_stride: Value
    blocks: Value
    """In each repeat: 8, or fewer for the last rows of a library call."""

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.src.bytes_of(self.repeats * self.blocks), name="src0")
        dims = (self.repeats, self.repeat_stride * BLOCK_BYTES), (self.blocks, self.block_stride * BLOCK_BYTES)
        yield Access(self.dst, Use.WRITE, BLOCK_BYTES, dims, align=BLOCK_BYTES, name="dst", apart=True)

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.repeats) as repeat:
            with ir.loop(self.blocks) as block:
                filled = ir.splat(self.src[repeat * BLOCKS_PER_REPEAT + block].load(), lanes_per_block(self.dst.dtype))
                self.dst.store(filled, (repeat * self.repeat_stride + block * self.block_stride) * BLOCK_BYTES)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32)


def _prepare_in_software(m: Machine, block_stride: Value) -> None:
    """Atlas inference has no such instruction. It transposes in the top of UB, or has the scalar unit read src0."""
    leave_normal_mode(m)
    with ir.if_(block_stride == 1):
        api_scratch.borrow(m)
    with ir.else_():
        for pipe in (Pipe.MTE2, Pipe.V, Pipe.MTE3):
            flags.order(m, pipe, Pipe.S)
        flags.order(m, Pipe.S, Pipe.V)


@api(
    "brcb",
    Signature("Brcb"),
    {"dst": UB, "src0": UB, "repeat_times": UINT8, "repeat_params": Struct(BRCB_REPEAT_PARAMS)},
    pipe=Pipe.V,
    dtypes=on_chips(HALVES_AND_WORDS, EVERY_WIDTH, HALVES + WORDS),
)
def BRCB(m: Machine, dst: Place, src0: Place, repeat_times: Value, repeat_params: Ref) -> None:
    expect_dtype(dst.dtype, src0=src0)
    require_aligned(m, src0=src0)
    m.in_range("repeat_times", repeat_times, 0, MAX_REPEATS)
    block_stride, repeat_stride = repeat_params.dst_blk_stride.to(ir.i64), repeat_params.dst_rep_stride.to(ir.i64)
    m.advise(block_stride != 0, "invalid-argument", "dst_blk_stride is 0, which the chip takes as 1")
    block_stride = ir.maximum(block_stride, 1)
    if m.chip.arch is Arch.INFERENCE:
        _prepare_in_software(m, block_stride)
    if not m.chip.is_950:
        leave_mask(m, Mask.leading(MASK_LANES))
    blocks = ir.const(BLOCKS_PER_REPEAT, ir.i64)
    m.issue(BlockBroadcast(as_bits(dst), as_bits(src0), repeat_times, block_stride, repeat_stride, blocks))
