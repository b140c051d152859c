"""A kernel's parameters as its source declares them, read from the debug information."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from jumar import ir
from jumar.cpp.llvm.debug_info import DebugInfo
from jumar.cpp.llvm.model import Function, Operand
from jumar.isa.records import NotSimulated

_TRANSPARENT = {
    f"DW_TAG_{name}" for name in ("typedef", "const_type", "volatile_type", "restrict_type", "enumeration_type")
}
_FLOATS = {16: ir.f16, 32: ir.f32, 64: ir.f64}
_SMALL_TYPES = {dtype.cpp.rpartition("::")[2]: dtype for dtype in ir.DTYPES.values() if dtype.bits <= 8}


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    """In bits, as a bit-field may start anywhere."""
    type: CType
    bits: int = 0
    """Of a bit-field."""


@dataclass(frozen=True)
class Struct:
    name: str
    size: int
    members: tuple[Member, ...]


@dataclass(frozen=True)
class Array:
    element: CType
    length: int

    @property
    def size(self) -> int:
        return self.element.size * self.length


CType = ir.DType | ir.Pointer | Struct | Array


@dataclass(frozen=True)
class Parameter:
    name: str
    type: CType
    """A pointer has a dtype only if it points to numbers."""
    passed: tuple[Operand, ...]
    """The function's own parameters that carry it. The calling convention may split a small struct."""

    @property
    def is_by_address(self) -> bool:
        """A struct of which the function gets the address of a copy."""
        return isinstance(self.type, Struct) and len(self.passed) == 1 and ".coerce" not in self.passed[0].value


def parameters_of(function: Function, debug: DebugInfo) -> list[Parameter]:
    subprogram = debug.node(function.subprogram)
    types = [type_of(debug, name) for name in debug.items(debug.node(subprogram["type"])["types"])[1:]]
    variables = map(debug.node, debug.items(subprogram.get("retainedNodes", "")))
    names = {int(variable["arg"]): variable.get("name") for variable in variables if "arg" in variable}
    waiting, parameters = list(function.parameters), []
    for number, type_ in enumerate(types, 1):
        count = 1
        if isinstance(type_, Struct):
            count = 0 if not type_.members else 2 if ".coerce0" in waiting[0].value else 1
        parameters.append(Parameter(names.get(number) or f"argument{number}", type_, tuple(waiting[:count])))
        del waiting[:count]
    return parameters


def bare(debug: DebugInfo, name: str) -> dict[str, str]:
    node = debug.node(name)
    while node.get("tag") in _TRANSPARENT:
        node = debug.node(node.get("baseType", ""))
    return node


def number_type(node: dict[str, str]) -> ir.DType | None:
    if node["kind"] != "DIBasicType":
        return _SMALL_TYPES.get(node.get("name", ""))
    bits, encoding = int(node.get("size", 0)), node.get("encoding", "")
    if not 0 < bits <= 64:
        return None
    if encoding.endswith("float"):
        return ir.bf16 if "bf16" in node["name"] else _FLOATS[bits]
    if encoding.endswith("boolean"):
        return ir.bool_
    return ir.signed(bits) if "_signed" in encoding else ir.unsigned(bits)


def type_of(debug: DebugInfo, name: str) -> CType:
    node = bare(debug, name)
    tag = node.get("tag", "").removeprefix("DW_TAG_")
    if tag in ("pointer_type", "reference_type"):
        return ir.Pointer(number_type(bare(debug, node.get("baseType", ""))))
    if tag == "array_type":
        lengths = (int(debug.node(each).get("count", 0)) for each in debug.items(node["elements"]))
        return Array(type_of(debug, node["baseType"]), max(prod(lengths), 0))
    if tag in ("structure_type", "class_type", "union_type"):
        return Struct(node.get("name", "struct"), int(node.get("size", 8)) // 8, tuple(_members(debug, node)))
    if (dtype := number_type(node)) is None:
        raise NotSimulated(f"a kernel cannot take a {node.get('name', 'parameter of this type')}")
    return dtype


def _members(debug: DebugInfo, struct: dict[str, str], start: int = 0) -> list[Member]:
    """Those of its bases and of its anonymous parts too."""
    members = []
    for node in map(debug.node, debug.items(struct.get("elements", ""))):
        flags, offset = node.get("flags", ""), start + int(node.get("offset", 0))
        if node.get("tag") not in ("DW_TAG_member", "DW_TAG_inheritance") or "Static" in flags:
            continue
        if "name" not in node:
            members += _members(debug, bare(debug, node["baseType"]), offset)
        else:
            bits = int(node["size"]) if "BitField" in flags else 0
            members.append(Member(node["name"], offset, type_of(debug, node["baseType"]), bits))
    return members
