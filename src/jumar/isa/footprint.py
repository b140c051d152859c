"""Where an operand starts, and the bytes that an instruction reaches from there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import DType, Memory, Number, Value, ValueType


def bytes_of(dtype: DType, elements: Number) -> Value:
    """Half a byte at the end is left out."""
    count = ir.coerce(elements, ir.i64)
    return count >> 1 if dtype.bits == 4 else count * dtype.size


def round_to_blocks(nbytes: Value) -> Value:
    """Upwards, and still in bytes."""
    return (nbytes + BLOCK_BYTES - 1) & -BLOCK_BYTES


@dataclass(frozen=True, eq=False)
class Place:
    """A typed address in one memory. `start` and `end` bound its tensor, where it has one."""

    memory: Memory
    dtype: DType
    address: Value
    end: Value | None = None
    start: Value | None = None
    past_l2: Value | None = None
    """In global memory: the `Use` bits of the accesses that bypass the L2 cache."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "address", ir.coerce(self.address, ir.i64))

    def at(self, nbytes: Number) -> Place:
        return replace(self, address=self.address + nbytes)

    def __getitem__(self, elements: Number) -> Place:
        return self.at(self.bytes_of(elements))

    def as_type(self, dtype: DType) -> Place:
        return replace(self, dtype=dtype)

    def bytes_of(self, elements: Number) -> Value:
        return bytes_of(self.dtype, elements)

    def load(self, type_: ValueType | None = None, offset: Number = 0, mask: Value | None = None) -> Value:
        """`offset` is in bytes; a vector of offsets gathers."""
        return ir.load(self.memory, self.address + offset, type_ or self.dtype, mask)

    def store(self, value: Value, offset: Number = 0, mask: Value | None = None) -> None:
        ir.store(self.memory, self.address + offset, value, mask)

    def copy_from(self, source: Place, nbytes: Number) -> None:
        ir.copy(self.memory, self.address, source.memory, source.address, nbytes)


class Use(IntEnum):
    READ = 1
    WRITE = 2
    UPDATE = 3
    """Read and then written, such as an accumulator."""
    ATOMIC = 7


@dataclass(frozen=True, eq=False)
class Access:
    """Runs of `nbytes`, repeated over up to three `dims` of (count, stride in bytes), the outermost first.

    It is empty when a count or `nbytes` is not positive, or `when` is false. `mask` is two 64-bit words, low first,
    with a bit for each element of the runs of the innermost dimension, taken in order.
    """

    place: Place
    use: Use
    nbytes: Number
    dims: tuple[tuple[Number, Number], ...] = ()
    align: int = 1
    mask: tuple[Value, Value] | None = None
    when: Value | bool = True
    name: str = ""
    """The operand, for messages."""
    atomic: Value | bool = False
    """On a write: whether the atomic mode makes it `Use.ATOMIC`."""
    clears: Value | bool = False
    """On a write: whether it stores only zeros. Two such writes need no order."""
    apart: bool = False
    """On a write: it may coincide exactly with a read of the same instruction, but not overlap it otherwise."""
