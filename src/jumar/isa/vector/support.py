"""What the records of the vector unit share: groups of dtypes, and checks of operands."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Arch, Pipe
from jumar.ir import DType, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.records import A2_A3, Instruction, Refusal

BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES
MAX_STRIDE = 65535

FLOATS = (ir.f16, ir.f32)
BYTES = (ir.i8, ir.u8)
HALVES = (ir.i16, ir.u16, ir.f16)
WORDS = (ir.i32, ir.u32, ir.f32)
LONGS = (ir.i64, ir.u64)
SMALL_FLOATS = (ir.hif8, ir.e8m0, ir.e5m2, ir.e4m3)
HALVES_AND_WORDS = (*HALVES, ir.bf16, *WORDS)
EVERY_WIDTH = (*BYTES, *HALVES_AND_WORDS, *LONGS)

DTypes = Mapping[Arch, Collection[DType]]


class VectorInstruction(Instruction):
    pipe = Pipe.V


def on_chips(a2: Collection[DType] = (), a950: Collection[DType] = (), inference: Collection[DType] = ()) -> DTypes:
    """A record's table of dtypes. A chip with none does not have the call."""
    table = {**dict.fromkeys(A2_A3, a2), Arch.A950: a950, Arch.INFERENCE: inference}
    return {arch: dtypes for arch, dtypes in table.items() if dtypes}


FLOATS_EVERYWHERE = on_chips(FLOATS, FLOATS, FLOATS)


def only_counted(name: str, dtype: DType) -> Refusal:
    return Refusal(f"{name} takes {dtype} only in its count form", "give count instead of a mask")


def expect_dtype(dtype: DType, **operands: Place) -> None:
    for name, place in operands.items():
        if place.dtype is not dtype:
            raise Refusal(f"{name} holds {place.dtype}, but must hold {dtype} here")


def in_ranges(m: Machine, high: int, **values: Value) -> None:
    for name, value in values.items():
        m.in_range(name, value, 0, high)


def require_aligned(m: Machine, **operands: Place) -> None:
    """For operands whose accesses may start inside a block."""
    for name, place in operands.items():
        message = name + " is at UB address {}, which is not a multiple of 32"
        m.require(place.address % BLOCK_BYTES == 0, "misaligned", message, place.address)


def as_bits(place: Place) -> Place:
    """The same bytes as unsigned integers: one routine then moves every dtype of that width."""
    return place.as_type(ir.unsigned(max(place.dtype.bits, 8)))


def lanes_per_block(dtype: DType) -> int:
    return BLOCK_BYTES // dtype.size
