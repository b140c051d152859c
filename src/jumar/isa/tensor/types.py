"""Positions, and the two tensor types as the simulator keeps them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

from jumar.chips import Chip
from jumar.ir import DType, Field, Memory, Ref, StructType, i32, i64
from jumar.isa.footprint import Place


class TPosition(IntEnum):
    """Where a tensor lives, by its role."""

    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    SPM = 12
    TSCM = 13
    C2PIPE2GM = 14
    MAX = 15


_POSITIONS = {
    Memory.GM: (TPosition.GM, TPosition.SPM, TPosition.MAX),
    Memory.UB: (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC),
    Memory.L1: (TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM),
    Memory.L0A: (TPosition.A2,),
    Memory.L0B: (TPosition.B2,),
    Memory.L0C: (TPosition.CO1,),
    Memory.BT: (TPosition.C2,),
    Memory.FB: (TPosition.C2PIPE2GM,),
}
MEMORY_OF = {position: memory for memory, positions in _POSITIONS.items() for position in positions}
MEMORY_OF[TPosition.CO2] = Memory.UB


def memory_at(chip: Chip, position: TPosition) -> Memory:
    """CO2 is in the UB only where the cores are unified. Elsewhere no local tensor can be made there."""
    return Memory.GM if position is TPosition.CO2 and not chip.has_unified_cores else MEMORY_OF[position]


def positions_in(memory: Memory) -> tuple[TPosition, ...]:
    return (TPosition.GM,) if memory is Memory.GM else _POSITIONS.get(memory, ())


def spelling_of(position: TPosition) -> str:
    return f"AscendC::TPosition::{position.name}"


UNBOUND = -(1 << 62)
"""The address of a tensor that was never given memory. An access near it is reported as such."""
UNBOUNDED = (1 << 63) - 1
"""The end of a global tensor with no declared size."""

# `start` and `end` bound the tensor's bytes, and `address` moves between them as it is sliced. `allocation` names the
# queue buffer that it came from and which use of that buffer this is, or is 0. `extra` is for what few kernels use,
# such as shape info. `past_l2` is a global tensor's cache hint, as in `Place`.
_FIELDS = (
    Field("address", i64, UNBOUND),
    Field("start", i64, UNBOUND),
    Field("end", i64, UNBOUND),
    Field("extra", i32),
)


@dataclass(frozen=True)
class TensorType(StructType):
    dtype: DType | None = None
    position: TPosition = TPosition.GM

    @property
    def memory(self) -> Memory:
        return MEMORY_OF[self.position]


@dataclass(frozen=True)
class LocalTensorType(TensorType):
    """`position` is what is known of it when the kernel is compiled. The field of that name holds it at run time."""

    is_open: bool = False
    """Only the field knows the position, and a call switches over it."""
    is_placeholder: bool = False
    """It has no memory yet, so any tensor of its dtype may be assigned one."""

    def accepts(self, source: StructType) -> bool:
        if not isinstance(source, LocalTensorType) or source.dtype is not self.dtype:
            return False
        return self.is_open or source.is_placeholder or (not source.is_open and source.memory is self.memory)


@dataclass(frozen=True)
class GlobalTensorType(TensorType):
    def accepts(self, source: StructType) -> bool:
        return isinstance(source, GlobalTensorType) and source.dtype in (None, self.dtype)


@cache
def local_tensor(dtype: DType, position: TPosition | None) -> LocalTensorType:
    """With no position, one whose position is only known at run time."""
    is_open, position = position is None, TPosition.MAX if position is None else position
    fields = (*_FIELDS, Field("allocation", i32), Field("position", i32, position))
    cpp = f"AscendC::LocalTensor<{dtype.cpp}>"
    return LocalTensorType("LocalTensor", fields, cpp, opaque=True, dtype=dtype, position=position, is_open=is_open)


def placeholder_tensor(dtype: DType) -> LocalTensorType:
    return replace(local_tensor(dtype, TPosition.VECCALC), is_placeholder=True)


def with_dtype(tensor: LocalTensorType, dtype: DType) -> LocalTensorType:
    return local_tensor(dtype, None if tensor.is_open else tensor.position)


@cache
def global_tensor(dtype: DType | None) -> GlobalTensorType:
    """With no dtype, a tensor that `set_global_buffer` has not bound yet."""
    cpp = f"AscendC::GlobalTensor<{dtype.cpp if dtype else 'uint8_t'}>"
    return GlobalTensorType("GlobalTensor", (*_FIELDS, Field("past_l2", i32)), cpp, opaque=True, dtype=dtype)


def place_of(tensor: Ref, with_owner: bool) -> Place:
    """What only the sanitizer reads is left out unless `with_owner` is set."""
    start = tensor.start if with_owner else None
    if tensor.type.has("past_l2"):
        return Place(Memory.GM, tensor.type.dtype, tensor.address, tensor.end, start, past_l2=tensor.past_l2)
    return Place(tensor.type.memory, tensor.type.dtype, tensor.address, tensor.end, start)
