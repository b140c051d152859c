"""Writes a call from its record's signature."""

from __future__ import annotations

import re
import string
from typing import Any

from jumar import ir
from jumar.ascendc import registers
from jumar.ascendc.expressions import Binding, Expression, cast, convert, pointer, scalar_type
from jumar.ascendc.writer import Writer
from jumar.ir import ArrayType, Ref, StructType, Value, nodes
from jumar.isa.builtins.operands import RawPointer, Tag
from jumar.isa.enums import cpp_enum
from jumar.isa.operands import Address, Choice, Operand, Scalar, Several, Struct, StructTemplate, Tensor
from jumar.isa.signatures import (
    SUBSCRIPT,
    Fixed,
    Out,
    Packed,
    Parameter,
    Signature,
    TemplateParameter,
    TypeOf,
    Verbatim,
    operands_in,
)
from jumar.isa.simd.builtins.table import Vector

_FORMATTER = string.Formatter()


def _verbatim_text(node: nodes.Call) -> str:
    signature = node.api.signature
    if not isinstance(signature, Verbatim):
        return ""
    return signature.text(node.args) if callable(signature.text) else signature.text


def writes_result(node: nodes.Call) -> bool:
    """Whether C++ gives the result through a parameter, so that it must be declared first."""
    signature = node.api.signature
    if isinstance(signature, Signature):
        return any(isinstance(parameter, Out) for parameter in signature.parameters or ())
    return "{result" in _verbatim_text(node)


def is_one_statement(node: nodes.Call) -> bool:
    return isinstance(node.api.signature, Signature) or not re.search("[;\n]", _verbatim_text(node))


def spell(writer: Writer, node: nodes.Call) -> str:
    """The call's text. What it needs declared first is added to the writer's lines."""
    signature = node.api.signature
    if not isinstance(signature, Signature):
        return _fill(writer, node, _verbatim_text(node))
    parameters = signature.parameters_among(node.api.operands)
    template = _template_list(writer, node, signature.template, parameters)
    arguments = ", ".join(filter(None, (_parameter(writer, node, signature, each) for each in parameters)))
    if not signature.receiver:
        text = f"{signature.qualified_name}{template}({arguments})"
    else:
        receiver = writer.text(node.args[signature.receiver]).within(Binding.ATOM)
        is_subscript = signature.name == SUBSCRIPT
        text = f"{receiver}[{arguments}]" if is_subscript else f"{receiver}.{signature.name}{template}({arguments})"
    if signature.returns is not None and isinstance(node.result, Value) and not writes_result(node):
        return cast(Expression(text), node.result.type).text
    return text


def _template_list(
    writer: Writer, node: nodes.Call, template: tuple[TemplateParameter, ...], parameters: tuple[Parameter, ...] = ()
) -> str:
    """Empty if C++ can deduce all of it from these parameters."""
    passed = set(operands_in(parameters))
    if all(isinstance(each, TypeOf) and each.operand in passed for each in template):
        return ""
    return f"<{', '.join(filter(None, (_template_argument(writer, node, each) for each in template)))}>"


def _template_argument(writer: Writer, node: nodes.Call, parameter: TemplateParameter) -> str | None:
    if isinstance(parameter, Fixed):
        return writer.text(parameter.argument).text
    if isinstance(parameter, Packed):
        return _named(writer, node, parameter, "static constexpr ")
    expression = _field(writer, node, f"{parameter.operand}.T" if isinstance(parameter, TypeOf) else parameter)
    return expression and expression.text


def _parameter(writer: Writer, node: nodes.Call, signature: Signature, parameter: Parameter) -> str | None:
    if isinstance(parameter, Out):
        return writer.text(node.result if parameter.part is None else _part(node.result, str(parameter.part))).text
    if isinstance(parameter, Packed):
        return _named(writer, node, parameter)
    if parameter in signature.by_reference and isinstance(node.api.operands[parameter], Vector):
        return writer.register(node.result, registers.type_at(node, parameter)).text  # type: ignore[arg-type]
    is_named = parameter in signature.by_reference and type(node.api.operands[parameter]) is Tensor
    expression = _field(writer, node, parameter, "named" if is_named else "")
    if expression and parameter in signature.by_pointer:
        return f"&{expression.within(Binding.ATOM)}"
    return expression and expression.text


def _named(writer: Writer, node: nodes.Call, packed: Packed, qualifiers: str = "") -> str:
    """Declare the struct, and give its name."""
    members = [_member(writer, node, packed, source) for source in packed.members.values()]
    initial = ", ".join(member.text for member in members if member)
    type_ = packed.qualified_name + _template_list(writer, node, packed.template)
    name = writer.names.new("config" if qualifiers else "params")
    # Our own struct may have wider fields than the vendor's, and braces would refuse to narrow them.
    is_rebuilt = any(
        isinstance(node.args[source.split(".")[0]], Ref) and "." in source for source in packed.members.values()
    )
    writer.lines.append(f"{qualifiers}{type_} {name}" + (f"({initial});" if is_rebuilt else f"{{{initial}}};"))
    return name


def _member(writer: Writer, node: nodes.Call, packed: Packed, source: str) -> Expression | None:
    name, _, field = source.partition(".")
    operand, given = node.api.operands[name], node.args[name]
    if isinstance(operand, Scalar) and isinstance(operand.dtype, ir.DType) and given is not None:
        return as_type(writer, given, operand.dtype)
    if isinstance(operand, Tensor) and given is None:
        return _field(writer, node, next(iter(packed.members.values())))  # The constructor needs some tensor.
    if field and isinstance(operand, Struct) and isinstance(operand.type, StructTemplate):
        typed = packed.template[0]
        element = _element_type(node.args[typed.operand if isinstance(typed, TypeOf) else typed])
        return as_type(writer, given.part(field), operand.type.of(element).member(field).type)
    return _field(writer, node, source)


def _fill(writer: Writer, node: nodes.Call, template: str) -> str:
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


def _field(writer: Writer, node: nodes.Call, field: str, form: str = "") -> Expression | None:
    """An argument, a part of it, or with `.T` its element type. None if the argument was left out."""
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
    operand = None if path else node.api.operands.get(name)
    if isinstance(argument, RawPointer):
        return pointer(argument.memory, argument.dtype, writer.text(argument.address, is_typed=False))
    if isinstance(operand, Tag):
        return Expression(argument)
    if isinstance(operand, Vector):
        return writer.register(argument, registers.type_at(node, name))
    if not path and (isinstance(argument, tuple) or isinstance(operand, Several)):
        return _array(writer, name, argument, getattr(operand, "item", None))
    if isinstance(operand, Choice) and isinstance(argument, Value) and operand.cls is not bool:
        return Expression(f"static_cast<{cpp_enum(operand.cls).name}>({writer.text(argument).text})")
    if isinstance(operand, Address) and operand.dtype not in (None, argument.type.dtype):
        return Expression(f"reinterpret_cast<{scalar_type(ir.Pointer(operand.dtype))}>({writer.text(argument).text})")
    if isinstance(operand, Scalar) and isinstance(operand.dtype, ir.DType):
        if _is_deduced_from(node, name):
            return convert(_argument(writer, argument), argument.type, operand.dtype)
        # A plain 0 is also a null pointer, which would fit the overload that takes a mask's two words.
        is_null = name == "mask" and isinstance(argument, ir.Const) and argument.value == 0
        return Expression("+0", Binding.PREFIX) if is_null else writer.text(argument, is_typed=False)
    return _argument(writer, argument)


def _is_deduced_from(node: nodes.Call, name: str) -> bool:
    return isinstance(node.api.signature, Signature) and TypeOf(name) in node.api.signature.template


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


def _element_type(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return _element_type(argument[0])
    if isinstance(argument, Ref):
        if isinstance(argument.type, StructType) and not hasattr(argument.type, "dtype"):
            return getattr(argument.type, "element", argument.type)
        return argument.type.element if isinstance(argument.type, ArrayType) else argument.type.dtype or ir.u8
    return argument.dtype or ir.u8 if isinstance(argument, Value) else argument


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
