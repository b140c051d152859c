"""What the reordering, reducing and library records share."""

from __future__ import annotations

from collections.abc import Collection

from jumar import ir
from jumar.chips import Arch, Pipe
from jumar.ir import DType
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import TensorObject
from jumar.isa.records import A2_A3, Instruction, Refusal
from jumar.isa.tensors import LocalTensorType
from jumar.isa.vector import streams
from jumar.isa.vector.mask import BLOCK_BYTES, REPEAT_BYTES

BLOCK, REPEAT = BLOCK_BYTES, REPEAT_BYTES
MAX_STRIDE = 65535

FLOATS = (ir.f16, ir.f32)
BYTES = (ir.i8, ir.u8)
HALVES = (ir.i16, ir.u16, ir.f16)
WORDS = (ir.i32, ir.u32, ir.f32)
LONGS = (ir.i64, ir.u64)
SMALL_FLOATS = (ir.hif8, ir.e8m0, ir.e5m2, ir.e4m3)


class VectorInstruction(Instruction):
    pipe = Pipe.V


UB_OBJECT = TensorObject(LocalTensorType, (ir.Memory.UB,))


def on_chips(
    a2: Collection[DType] = (), a950: Collection[DType] = (), inference: Collection[DType] = ()
) -> dict[Arch, Collection[DType]]:
    """A record's table of dtypes. A chip with none does not have the call."""
    table = {**dict.fromkeys(A2_A3, a2), Arch.A950: a950, Arch.INFERENCE: inference}
    return {arch: dtypes for arch, dtypes in table.items() if dtypes}


FLOATS_EVERYWHERE = on_chips(FLOATS, FLOATS, FLOATS)


def expect_dtype(dtype: DType, **operands: Place) -> None:
    for name, place in operands.items():
        if place.dtype is not dtype:
            raise Refusal(f"{name} holds {place.dtype}, but must hold {dtype} here")


def in_ranges(m: Machine, high: int, **values: ir.Value) -> None:
    for name, value in values.items():
        m.in_range(name, value, 0, high)


def require_aligned(m: Machine, **operands: Place) -> None:
    for name, place in operands.items():
        streams.require_aligned(m, name, place)


def as_bits(place: Place) -> Place:
    """The same bytes as unsigned integers: one routine then moves every dtype of that width."""
    return place.as_type(ir.unsigned(max(place.dtype.bits, 8)))


def lanes_in(nbytes: int, place: Place) -> int:
    return nbytes // place.dtype.size
