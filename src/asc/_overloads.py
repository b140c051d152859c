"""Lists a call's overloads in its `help`. They are worked out from its records, and only when someone asks."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from enum import Enum
from types import FunctionType
from typing import Any, SupportsIndex

from jumar import ir
from jumar.isa.operands import Address, Operand, Scalar, Several, Static, Tensor
from jumar.isa.records import Api
from jumar.isa.tensor.types import TensorType

_is_asking = ContextVar("is_asking", default=False)


class _Answer(Exception):
    """Its arguments are the forms that a function chooses among, and what it passes to them by position."""


class _Docstring(str):
    """A function's `__doc__` cannot be a property. But `help` and `inspect.getdoc` begin by expanding its tabs."""

    function: Any

    def expandtabs(self, tabsize: SupportsIndex = 8) -> str:
        parts = ("\n".join(overloads_of(self.function)), inspect.cleandoc(str(self)))
        return "\n\n".join(filter(None, parts))

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def document(thing: Any) -> None:
    """Of a function whose own signature ends in `*args`, or of a class's methods that do."""
    classes = [cls for cls in thing.__mro__ if cls.__module__.startswith("asc.")] if isinstance(thing, type) else []
    for function in (thing, *(member for cls in classes for member in vars(cls).values())):
        if isinstance(function, FunctionType) and function.__code__.co_flags & inspect.CO_VARARGS:
            if not function.__name__.startswith("_") and not isinstance(function.__doc__, _Docstring):
                function.__doc__ = docstring = _Docstring(function.__doc__ or "")
                docstring.function = function


def answer_if_asked(forms: Sequence[Api], args: tuple[Any, ...]) -> None:
    if _is_asking.get():
        raise _Answer(forms, args)


def forms_of(function: FunctionType) -> tuple[Sequence[Api], tuple[Any, ...]]:
    """Call it with its own parameters as arguments, and stop it where it names its records and what it passes them."""
    parameters = inspect.signature(function).parameters.values()
    leading = [parameter for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD]
    token = _is_asking.set(True)
    try:
        # One that looks at its arguments first has no list of forms to give.
        with contextlib.suppress(AttributeError, RuntimeError, TypeError, ValueError):
            function(*leading)
    except _Answer as answer:
        return answer.args[0], answer.args[1]
    finally:
        _is_asking.reset(token)
    return (), ()


def overloads_of(function: FunctionType) -> list[str]:
    forms, passed = forms_of(function)
    return list(dict.fromkeys(f"{function.__name__}({', '.join(parameters_of(form, passed))})" for form in forms))


def parameters_of(form: Api, passed: tuple[Any, ...]) -> Iterator[str]:
    for place, (name, operand) in enumerate(form.operands.items()):
        if place < len(passed):
            if isinstance(passed[place], inspect.Parameter):
                yield "self" if passed[place].name == "self" else f"{passed[place].name}: {_annotation(operand)}"
        elif name == "self":
            yield name
        elif name in form.defaults:
            default = form.defaults[name]
            yield f"{name}: {_annotation(operand)}{' | None' if default is None else ''} = {_text(default)}"
        else:
            yield f"{name}: {_annotation(operand)}"


def _annotation(operand: Operand) -> str:
    if isinstance(operand, Several):
        return f"list[{_annotation(operand.item)}]"
    if isinstance(operand, Scalar):
        return "bool" if operand.dtype is ir.bool_ else "int | float" if operand.accepts(0.5) else "int"
    if isinstance(operand, Static) and operand.cls is ir.DType:
        return "DataType"
    if isinstance(operand, Tensor) and operand.cls is TensorType:
        return "LocalTensor | GlobalTensor"
    return operand.describe().removeprefix("a ") if isinstance(operand, Tensor | Address) else operand.label


def _text(default: Any) -> str:
    return f"{type(default).__name__}.{default.name}" if isinstance(default, Enum) else repr(default)
