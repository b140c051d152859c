"""Declares and assigns variables: scalars, arrays, the vendor's structs and the user's."""

from __future__ import annotations

import re
from typing import Any

from jumar import ir
from jumar.ascendc.calls import as_type
from jumar.ascendc.expressions import Binding
from jumar.ascendc.registers import is_register
from jumar.ascendc.writer import Writer
from jumar.ir import ArrayType, Const, Field, Ref, StructType, Var
from jumar.isa.enums import cpp_member, renumbered
from jumar.isa.scalar.language import MemberwiseStruct


def _field_of(ref: Ref) -> Field | None:
    """The member of a vendor's struct that a reference ends in."""
    type_: Any = ref.root.type
    member = None
    for key in ref.path:
        member = type_.member(key) if isinstance(key, str) and type_.cpp else None
        type_ = type_.member(key).type if isinstance(key, str) else type_.element
    return member


def is_enum(ref: Ref) -> bool:
    member = _field_of(ref)
    return member is not None and member.enum is not None


def _value(writer: Writer, given: Any, type_: ir.Type, member: Field | None = None) -> str:
    if isinstance(given, tuple):
        return _braced(writer, given, type_)
    if is_register(given):
        return writer.register(given, writer.types.name(type_)).text
    if member is None or member.enum is None:
        return as_type(writer, given, type_).text
    known = {choice.value: choice for choice in member.enum}
    if isinstance(given, Const) and given.value in known:
        return cpp_member(known[given.value])
    if renumbered(member.enum):
        number = writer.text(given).within(Binding.ATOM)
        *others, last = known.items()
        return (
            "(" + "".join(f"{number} == {n} ? {cpp_member(each)} : " for n, each in others) + f"{cpp_member(last[1])})"
        )
    return f"static_cast<decltype({cpp_member(next(iter(member.enum)))})>({writer.text(given).text})"


def _members(writer: Writer, given: tuple[Any, ...], type_: StructType) -> str:
    members = zip(given, type_.fields, strict=True)
    return ", ".join(_value(writer, item, member.type, member if type_.cpp else None) for item, member in members)


def _braced(writer: Writer, given: tuple[Any, ...], type_: Any) -> str:
    if isinstance(type_, StructType):
        return f"{{{_members(writer, given, type_)}}}"
    if all(isinstance(item, Const) and repr(item.value) in ("0", "0.0") for item in given):
        return "{}"
    return "{" + ", ".join(_value(writer, item, type_.element) for item in given) + "}"


def declare(writer: Writer, var: Var, initial: Any) -> None:
    type_ = var.type
    if isinstance(type_, StructType) and type_.opaque and not isinstance(initial, Ref):
        writer.declare(var)
    elif isinstance(initial, Ref) and isinstance(type_, ArrayType):
        writer.declare(var)
        assign(writer, var, initial)
    elif isinstance(type_, MemberwiseStruct) and not isinstance(initial, Ref):
        writer.declare(var, "{}")
        _assign_changed(writer, var, initial or ir.defaults_of(type_), ir.defaults_of(type_))
    elif isinstance(type_, StructType) and type_.cpp and not isinstance(initial, Ref):
        given = list(initial or ir.defaults_of(type_))
        for place, member in enumerate(type_.fields):
            if isinstance(member.type, ArrayType):
                # A constructor takes an array by its name, never as a braced list.
                array = Var(member.type, member.name)
                declare(writer, array, given[place])
                given[place] = array
        writer.declare(var, f"({_members(writer, tuple(given), type_)})" if given else "")
    else:
        writer.declare(var, f" = {_value(writer, ir.defaults_of(type_) if initial is None else initial, type_)}")


def _assign_changed(writer: Writer, ref: Ref, given: Any, default: Any) -> None:
    if isinstance(given, tuple):
        keys: Any = (
            [member.name for member in ref.type.fields] if isinstance(ref.type, StructType) else range(len(given))
        )
        for key, item, item_default in zip(keys, given, default, strict=True):
            _assign_changed(writer, ref.part(key), item, item_default)
    elif not (isinstance(given, Const) and repr(given.value) == repr(default.value)):
        assign(writer, ref, given)


def assign(writer: Writer, ref: Ref, source: Any) -> None:
    if isinstance(ref.type, ArrayType):
        for index in range(ref.type.length):
            assign(writer, ref.part(index), source.part(index))
        return
    target = writer.text(ref).within(Binding.ATOM)
    value = _value(writer, source, ref.type, _field_of(ref))
    # Only a plain last operand is sure to mean the same after `+=`.
    update = re.fullmatch(rf"{re.escape(target)} ([-+*]) (\w+)", value)
    writer.lines.append(f"{target} {update[1]}= {update[2]};" if update else f"{target} = {value};")
