"""GatherMask: pack together the elements whose bits are set."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.members import DeclaredField
from jumar.isa.operands import UB, UINT32, Operand, Scalar, Static, Struct, vendor_struct
from jumar.isa.records import Api, api
from jumar.isa.signatures import Out, Signature, types_of
from jumar.isa.sync import flags
from jumar.isa.vector.mask import Mask, lanes_of, leave_mask, leave_normal_mode
from jumar.isa.vector.support import (
    BYTES,
    HALVES,
    HALVES_AND_WORDS,
    WORDS,
    VectorInstruction,
    as_bits,
    expect_dtype,
    lanes_per_block,
    on_chips,
)

# The bits of the built-in patterns 1 to 7, a byte for each, from the second byte on.
_PATTERNS = 0xFF88442211AA5500
_CYCLES_PER_REPEAT = 2
_KEPT = Register("gather_mask count", ir.u64)


class GatherMaskMode(IntEnum):
    """Reserved by the vendor."""

    DEFAULT = 0

    @property
    def cpp_values(self) -> dict[str, int]:
        return {"VERSION_V1": 0, "VERSION_V2": 1, "DEFAULT": 1}


GATHER_MASK_PARAMS = vendor_struct(
    "GatherMaskParams",
    Field("src0_block_stride", ir.u8, 1),
    DeclaredField("repeat_times", ir.u16, 1, cpp_type="uint16_t", cpp_default=0),
    DeclaredField("src0_repeat_stride", ir.u16, cpp_type="uint16_t", cpp_default=8),
    DeclaredField("src1_repeat_stride", ir.u8, cpp_type="uint8_t", cpp_default=8),
)


@dataclass(frozen=True, eq=False)
class Compress(VectorInstruction):
    """Each repeat has `length` elements, and the last has `last_length`. Strides are in bytes.

    `pattern` is a tensor of bits, or a byte that repeats.
    """

    dst: Place
    src: Place
    pattern: Place | Value
    repeats: Value
    length: Value
    last_length: Value
    block_stride: Value
    repeat_stride: Value
    pattern_stride: Value

    @property
    def per_block(self) -> int:
        return lanes_per_block(self.src.dtype)

    def footprint(self, m: Machine) -> Iterator[Access]:
        last = ir.maximum(self.repeats - 1, 0)
        for first, repeats, length in ((0, last, self.length), (last, self.repeats - last, self.last_length)):
            src, outer = self.src.at(first * self.repeat_stride), (repeats, self.repeat_stride)
            blocks = length // self.per_block
            yield Access(src, Use.READ, BLOCK_BYTES, (outer, (blocks, self.block_stride)), BLOCK_BYTES, name="src0")
            rest = self.src.bytes_of(length % self.per_block)
            yield Access(src.at(blocks * self.block_stride), Use.READ, rest, (outer,), BLOCK_BYTES, name="src0")
            if isinstance(self.pattern, Place):
                bits, dims = self.pattern.at(first * self.pattern_stride), ((repeats, self.pattern_stride),)
                yield Access(bits, Use.READ, ir.ceil_div(length, 8), dims, BLOCK_BYTES, name="src1_pattern")

    @contextmanager
    def _each_block(self) -> Iterator[tuple[Place, Value]]:
        with ir.loop(self.repeats) as repeat:
            length = ir.select(repeat == self.repeats - 1, self.last_length, self.length)
            with ir.loop(ir.ceil_div(length, self.per_block)) as block:
                if isinstance(self.pattern, Place):
                    offset = repeat * self.pattern_stride + block * (self.per_block // 8)
                    bits = self.pattern.load(ir.unsigned(self.per_block), offset).to(ir.i64)
                else:
                    bits = self.pattern * 0x01010101
                inside = (1 << ir.minimum(length - block * self.per_block, self.per_block)) - 1
                yield self.src.at(repeat * self.repeat_stride + block * self.block_stride), bits & inside

    def meaning(self, m: Machine) -> None:
        total = ir.variable(0, ir.i64)
        with self._each_block() as (_, bits):
            total.set(total.get() + ir.unary("popcount", bits))
        m.touch(Access(self.dst, Use.WRITE, self.dst.bytes_of(total.get()), align=BLOCK_BYTES, name="dst"))
        m.register(_KEPT).set(total.get())
        kept = ir.variable(0, ir.i64)
        with self._each_block() as (block, bits):
            left = ir.variable(bits)
            # If dst overlaps the pattern, this pass reads other bits than those that were counted.
            with ir.while_(lambda: (left.get() != 0) & (kept.get() < total.get())):
                self.dst[kept.get()].store(block[ir.unary("ctz", left.get())].load())
                kept.set(kept.get() + 1)
                left.set(left.get() & left.get() - 1)

    def cost(self, m: Machine) -> Value:
        return (self.repeats * ir.ceil_div(self.length, lanes_of(self.src.dtype))).to(ir.f32) * _CYCLES_PER_REPEAT


def bits_of_pattern(number: Value) -> Value:
    return (ir.const(_PATTERNS, ir.u64) >> number * 8 & 0xFF).to(ir.i64)


def _kept_count(m: Machine) -> Value:
    flags.order(m, Pipe.V, Pipe.S)
    return m.register(_KEPT).get()


def _gather_mask(
    m: Machine,
    dst: Place,
    src0: Place,
    src1_pattern: Place | Value,
    reduce_mode: Value,
    mask: Value,
    params: Ref,
    gather_mask_mode: GatherMaskMode,
) -> Value:
    expect_dtype(dst.dtype, src0=src0)
    is_inference = m.chip.arch is Arch.INFERENCE
    if isinstance(src1_pattern, Place):
        expect_dtype(ir.unsigned(dst.dtype.bits), src1_pattern=src1_pattern)
    else:
        m.in_range("src1_pattern", src1_pattern, 1, 6 if is_inference else 7)
        src1_pattern = bits_of_pattern(src1_pattern)
    lanes = lanes_of(dst.dtype)
    length = last_length = ir.select(reduce_mode, mask, lanes)
    # With strides of 0 no bound limits the work, so the length has one of its own.
    m.in_range("mask", length, 0, m.chip.memory_bytes["UB"])
    m.advise(length > 0, "invalid-argument", "mask is 0 in counter mode, so nothing is gathered")
    repeats = params.repeat_times.to(ir.i64)
    if is_inference:
        # There the count is of all the repeats together.
        repeats = ir.select(reduce_mode, ir.ceil_div(mask, lanes), repeats)
        length, last_length = ir.const(lanes, ir.i64), (length - 1) % lanes + 1
    strides = (params.src0_block_stride, params.src0_repeat_stride, params.src1_repeat_stride)
    in_bytes = (stride.to(ir.i64) * BLOCK_BYTES for stride in strides)
    m.issue(Compress(as_bits(dst), as_bits(src0), src1_pattern, repeats, length, last_length, *in_bytes))
    if not m.chip.is_950:
        # Even in normal mode, where callers pass 0 and so leave every lane off.
        leave_mask(m, Mask(mask.to(ir.u32).to(ir.u64), ir.const(0, ir.u64)))
        leave_normal_mode(m)
    elif isinstance(src1_pattern, Value) and dst.dtype.bits > 8:
        word = src1_pattern.to(ir.u64) * 0x0101010101010101
        with ir.if_(src1_pattern != 0xFF):
            leave_mask(m, Mask(word, word).within(lanes))
    return _kept_count(m)


def _record(pattern: Operand) -> Api:
    operands = {
        "dst": UB,
        "src0": UB,
        "src1_pattern": pattern,
        "reduce_mode": Scalar(ir.bool_),
        "mask": UINT32,
        "params": Struct(GATHER_MASK_PARAMS),
        "gather_mask_mode": Static(GatherMaskMode),
    }
    return Api(
        "gather_mask",
        Signature(
            "GatherMask",
            types_of("dst", "src1_pattern") if pattern is UB else (),
            parameters=("dst", "src0", "src1_pattern", "reduce_mode", "mask", "params", Out()),
        ),
        operands,
        _gather_mask,
        {"gather_mask_mode": GatherMaskMode.DEFAULT},
        result=ir.u64,
        pipe=Pipe.V,
        dtypes=on_chips(HALVES_AND_WORDS, BYTES + HALVES_AND_WORDS, HALVES + WORDS),
    )


GATHER_MASK = [_record(UB), _record(Scalar(ir.u8))]


@api("get_gather_mask_remain_count", Signature("GetGatherMaskRemainCount"), {}, result=ir.u64)
def GET_GATHER_MASK_REMAIN_COUNT(m: Machine) -> Value:
    if m.chip.is_950:
        message = f"on {m.chip.name} the vendor's header gives 0 for this count"
        m.report(True, "invalid-argument", "warning", message, hint="use what gather_mask returns")
        return ir.const(0, ir.u64)
    return _kept_count(m)
