"""Writes one overload of a record as an inline C++ function."""

from __future__ import annotations

import json
from enum import Enum
from typing import Any

from jumar import ir
from jumar.ascendc.expressions import constant
from jumar.cpp import objects, seam
from jumar.cpp.overloads import Overload
from jumar.isa.signatures import Fixed, Out, Packed, Parameter, TemplateParameter, TypeOf


def type_name(type_: ir.Type) -> str:
    if isinstance(type_, ir.Pointer):
        return f"{type_.dtype.cpp if type_.dtype else 'uint8_t'}*"
    assert isinstance(type_, ir.DType | ir.StructType)
    return type_.cpp


def variable(operand: str) -> str:
    """The suffix keeps a parameter apart from C++'s keywords and from the user's macros."""
    return f"{operand}_"


def _packed_variable(packed: Packed) -> str:
    return variable(packed.name.rpartition(":")[2])


class Declaration:
    def __init__(self, overload: Overload, number: int) -> None:
        self.overload, self.number = overload, number
        self.api, self.signature, self.crossings = overload.api, overload.signature, overload.crossings
        samples = {name: crossing.sample() for name, crossing in self.crossings.items()}
        self.result = self.api.result_type({**self.api.defaults, **samples})
        self.paths = self._paths()

    @property
    def owners(self) -> list[str]:
        """The classes that it is a method of."""
        receiver = self.crossings.get(self.signature.receiver)
        if isinstance(receiver, seam.Object):
            return [kind.name for kind in objects.kinds_of(receiver.operand)]
        return [] if receiver is None else [receiver.state().name]  # type: ignore[union-attr]

    @property
    def is_constructor(self) -> bool:
        return isinstance(self.result, ir.StructType) and self.result.name == self.signature.name

    @property
    def needs_structs(self) -> bool:
        return bool(self.packed) or any(isinstance(each, seam.Fields | seam.Object) for each in self.crossings.values())

    @property
    def packed(self) -> list[Packed]:
        return [each for each in (*self.signature.template, *self.overload.parameters) if isinstance(each, Packed)]

    def is_spread(self, operand: str) -> bool:
        """Whether C++ has its fields as members of a `Packed` struct."""
        return any(path.startswith(f"{operand}.") for path in self.paths)

    def _words(self, name: str) -> list[str]:
        crossing = self.crossings[name]
        if not self.is_spread(name):
            return crossing.words(self.paths[name])
        if isinstance(crossing, seam.Config):
            parts = ((self.paths.get(f"{name}.{key}"), usual) for key, usual in vars(crossing.operand.cls()).items())
            return [f"static_cast<int64_t>({path or int(default)})" for path, default in parts]
        # A struct template has the type parameter of the struct that C++ takes.
        element = next((self._arguments(each)[0] for each in self.packed if each.template), "")
        words = [f"jumar::code<{element}>"] if crossing.element else []
        for member in crossing.type_with(seam.parameter_type(element)).fields:  # type: ignore[attr-defined]
            path = self.paths.get(f"{name}.{member.name}")
            for leaf, type_ in seam.leaves(member.type, path or ""):
                words.append(f"jumar::word(static_cast<{type_name(type_)}>({leaf if path else int(member.default)}))")
        return words

    @property
    def identity(self) -> tuple[Any, ...]:
        """C++ takes only one function with each."""
        heading = self._template(False), [self._parameter(each, "") for each in self.overload.parameters]
        text = repr(heading)
        for position, name in enumerate(sorted(self.crossings, key=lambda name: (name not in text, text.find(name)))):
            text = text.replace(f"T_{name}", f"T{position}").replace(f"{name}_", f"p{position}")
        return tuple(self.owners), self.signature.qualified_name, text

    def _paths(self) -> dict[str, str]:
        """The C++ expression for each operand. One that is no parameter is a member of the class."""
        paths = {name: f"jumar_{name}" for name in self.crossings}
        for each in (*self.signature.template, *self.overload.parameters):
            if isinstance(each, str):
                paths[each] = f"(*{variable(each)})" if each in self.signature.by_pointer else variable(each)
            elif isinstance(each, Packed):
                paths |= {source: f"{_packed_variable(each)}.{member}" for member, source in each.members.items()}
        return paths | {self.signature.receiver: "(*this)"}

    def _default(self, name: str) -> str | None:
        default = self.api.defaults.get(name)
        if default is None or name not in self.crossings:
            return None
        is_number = isinstance(default, int) and not isinstance(default, Enum | bool)
        return f"static_cast<{self.crossings[name].cpp_type}>({default})" if is_number else constant(default).text

    def _arguments(self, packed: Packed) -> list[str]:
        return [self.crossings[each if isinstance(each, str) else each.operand].element for each in packed.template]

    def _packed_type(self, packed: Packed) -> str:
        return packed.qualified_name + (f"<{', '.join(self._arguments(packed))}>" if packed.template else "")

    def _template_parameter(self, parameter: TemplateParameter, index: int) -> tuple[str, str | None]:
        """Its declaration and its default."""
        if isinstance(parameter, TypeOf):
            crossing = self.crossings.get(parameter.operand)
            return (
                (f"typename {crossing.element}", None)
                if crossing and crossing.element
                else (f"typename U{index}", "void")
            )
        if isinstance(parameter, Fixed):
            kind = "typename" if isinstance(parameter.argument, ir.DType) else type(parameter.argument).__name__
            return f"{kind} fixed{index}", constant(parameter.argument).text
        if isinstance(parameter, Packed):
            type_ = self._packed_type(parameter)
            return f"const {type_}& {_packed_variable(parameter)}", parameter.default or f"jumar::usual<{type_}>"
        crossing = self.crossings[parameter]
        declared = crossing.template[0] if crossing.element else f"{crossing.cpp_type} {variable(parameter)}"
        return declared, self._default(parameter)

    def _template(self, with_defaults: bool) -> list[str]:
        present = (each for each in self.signature.template if not isinstance(each, str) or each in self.crossings)
        declared = dict(self._template_parameter(each, index) for index, each in enumerate(present))
        for name, crossing in self.crossings.items():
            for parameter in crossing.template if name != self.signature.receiver and not self.is_spread(name) else ():
                # A struct that is given in braces holds what dst does.
                follows_dst = type(crossing) is seam.Fields and "typename T_dst" in declared
                declared.setdefault(parameter, "T_dst" if follows_dst else None)
        declared.pop("typename T", None)  # the class's own
        return [f"{text} = {default}" if default and with_defaults else text for text, default in declared.items()]

    def _part_of_result(self, out: Out) -> ir.Type:
        type_: Any = self.result
        return (
            type_ if out.part is None else type_.element if isinstance(out.part, int) else type_.member(out.part).type
        )

    def _parameter(self, parameter: Parameter, suffix: str) -> str:
        if isinstance(parameter, Out):
            return f"{type_name(self._part_of_result(parameter))}& out_{parameter.part}"
        if isinstance(parameter, Packed):
            return f"const {self._packed_type(parameter)}& {_packed_variable(parameter)}"
        crossing = self.crossings[parameter]
        text = crossing.declaration(variable(parameter), crossing in self.overload.changed) + suffix
        text = text.replace("& ", "* ") if parameter in self.signature.by_pointer else text
        return text.replace(f"<T_{self.signature.receiver}>", "<T>")

    def _parameters(self) -> list[str]:
        texts: list[str] = []
        may_default = True
        for parameter in reversed(self.overload.parameters):
            default = self._default(parameter) if isinstance(parameter, str) and may_default else None
            may_default = default is not None
            texts.append(self._parameter(parameter, f" = {default}" if default else ""))
        return texts[::-1]

    def _body(self, returns: str) -> list[str]:
        words = [word for name in self.crossings for word in self._words(name)]
        arguments = ", ".join([json.dumps(self.api.id), str(self.number), *words])
        outs = [each for each in self.overload.parameters if isinstance(each, Out)]
        lines = [f"[[maybe_unused]] const int call = jumar::jumar_call({arguments});"]
        targets: list[str] = []
        for out in outs:
            targets += (path for path, _ in seam.leaves(self._part_of_result(out), f"out_{out.part}"))
        if self.result is not None and not outs:
            lines.append(f"{type_name(self.result)} result{{}};")
            targets += (path for path, _ in seam.leaves(self.result, "result"))
        for crossing in self.overload.changed:
            targets += (path for path, _ in seam.leaves(crossing.state(), self.paths[crossing.name]))  # type: ignore[arg-type]
        lines += (f"jumar::fetch({target}, call, {index});" for index, target in enumerate(targets))
        if returns != "void":
            lines.append("return result;" if self.result is not None and not outs else f"return {returns}(true);")
        return lines

    def text(self) -> str:
        signature = self.signature
        has_result = self.result is not None and not any(isinstance(each, Out) for each in self.overload.parameters)
        returns = type_name(signature.returns or self.result) if signature.returns or has_result else "void"  # type: ignore[arg-type]
        template = self._template(with_defaults=True)
        is_const = self.owners and self.crossings[signature.receiver] not in self.overload.changed
        name = f"jumar_construct_{signature.name}" if self.is_constructor else signature.name
        heading = f"inline {returns} {name}({', '.join(self._parameters())}){' const' if is_const else ''}"
        lines = [*([f"template <{', '.join(template)}>"] if template else []), heading, "{"]
        return "\n".join([*lines, *(f"    {line}" for line in self._body(returns)), "}\n"])
