"""How the operands of the 950's register built-ins cross the seam.

No word is wide enough for a register. C++ stores it through a *port*, a pointer in an address space of its own, and
that pointer is the word. A result is loaded through one. To the importer a port simply stands for the register's bytes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jumar.cpp.seam import Crossing, Words, read_dtype
from jumar.ir import DType, Value
from jumar.isa.builtins.operands import Tag
from jumar.isa.operands import Operand
from jumar.isa.records import NotSimulated
from jumar.isa.simd.builtins.spelling import TAGS
from jumar.isa.simd.builtins.table import Alignment, ElementOf, Predicate, Vector
from jumar.isa.simd.registers import register_of


class Register(Crossing):
    """A predicate, an alignment register, or with an element type any class that holds a register of those."""

    @property
    def cpp_type(self) -> str:
        if self.element:
            return f"R_{self.name}"
        return "vector_align" if isinstance(self.operand, Alignment) else "vector_bool"

    @property
    def template(self) -> list[str]:
        if not self.element:
            return []
        return [f"typename {self.cpp_type}", f"typename {self.element} = jumar::Lane<{self.cpp_type}>"]

    def declaration(self, name: str, is_changed: bool) -> str:
        return f"{'' if is_changed else 'const '}{self.cpp_type}& {name}"

    def words(self, path: str) -> list[str]:
        return [*self._dtype_word, f"jumar::sent(&{path})"]

    def read(self, words: Words, earlier: dict[str, Any]) -> Value:
        dtype = read_dtype(words) if self.element else None
        return words.register() if dtype is None else words.register().view(register_of(dtype))


class Element(Crossing):
    def words(self, path: str) -> list[str]:
        return [f"jumar::code<T_{self.operand.register}>"]

    def read(self, words: Words, earlier: dict[str, Any]) -> DType:
        return read_dtype(words)


@dataclass(frozen=True)
class NamedConstant(Crossing):
    enum: str = ""

    @property
    def cpp_type(self) -> str:
        return f"::{self.enum}"

    def words(self, path: str) -> list[str]:
        return [f"static_cast<int>({path})"]

    def read(self, words: Words, earlier: dict[str, Any]) -> str:
        """A name that this call does not take is left for the record to refuse."""
        number = words.constant()
        if not (names := [name for name, each in TAGS[self.enum].items() if each == number]):
            raise NotSimulated(f"{self.name} is {number}, which is no {self.enum} that Jumar has")
        return next((name for name in names if name in self.operand.meanings), names[0])


def crossings_of(name: str, operand: Operand) -> list[Crossing]:
    """None for an operand of another kind."""
    match operand:
        case Vector():
            return [Register(name, operand, "" if isinstance(operand, Predicate) else f"T_{name}")]
        case ElementOf():
            return [Element(name, operand)]
        case Tag():
            enums = (enum for enum, names in TAGS.items() if not names.keys().isdisjoint(operand.meanings))
            return [NamedConstant(name, operand, enum=enum) for enum in enums]
    return []
