"""Makes the fields of a `Struct` from one of the library's tiling structs."""

from __future__ import annotations

from typing import Any

from asc.language.core.struct import Field
from jumar import ir


def fields_of(layout: ir.StructType, signed: bool = False) -> dict[str, Field]:
    """With `signed`, a uint32 is an int32, as pyasc has it."""

    def field(type_: Any, cpp: str) -> Field:
        dtype = ir.i32 if signed and type_ is ir.u32 else getattr(type_, "element", type_)
        return Field(dtype, 0, cpp or None, length=getattr(type_, "length", None))

    return {member.name: field(member.type, member.cpp) for member in layout.fields}
