"""The types of the IR, and the memories that it can name."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from functools import cached_property
from struct import pack
from typing import Any, Literal


class Memory(IntEnum):
    """Where a load or store goes. An address is a 64-bit count of bytes in one of these."""

    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BT = 6
    FB = 7
    L0A_MX = 8
    L0B_MX = 9
    PAIR_UB = 10
    """Both vector cores' UBs as their cube core sees them; the second starts at `PAIR_STRIDE`."""
    SCRATCH = 11
    """`SCRATCH_BYTES` for one instruction's own use. It is not on the chip, and is never checked."""
    SSBUF = 12
    """The 950's scalar mailbox, shared by a block's cores."""
    HOST = 13
    """Raw host addresses, for the simulator's own state. Nothing guards them."""
    PRIVATE = 14
    """A core's stack: the arrays and objects that a kernel reaches through pointers. It has `PRIVATE_BYTES`."""


PAIR_STRIDE = 1 << 21
SCRATCH_BYTES = 1 << 20
PRIVATE_BYTES = 1 << 17


class _Answer(int):
    """A truth value that may also be called: pyasc's users write `dtype.is_float()`."""

    def __call__(self) -> bool:
        return bool(self)

    def __repr__(self) -> str:
        return repr(bool(self))


_ANSWERS: tuple[Any, Any] = (_Answer(False), _Answer(True))


@dataclass(frozen=True, eq=False)
class DType:
    """A scalar type. Those narrower than 8 bits, and the 8-bit floats, are only stored and reinterpreted."""

    name: str
    kind: Literal["bool", "int", "uint", "float"]
    bits: int
    cpp: str

    @cached_property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def alignment(self) -> int:
        return self.size

    @cached_property
    def is_float(self) -> bool:
        return _ANSWERS[self.kind == "float"]

    @cached_property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @cached_property
    def is_signed(self) -> bool:
        return _ANSWERS[self.kind == "int"]

    @cached_property
    def min(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @cached_property
    def max(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    def wrap(self, number: int) -> int:
        return (number - self.min) % (1 << self.bits) + self.min

    def __getitem__(self, lanes: int) -> VectorType:
        return VectorType(self, lanes)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_named, (self.name,)

    # A dtype is also pyasc's `DataType`, which has these.

    @property
    def bitwidth(self) -> int:
        return self.bits

    def sizeof(self) -> int:
        return self.size

    def is_int(self) -> bool:
        return not (self.is_float or self.is_void())

    def is_unsigned(self) -> bool:
        return self.kind == "uint"

    def is_numeric(self) -> bool:
        return not self.is_void()

    def is_void(self) -> bool:
        return self.bits == 0


bool_ = DType("bool", "bool", 1, "bool")
i4 = DType("int4", "int", 4, "AscendC::int4b_t")
i8, i16, i32, i64 = (DType(f"int{bits}", "int", bits, f"int{bits}_t") for bits in (8, 16, 32, 64))
u8, u16, u32, u64 = (DType(f"uint{bits}", "uint", bits, f"uint{bits}_t") for bits in (8, 16, 32, 64))
f16 = DType("float16", "float", 16, "half")
bf16 = DType("bfloat16", "float", 16, "bfloat16_t")
f32 = DType("float32", "float", 32, "float")
f64 = DType("float64", "float", 64, "double")
e4m3 = DType("float8_e4m3fn", "float", 8, "fp8_e4m3fn_t")
e5m2 = DType("float8_e5m2", "float", 8, "fp8_e5m2_t")
e8m0 = DType("float8_e8m0fnu", "float", 8, "fp8_e8m0_t")
hif8 = DType("hifloat8", "float", 8, "hifloat8_t")
e2m1 = DType("float4_e2m1fn", "float", 4, "fp4x2_e2m1_t")
e1m2 = DType("float4_e1m2", "float", 4, "fp4x2_e1m2_t")

DTYPES = {dtype.name: dtype for dtype in list(globals().values()) if isinstance(dtype, DType)}


_LEAST_INFINITE = {f16: 2**16 - 2**4, f32: 2**128 - 2**103, f64: 2**1024 - 2**970}


def rounds_to_infinity(number: float, dtype: DType) -> bool:
    """Whether a finite number is too large for float16, float32 or float64."""
    return _LEAST_INFINITE[dtype] <= abs(number) < math.inf


def float_bytes(number: float, dtype: DType) -> bytes:
    """A float of 16 bits or more as it lies in memory, rounded to the nearest."""
    if dtype is bf16:
        bits = int.from_bytes(float_bytes(number, f32), "little")
        return (0x7FC0 if math.isnan(number) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")
    held = math.copysign(math.inf, number) if rounds_to_infinity(number, dtype) else number
    return pack({16: "<e", 32: "<f", 64: "<d"}[dtype.bits], held)


def dtype_named(name: str) -> DType:
    return DTYPES[name]


def unsigned(bits: int) -> DType:
    return DTYPES[f"uint{bits}"]


def signed(bits: int) -> DType:
    return DTYPES[f"int{bits}"]


@dataclass(frozen=True)
class VectorType:
    """Written `f32[64]`. Any number of lanes is legal; LLVM splits it to the host's width."""

    dtype: DType
    lanes: int

    @property
    def bits(self) -> int:
        return self.dtype.bits * self.lanes

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def alignment(self) -> int:
        return self.dtype.size

    def __repr__(self) -> str:
        return f"{self.dtype}x{self.lanes}"


@dataclass(frozen=True)
class Pointer:
    """An address in global memory. Its high bits name the allocation that bounds it."""

    dtype: DType | None
    bits = 64
    size = 8
    alignment = 8

    def __repr__(self) -> str:
        return f"{self.dtype or 'void'}*"


@dataclass(frozen=True)
class ArrayType:
    element: Any
    """A `Type`, or in the simulator's own state a `HostPointer`."""
    length: int

    @property
    def size(self) -> int:
        return self.element.size * self.length

    @property
    def alignment(self) -> int:
        return self.element.alignment

    def __repr__(self) -> str:
        return f"{self.element}[{self.length}]"


@dataclass(frozen=True)
class Items:
    """What a host pointer to an array points to. Its length is known only at run time."""

    element: HostType
    size = 0
    alignment = 1

    def __repr__(self) -> str:
        return f"{self.element}[]"


@dataclass(frozen=True, eq=False)
class HostPointer:
    """A field or element of the simulator's own state that says what it points to. Statements see an int64."""

    declared: HostType | Callable[[], HostType]
    counted_by: str = ""
    """The field beside it that holds the length of its array, for assertions."""
    size = 8
    alignment = 8

    @property
    def target(self) -> HostType:
        return self.declared() if callable(self.declared) else self.declared

    def __repr__(self) -> str:
        return f"pointer to {self.target.name if isinstance(self.target, StructType) else self.target}"


def pointer(target: HostType | Callable[[], HostType]) -> HostPointer:
    """Give a lambda for a struct that is not yet defined."""
    return HostPointer(target)


def array_pointer(element: HostType, counted_by: str = "") -> HostPointer:
    return HostPointer(Items(element), counted_by)


@dataclass(frozen=True)
class Field:
    name: str
    type: Any
    """A `Type`, or in the simulator's own state a `HostPointer`."""
    default: Any = 0
    cpp: str = ""
    """The member's name in Ascend C, when it is not `name` in camelCase."""
    enum: type[Enum] | None = None
    """The enumeration that the member has in Ascend C; here it is stored as `type`."""


@dataclass(frozen=True)
class StructType:
    """Named fields, laid out as C does. For a vendor's parameter struct they are in its constructor's order."""

    name: str
    fields: tuple[Field, ...] = field(repr=False)
    cpp: str = ""
    """The type in Ascend C. Empty for a user's struct, which the emitter defines."""
    opaque: bool = False
    """An object such as a queue: the fields are the simulator's, and Ascend C has its own."""
    pack: int = 8

    @cached_property
    def _members(self) -> dict[str, tuple[int, Field]]:
        members, offset = {}, 0
        for member in self.fields:
            offset = _round_up(offset, min(member.type.alignment, self.pack))
            members[member.name] = offset, member
            offset += member.type.size
        return members

    @cached_property
    def alignment(self) -> int:
        return min(max((member.type.alignment for member in self.fields), default=1), self.pack)

    @cached_property
    def size(self) -> int:
        end = max((offset + member.type.size for offset, member in self._members.values()), default=1)
        return _round_up(end, self.alignment)

    def accepts(self, source: StructType) -> bool:
        """Whether a variable of this type may be assigned one of that."""
        return self == source

    def has(self, name: str) -> bool:
        return name in self._members

    def member(self, name: str) -> Field:
        return self._members[name][1]

    def offset_of(self, name: str) -> int:
        return self._members[name][0]


def struct(name: str, /, **fields: HostType) -> StructType:
    """A struct that only the simulator sees."""
    return StructType(name, tuple(Field(key, type_) for key, type_ in fields.items()), opaque=True)


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


ValueType = DType | VectorType | Pointer
Type = ValueType | ArrayType | StructType
HostType = Type | HostPointer | Items
"""What the simulator's own state may hold."""
