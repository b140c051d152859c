"""Writes the scalar types, the enums and the structs that the records mention."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass, replace
from enum import Enum
from typing import Any

from jumar import ir
from jumar.ascendc.structs import member_name
from jumar.cpp import seam
from jumar.cpp.headers import unmentioned
from jumar.cpp.headers.declarations import Declaration, type_name
from jumar.cpp.spaces import QUALIFIERS, SPACE_OF, tag_of
from jumar.ir import ArrayType, Field, StructType
from jumar.isa.enums import cpp_enum
from jumar.isa.members import DeclaredField
from jumar.isa.signatures import Packed
from jumar.isa.tensor.types import TensorType

ELEMENT = seam.parameter_type("T")
_HEADINGS = {"GroupBarrier": "template <PipeMode> "}
"""Of the templates whose parameter is no type."""
_SAME_BITS = {"char": ir.i8, "bool": ir.u8, "long long": ir.i64, "unsigned long long": ir.u64}


def _in_namespace(name: str, text: str) -> str:
    """`#` in the text stands for the name without its namespace."""
    namespace, _, bare = name.partition("<")[0].rpartition("::")
    text = text.replace("#", bare)
    return f"namespace {namespace} {{\n{text}\n}}" if namespace else text


def scalar_types() -> Iterator[str]:
    for qualifier, memory in QUALIFIERS.items():
        yield f"#define {qualifier} __attribute__((address_space({SPACE_OF[memory]})))"
    yield '#include "jumar/small_floats.h"'
    for memory in (ir.Memory.UB, ir.Memory.PRIVATE):
        yield f"namespace jumar {{ inline constexpr uint64_t {memory.name.lower()}_tag = {tag_of(memory)}; }}"
    dtypes = [dtype for dtype in seam.DTYPES if dtype is not ir.bool_]
    for dtype in dtypes:
        if dtype.is_float and dtype.bits <= 8:
            yield f"JUMAR_FLOAT{dtype.bits}({dtype.cpp})"
        elif dtype.bits < 8:
            yield _in_namespace(dtype.cpp, "struct # { uint8_t bits; };")
    for name, dtype in ({each.cpp: each for each in dtypes} | _SAME_BITS).items():
        yield f"template <> struct jumar::Code<{name}> {{ static constexpr int value = {seam.DTYPES.index(dtype)}; }};"


def enums_in(declarations: Iterable[Declaration], structs: Iterable[StructType]) -> list[type[Enum]]:
    classes = [getattr(each, "cls", None) for declaration in declarations for each in declaration.api.operands.values()]
    classes += unmentioned.ENUMS
    classes += (member.enum for struct in structs for member in struct.fields)
    return list(
        {cpp_enum(cls).name: cls for cls in classes if isinstance(cls, type) and issubclass(cls, Enum)}.values()
    )


def enum(cls: type[Enum]) -> str:
    name, is_scoped, values = cpp_enum(cls)
    values |= {other: member.value for other, member in unmentioned.SYNONYMS.items() if type(member) is cls}
    values |= unmentioned.MORE_MEMBERS.get(cls, {})
    members = ", ".join(f"{member} = {value}" for member, value in values.items())
    base = "uint8_t" if all(0 <= value <= 255 for value in values.values()) else "int32_t"
    return _in_namespace(name, f"enum {'class ' if is_scoped else ''}# : {base} {{ {members} }};")


def _structs_of(type_: Any) -> Iterator[StructType]:
    """Inner ones first."""
    if isinstance(type_, ArrayType):
        yield from _structs_of(type_.element)
    elif isinstance(type_, StructType) and type_.cpp and not isinstance(type_, TensorType):
        for member in type_.fields:
            yield from _structs_of(member.type)
        yield type_


def structs_in(declarations: Iterable[Declaration]) -> list[StructType]:
    """A template's type parameter is `ELEMENT`."""
    found: list[Any] = [*unmentioned.STRUCTS]
    for declaration in declarations:
        found += (_struct_for(each, declaration) for each in declaration.packed)
        for crossing in (getattr(each, "item", each) for each in declaration.crossings.values()):
            if isinstance(crossing, seam.Fields) and not declaration.is_spread(crossing.name):
                found.append(crossing.type_with(ELEMENT))
        found.append(None if callable(declaration.api.result) else declaration.result)
    structs = (struct for each in found for struct in _structs_of(each) if struct.name not in unmentioned.WRITTEN)
    return list({struct.cpp.partition("<")[0]: struct for struct in structs}.values())


def _struct_for(packed: Packed, declaration: Declaration) -> StructType:
    members = (replace(_field_for(source, declaration), cpp=name) for name, source in packed.members.items())
    return StructType(packed.name, tuple(members), packed.qualified_name + ("<T>" if packed.template else ""))


def _field_for(source: str, declaration: Declaration) -> Field:
    name, _, part = source.partition(".")
    operand, default = declaration.api.operands[name], declaration.api.defaults.get(name) or 0
    if part and not is_dataclass(getattr(operand, "cls", None)):
        member = declaration.crossings[name].type_with(ELEMENT).member(part)  # type: ignore[attr-defined]
        return replace(member, type=ELEMENT) if getattr(member.type, "is_float", False) else member
    default = getattr(operand.cls(), part) if part else default  # type: ignore[attr-defined]
    cls = type(default) if part else getattr(operand, "cls", None)
    if cls is not None:
        enum = cls if issubclass(cls, Enum) else None
        return Field(source, ir.bool_ if cls is bool else ir.u32, int(default), enum=enum)
    crossing = seam.crossings_of(name, operand)[0]
    if isinstance(crossing, seam.Array):
        return Field(source, ArrayType(operand.item.dtype, operand.length))  # type: ignore[attr-defined]
    return Field(source, crossing.type_with(ELEMENT) if isinstance(crossing, seam.Fields) else operand.dtype, default)  # type: ignore[attr-defined]


def _element_of(member: Field) -> str:
    if isinstance(member, DeclaredField) and member.cpp_type:
        return member.cpp_type
    type_ = member.type.element if isinstance(member.type, ArrayType) else member.type
    return cpp_enum(member.enum).name if member.enum else type_name(type_)


def _member(member: Field) -> str:
    name, element, default = member_name(member), _element_of(member), member.default
    if isinstance(member, DeclaredField) and member.cpp_default is not None:
        default = member.cpp_default
    if isinstance(member.type, ArrayType):
        items = ", ".join(map(str, default)) if isinstance(default, tuple | list) else ""
        return f"{element} {name}[{member.type.length}] = {{{items}}};"
    number = default if isinstance(default, float) else int(default) if isinstance(default, int) else 0
    text = f"{element} {name} = static_cast<{element}>({number});" if number else f"{element} {name}{{}};"
    other = member.second_name if isinstance(member, DeclaredField) else ""
    return f"union {{ {text} {element} {other}; }};" if other else text


def _constructor(members: tuple[Field, ...]) -> str:
    parameters, steps = [], []
    for member in members:
        name, is_array = member_name(member), isinstance(member.type, ArrayType)
        parameters.append(f"const {_element_of(member)} {name}_{'[]' if is_array else ''}")
        copy = f"for (int i = 0; i < {getattr(member.type, 'length', 0)}; ++i) {name}[i] = {name}_[i];"
        steps.append(copy if is_array else f"{name} = {name}_;")
    return f"constexpr #({', '.join(parameters)}) {{ {' '.join(steps)} }}"


def _short_counts(fields: tuple[Field, ...]) -> Iterable[int]:
    """How many fields each shorter constructor takes. Spare ones would make a braced argument ambiguous."""
    if not any(isinstance(member, DeclaredField) for member in fields):
        return range(2, len(fields))
    return [count for count, member in enumerate(fields, 1) if getattr(member, "ends_constructor", False)]


def struct(type_: StructType, methods: list[str]) -> str:
    """It can be made from all its fields, or the first few. `JUMAR_MORE_OF_NAME` may add members by hand.

    `JUMAR_SHORT_FORMS_OF_NAME` replaces the constructors that leave fields out, where the vendor's skip some.
    """
    fields, name = type_.fields, type_.cpp.partition("<")[0].rpartition(":")[2]
    is_plain = type_.opaque or len(fields) > _MOST_CONSTRUCTED
    counts = () if is_plain else (len(fields), *_short_counts(fields))
    lines = [*map(_member, fields), *(["constexpr #() = default;"] if counts else [])]
    lines += (_constructor(fields[:count]) for count in counts[:1])
    lines += (f"@ifdef JUMAR_SHORT_FORMS_OF_{name}", f"JUMAR_SHORT_FORMS_OF_{name}", "@else")
    lines += (*(_constructor(fields[:count]) for count in counts[1:]), "@endif", *methods)
    more = f"\n@ifdef JUMAR_MORE_OF_{name}\nJUMAR_MORE_OF_{name}\n@endif\n"
    heading = _HEADINGS.get(name, "template <typename T> " if type_.cpp.endswith(">") else "")
    return _in_namespace(type_.cpp, heading + "struct # {\n" + "\n".join(lines) + more + "};").replace("\n@", "\n#")


_MOST_CONSTRUCTED = 28
"""A struct with more fields, such as a tiling, is a plain aggregate."""
