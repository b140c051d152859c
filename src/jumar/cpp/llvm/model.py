"""LLVM's types, operands and instructions, as far as clang makes them for a kernel."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from jumar import ir


@dataclass(frozen=True)
class Scalar:
    """An integer, a float or a pointer. `space` is a pointer's address space, and otherwise None."""

    bits: int
    float_type: ir.DType | None = None
    space: int | None = None

    @property
    def size(self) -> int:
        return 1 << max(self.bits - 1 >> 3, 0).bit_length()

    @property
    def alignment(self) -> int:
        return self.size if self == REGISTER else min(self.size, 16)


@dataclass(frozen=True)
class Sequence:
    """An array or a vector."""

    element: Type
    length: int
    is_vector: bool = False

    @property
    def size(self) -> int:
        nbytes = self.element.size * self.length
        return 1 << (nbytes - 1).bit_length() if self.is_vector else nbytes

    @property
    def alignment(self) -> int:
        return self.size if self.is_vector else self.element.alignment


@dataclass(frozen=True)
class Struct:
    members: tuple[Type, ...]
    is_packed: bool = False

    @cached_property
    def offsets(self) -> list[int]:
        """Of each member, and last of the end of them all."""
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.is_packed else end + -end % member.alignment)
            end = offsets[-1] + member.size
        return [*offsets, end]

    @cached_property
    def alignment(self) -> int:
        return 1 if self.is_packed else max((member.alignment for member in self.members), default=1)

    @cached_property
    def size(self) -> int:
        return self.offsets[-1] + -self.offsets[-1] % self.alignment


Type = Scalar | Sequence | Struct
VOID = Struct(())
POINTER = Scalar(64, space=0)
REGISTER = Scalar(2048)
"""One of the 950's, which is a vector of 32 words to LLVM. It is only ever moved as a whole."""


def parts_of(type_: Sequence | Struct) -> list[tuple[int, Type]]:
    """The offset and the type of each member or element."""
    if isinstance(type_, Struct):
        return list(zip(type_.offsets, type_.members, strict=False))
    return [(index * type_.element.size, type_.element) for index in range(type_.length)]


class Special(Enum):
    UNDEFINED = "undef"
    ZERO = "zeroinitializer"


class Operand(NamedTuple):
    """`value` is a `%local` or `@global` name, a number, a string's bytes, a `Special`, a tuple of operands for an
    aggregate, or an `Instruction` for a constant expression."""

    type: Type
    value: Any


@dataclass(eq=False, slots=True)
class Instruction:
    """`detail` is what else the operation has: a predicate, a callee, an indexed type, an alignment or labels."""

    op: str
    type: Type
    operands: list[Operand]
    detail: Any = None
    result: str = ""
    location: str = ""
    """The name of its debug location."""


@dataclass(eq=False)
class BasicBlock:
    label: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[str]:
        last = self.instructions[-1]
        return last.detail if last.op in ("br", "switch") else []


@dataclass
class Function:
    name: str
    parameters: list[Operand]
    blocks: dict[str, BasicBlock]
    """The entry comes first."""
    subprogram: str
    """The name of its debug information."""

    @cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {each.result: each for block in self.blocks.values() for each in block.instructions if each.result}


@dataclass(frozen=True)
class Global:
    type: Type
    initial: Operand | None
    """None if it is defined elsewhere."""
    space: int
    is_constant: bool
    debug: str
    is_in_ub: bool = False
    """It is in UB although it has the default address space, as in a pure SIMT kernel."""
