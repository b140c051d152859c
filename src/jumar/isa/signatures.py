"""How a record is declared in C++. The emitted call, the headers and the reference page all derive from this.

A signature names operands of its record, which give their own C types and defaults.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from jumar.ir import DType

SUBSCRIPT = "operator[]"


@dataclass(frozen=True)
class TypeOf:
    """A template parameter that is the element type of an operand, so that C++ can deduce it."""

    operand: str


@dataclass(frozen=True)
class Fixed:
    """A template parameter that has only one legal argument, such as the `float` of `ScalarCast`."""

    argument: DType | bool | int


@dataclass(frozen=True)
class Packed:
    """A struct that C++ takes where the record has several operands.

    `members` maps the struct's members to operands, in the order of its constructor. An operand may be followed by
    a field, as in `params.block_num`.
    """

    name: str
    members: Mapping[str, str]
    template: tuple[TypeOf | str, ...] = ()
    default: str = field(default="", kw_only=True)
    """The constant that a template takes if it is given none, where that is not the struct with its own defaults."""

    @property
    def qualified_name(self) -> str:
        return self.name if "::" in self.name else f"AscendC::{self.name}"


@dataclass(frozen=True)
class Out:
    """A reference through which C++ gives the record's result, or one element or field of it."""

    part: int | str | None = None


TemplateParameter = str | TypeOf | Fixed | Packed
Parameter = str | Packed | Out


@dataclass(frozen=True)
class Signature:
    """`namespace::name<template>(parameters)`, or with a receiver `receiver.name<template>(parameters)`.

    A string stands for the operand of that name. A function parameter whose default is None is simply left out of a
    call, wherever it stands, as if C++ had one overload with it and one without.
    """

    name: str
    template: tuple[TemplateParameter, ...] = ()
    receiver: str = field(default="", kw_only=True)
    parameters: tuple[Parameter, ...] | None = field(default=None, kw_only=True)
    """By default, all the operands that are neither the receiver nor in the template, in their order."""
    namespace: str = field(default="AscendC", kw_only=True)
    """Empty for the compiler's built-ins."""
    by_reference: tuple[str, ...] = field(default=(), kw_only=True)
    """The operands that C++ takes by a reference to non-const, the receiver among them. The call may change them."""
    by_pointer: tuple[str, ...] = field(default=(), kw_only=True)
    """The structs and objects that C++ takes by their address."""
    returns: DType | None = field(default=None, kw_only=True)
    """What C++ returns, where that is not the type of the record's result."""

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}::{self.name}" if self.namespace and not self.receiver else self.name

    def parameters_among(self, operands: Iterable[str]) -> tuple[Parameter, ...]:
        if self.parameters is not None:
            return self.parameters
        taken = {self.receiver, *operands_in(self.template)}
        return tuple(name for name in operands if name not in taken)


@dataclass(frozen=True)
class Verbatim:
    """The text of what no C++ function can declare, such as a macro, a constant or a variadic call.

    `text` is a format string, or a function from the arguments to one. `{x}` is an argument, `{x.T}` its element type,
    and `{x:list}` its items. An argument that is None goes, with the comma before it.
    """

    text: str | Callable[[Mapping[str, Any]], str]
    name: str = ""
    """What the reference page calls it, if it should be listed there."""


def method(
    name: str, *template: TemplateParameter, changes: tuple[str, ...] = (), on: str = "self", **rest: Any
) -> Signature:
    """Of a member function of the operand `on`. `changes` are the operands that it takes by reference to non-const."""
    return Signature(name, template, receiver=on, by_reference=changes, **rest)


def types_of(*operands: str) -> tuple[TypeOf, ...]:
    return tuple(map(TypeOf, operands))


def builtin(name: str, *template: TemplateParameter, parameters: tuple[Parameter, ...] | None = None) -> Signature:
    """Of a function that the vendor's compiler provides, outside any namespace."""
    return Signature(name, template, parameters=parameters, namespace="")


def operands_in(parameters: Iterable[TemplateParameter | Parameter]) -> Iterator[str]:
    """The operands whose arguments these parameters carry."""
    for parameter in parameters:
        if isinstance(parameter, str):
            yield parameter
        elif isinstance(parameter, Packed):
            yield from operands_in(parameter.template)
            yield from (source.partition(".")[0] for source in parameter.members.values())
