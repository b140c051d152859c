"""What a TIR buffer can stand for: a range of one of the chip's memories, or a variable."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.ir import Extent, Location, Ref, Value, ValueType

Extents = Mapping[int | str, Extent]
"""The user's buffers inside the allocation into which TileLang merged them.

By the buffer's name, and by the key of the type annotation of each pointer into it."""


@dataclass(frozen=True)
class Origin:
    """What the lowered functions do not say about the user's kernel."""

    name: str
    location: Location
    extents: Extents
    fast_math: bool
    marks: Any = None
    """For the debugger: a `jumar.tile.marks.Marks`."""


@dataclass(frozen=True, eq=False)
class Slot:
    """A variable, or one element of an array of them: a scalar, or a register of a `T.SimdVF`."""

    ref: Ref

    def get(self, type_: ValueType | None = None) -> Value:
        value = self.ref.get()
        return value if type_ is None else value.view(type_)

    def set(self, value: Value) -> None:
        self.ref.set(value.view(self.ref.type))


@dataclass(frozen=True, eq=False)
class Variables:
    """A `local` or `local.var` buffer. `ref` is an array unless there is only one element."""

    ref: Ref
    length: int

    @property
    def element(self) -> ValueType:
        return self.ref.type.element if self.length > 1 else self.ref.type

    def slot(self, index: Value | int) -> Slot:
        return Slot(self.ref.part(index) if self.length > 1 else self.ref)


def declare_variables(type_: ValueType, length: int, label: str) -> Variables:
    return Variables(ir.declare(ir.ArrayType(type_, length) if length > 1 else type_, label=label), length)
