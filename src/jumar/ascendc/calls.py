"""Fills in a record's spelling."""

from __future__ import annotations

import re
import string
from typing import Any

from jumar import ir
from jumar.ascendc.expressions import Binding, Expression, cast, convert, enum_member
from jumar.ascendc.writer import Writer
from jumar.ir import ArrayType, Ref, StructType, Value, nodes
from jumar.isa.operands import Choice, Operand, Scalar, Several
from jumar.isa.signatures import Signature

_FORMATTER = string.Formatter()


def template_of(node: nodes.Call) -> str:
    spelling = node.api.spelling
    if isinstance(spelling, Signature):
        raise NotImplementedError(f"{spelling.name} cannot be emitted yet")
    return spelling if isinstance(spelling, str) else spelling(node.args)


def spell(writer: Writer, node: nodes.Call, template: str) -> str:
    pieces = list(_FORMATTER.parse(template))
    text, drop_comma = "", False
    for place, (words, field, form, _) in enumerate(pieces):
        text += re.sub(r"^,\s*", "", words) if drop_comma else words
        drop_comma = False
        if field is None:
            continue
        expression = _field(writer, node, field, form or "")
        if expression is None:
            drop_comma = not text.rstrip().endswith(",")
            text = re.sub(r",\s*$", "", text)
            continue
        following = pieces[place + 1][0].lstrip()[:1] if place + 1 < len(pieces) else ""
        is_alone = text.rstrip()[-1:] in "(,[{" and following in "),]};"
        text += expression.text if is_alone else expression.within(Binding.ATOM)
    return text


def _field(writer: Writer, node: nodes.Call, field: str, form: str) -> Expression | None:
    name, *path = field.split(".")
    argument: Any = node.result if name == "result" and name not in node.args else node.args[name]
    for step in path:
        if argument is None:
            return None
        if step == "T":
            return Expression(writer.types.name(_element_type(argument)))
        argument = _part(argument, step)
    if argument is None or (form == "list" and not argument):
        return None
    if form == "raw":
        return Expression(str(argument))
    if form == "named":
        return writer.variable(argument)
    if form == "list":
        return Expression(", ".join(_argument(writer, item).text for item in argument))
    operand = node.api.operands.get(name)
    if not path and (isinstance(argument, tuple) or isinstance(operand, Several)):
        return _array(writer, name, argument, getattr(operand, "item", None))
    if isinstance(operand, Choice) and isinstance(argument, Value) and operand.cls is not bool:
        member = enum_member(next(iter(operand.cls)))
        return Expression(f"static_cast<decltype({member})>({writer.text(argument).text})")
    if isinstance(operand, Scalar) and isinstance(operand.dtype, ir.DType) and not path:
        # A plain 0 is also a null pointer, which would fit the overload that takes a mask's two words.
        is_null = name == "mask" and isinstance(argument, ir.Const) and argument.value == 0
        return Expression("+0", Binding.PREFIX) if is_null else writer.text(argument, is_typed=False)
    return _argument(writer, argument)


def _argument(writer: Writer, argument: Any) -> Expression:
    """With exactly its type, which may choose an overload or a template's argument."""
    expression = writer.text(argument)
    return expression if expression.is_exact else cast(expression, argument.type)


def _part(argument: Any, step: str) -> Any:
    if isinstance(argument, tuple):
        return argument[int(step)]
    if isinstance(argument, Ref):
        return argument.part(int(step) if isinstance(argument.type, ArrayType) else step)
    return getattr(argument, step)


def _element_type(argument: Any) -> ir.Type:
    if isinstance(argument, tuple):
        return _element_type(argument[0])
    if isinstance(argument, Ref):
        return argument.type.element if isinstance(argument.type, ArrayType) else argument.type.dtype or ir.u8
    return argument.dtype if isinstance(argument, Value) else argument


def _array(writer: Writer, name: str, argument: tuple[Any, ...] | Ref, item: Operand | None) -> Expression:
    """A list, as the C array that the call takes."""
    wanted = item.dtype if isinstance(item, Scalar) and isinstance(item.dtype, ir.DType) else None
    if isinstance(argument, Ref):
        if wanted in (None, argument.type.element):
            return writer.text(argument)
        argument = tuple(argument.part(index) for index in range(argument.type.length))
    if not argument:
        return Expression("nullptr")
    element = wanted or argument[0].type
    items = ", ".join(as_type(writer, given, element).text for given in argument)
    array = writer.names.new(name)
    writer.lines.append(f"{writer.types.declarator(ArrayType(element, len(argument)), array)} = {{{items}}};")
    return Expression(array)


def as_type(writer: Writer, given: Any, type_: ir.Type) -> Expression:
    """For a braced list, where C++ refuses to narrow."""
    if isinstance(type_, StructType | ArrayType) or isinstance(given.type, ir.Pointer):
        return writer.text(given)
    if isinstance(given, ir.Const) and isinstance(type_, ir.DType):
        return writer.text(ir.const(given.value, type_), is_typed=False)
    return convert(_argument(writer, given), given.type, type_)
