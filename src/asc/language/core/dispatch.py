"""From a Python call to a record: overload resolution by the kinds of the operands."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from enum import EnumType
from functools import cache
from itertools import product
from typing import Any

from asc._overloads import answer_if_asked
from asc.language.core.dtype import has_bits_for
from asc.language.core.ir_value import describe, unwrap, wrap
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.operands import Operand, Scalar, Static
from jumar.isa.records import Api
from jumar.isa.scalar.language import REFUSE
from jumar.isa.tensor.types import TensorType


class _Mismatch(Exception):
    """Why one form does not fit. `progress` ranks the forms by how near they came."""

    def __init__(self, reason: str, progress: int) -> None:
        self.reason = reason
        self.progress = progress


@cache
def _stem(keyword: str) -> str:
    stem = keyword.replace("_", "").lower()
    stem = re.sub(r"(?<=.)(local|global|tensor|in|value|(or)?list)$", "", stem).removesuffix("s")
    return "count" if stem == "calcount" else stem


def match_keyword(keyword: str, names: Collection[str]) -> str:
    """The parameter that a keyword means: `repeatTime` is `repeat_times`, and `dstLocal` is `dst`."""
    if keyword in names:
        return keyword
    for simplify in (lambda name: name.replace("_", "").lower(), _stem):
        alike = [name for name in names if simplify(name) == simplify(keyword)]
        if len(alike) == 1:
            return alike[0]
    return keyword


def bind(names: Collection[str], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments by name. It raises `TypeError` for too many, an unknown keyword, or one given twice."""
    if len(args) > len(names):
        raise TypeError(f"it takes at most {len(names)} arguments, but got {len(args)}")
    given = dict(zip(names, args, strict=False))
    for keyword, argument in kwargs.items():
        name = match_keyword(keyword, names)
        if name not in names and _stem(keyword).endswith("param"):
            # The pages call a parameter struct `params` as often as by its full name.
            name = next((other for other in names if other.endswith("params") and other not in given), name)
        if name not in names:
            raise TypeError(f"it has no parameter '{keyword}'")
        if name in given:
            raise TypeError(f"it got two values for '{name}'")
        given[name] = argument
    return given


def _constant_numbered(operand: Operand, argument: Any) -> Any:
    """The flag or the enum's member that a plain integer stands for."""
    cls = operand.cls if isinstance(operand, Static) and type(argument) is int else None
    choices = (False, True) if cls is bool else cls if isinstance(cls, EnumType) else ()
    return next((choice for choice in choices if choice == argument), None)


def _fit(form: Api, args: tuple[Any, ...], kwargs: Mapping[str, Any], is_lenient: bool) -> dict[str, Any]:
    try:
        given = bind(form.operands, args, kwargs)
    except TypeError as error:
        raise _Mismatch(str(error), -1) from None
    for progress, (name, operand) in enumerate(form.operands.items()):
        argument = given.get(name)
        if argument is None and name in form.defaults:
            given.pop(name, None)
        elif name not in given:
            raise _Mismatch(f"'{name}' is missing", progress)
        elif is_lenient and (meant := _constant_numbered(operand, argument)) is not None:
            given[name] = meant
        elif not operand.accepts(argument):
            raise _Mismatch(f"'{name}' must be {operand.describe()}, not {describe(argument)}", progress)
    return given


def _signature(form: Api) -> str:
    shown = (f"[{name}]" if name in form.defaults else name for name in form.operands)
    return f"{form.name}({', '.join(shown)})"


def call(forms: Api | Iterable[Api], /, *args: Any, **kwargs: Any) -> Any:
    """Append a call of the first form that accepts the arguments, and return its result."""
    forms = [forms] if isinstance(forms, Api) else list(forms)
    answer_if_asked(forms, args)
    require_kernel(forms[0].name)
    args = tuple(map(unwrap, args))
    kwargs = {keyword: unwrap(argument) for keyword, argument in kwargs.items()}
    mismatches = []
    for is_lenient, form in product((False, True), forms):
        try:
            given = _fit(form, args, kwargs, is_lenient)
        except _Mismatch as mismatch:
            mismatches.append((form, mismatch))
        else:
            return wrap(_append(form, given))
    nearest, why = max(mismatches, key=lambda pair: pair[1].progress)
    error = TypeError(f"{nearest.name}: {why.reason}")
    error.add_note("call it as " + "\n        or ".join(dict.fromkeys(map(_signature, forms))))
    raise error


def _check_constants(form: Api, given: dict[str, Any]) -> None:
    """Have the launch refuse a constant that an integer tensor's dtype cannot hold."""
    for name, number in given.items():
        operand = form.operands[name]
        if isinstance(operand, Scalar) and isinstance(operand.dtype, str) and isinstance(number, int | float):
            dtype = given[operand.dtype].type.dtype
            if dtype.is_integer and not (has_bits_for(dtype, number) and number == int(number)):
                REFUSE(f"{form.name}: {name} is {number}, which {dtype} cannot hold")
                given[name] = 0


def _append(form: Api, given: dict[str, Any]) -> Any:
    try:
        _check_constants(form, given)
        return form(**given)
    except AttributeError:
        for name, argument in given.items():
            if isinstance(argument, ir.Ref) and isinstance(argument.type, TensorType) and not argument.type.dtype:
                raise ValueError(f"{form.name}: '{name}' has no memory yet; call set_global_buffer first") from None
        raise
