"""The C++ names of a kernel's types, and the definitions of the structs that its author made."""

from __future__ import annotations

from jumar import ir
from jumar.ascendc.expressions import scalar_type
from jumar.ascendc.names import Names, identifier, struct_name
from jumar.ir import ArrayType, Field, StructType


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def member_name(member: Field) -> str:
    """Of a vendor's struct."""
    return member.cpp or identifier(_camel_case(member.name))


class Types:
    def __init__(self, names: Names, scope: str) -> None:
        """`scope` tells our structs from the vendor's, whose libraries need `using namespace AscendC`."""
        self._scope = scope
        self.definitions: list[str] = []
        self._names = names
        self._defined: dict[StructType, str] = {}
        self._members: dict[StructType, dict[str, str]] = {}

    def define(self, type_: ir.Type) -> None:
        """Define the structs in this type that no header has."""
        if isinstance(type_, ArrayType):
            self.define(type_.element)
        if not isinstance(type_, StructType) or type_.cpp or type_ in self._defined:
            return
        for member in type_.fields:
            self.define(member.type)
        self._defined[type_] = name = self._names.new(struct_name(type_.name))
        scope = Names()
        scope.new(name)
        self._members[type_] = members = {member.name: scope.new(member.cpp or member.name) for member in type_.fields}
        lines = (f"    {self.declarator(member.type, members[member.name])};" for member in type_.fields)
        text = "\n".join([f"struct {name} {{", *lines, "};"])
        has_registers = any(isinstance(member.type, ir.VectorType) for member in type_.fields)
        self.definitions.append(
            text if has_registers else f"#pragma pack(push, {type_.pack})\n{text}\n#pragma pack(pop)"
        )

    def name(self, type_: ir.Type) -> str:
        if isinstance(type_, StructType):
            return type_.cpp or self._scope + self._defined[type_]
        return scalar_type(type_)

    def declarator(self, type_: ir.Type, name: str) -> str:
        if isinstance(type_, ArrayType):
            return self.declarator(type_.element, f"{name}[{type_.length}]")
        return f"{self.name(type_)} {name}"

    def member(self, type_: StructType, name: str) -> str:
        if not type_.cpp:
            return self._members[type_][name]
        return member_name(type_.member(name))
