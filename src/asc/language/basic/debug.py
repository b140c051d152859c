"""Python's `print` and `assert`, for when a kernel runs and for when it is compiled."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from asc.language.core.constexpr import ConstExpr, static_assert
from asc.language.core.dispatch import call
from asc.language.core.ir_value import describe
from asc.language.core.tensor import GlobalTensor, LocalTensor
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.scalar import printing
from jumar.isa.simt.threads import REQUIRE

__all__ = ["device_assert", "device_print", "static_assert", "static_print"]

_SPEC = re.compile(r"([<>]?)([+ ]?#?0?\d{0,3})(\.\d{1,3})?([dxXoeEfFgG]?)")
"""The formats that Python and C share."""
_MOST_IN_MESSAGE = 8


@dataclass(frozen=True)
class Text:
    """An f-string with run-time values in it. It has a template for `printf` and one for `str.format`."""

    for_c: str
    for_python: str
    values: tuple[ir.Value, ...] = ()

    @classmethod
    def of(cls, value: Any, spec: str = "") -> Text:
        if isinstance(value, Text):
            return value
        if isinstance(value, GlobalTensor):
            return cls.joined(["GlobalTensor(addr=", value.get_phy_addr(), f", dtype={value.dtype})"])
        if type(value) in (list, tuple):
            items = [part for item in value for part in (", ", repr(item) if isinstance(item, str) else item)][1:]
            return cls.joined(
                ["[", *items, "]"] if isinstance(value, list) else ["(", *items, "," * (len(value) == 1), ")"]
            )
        if not isinstance(value, ir.Value):
            return cls(str(value).replace("%", "%%"), str(value).replace("{", "{{").replace("}", "}}"))
        if not isinstance(value.type, ir.DType):
            return cls("%p", "{:#x}", (value,))
        if (found := _SPEC.fullmatch(spec)) is None:
            raise ValueError(f"a run-time value cannot be shown with the format '{spec}'")
        align, flags, precision, code = found.groups("")
        value = value.to(ir.f32) if code and code in "eEfFgG" and not value.dtype.is_float else value
        format(0.0 if value.dtype.is_float else 0, spec)  # Python's own error, such as for 'x' on a float
        if code in ("", "d"):
            code = ("g" if precision else "f") if value.dtype.is_float else "d" if value.dtype.min < 0 else "u"
        return cls(f"%{'-' * (align == '<')}{flags}{precision}{code}", f"{{:{spec}}}", (value,))

    @classmethod
    def joined(cls, parts: list[Any]) -> Text:
        texts = [cls.of(part) for part in parts]
        values = tuple(value for text in texts for value in text.values)
        return cls("".join(text.for_c for text in texts), "".join(text.for_python for text in texts), values)


def _text(name: str, given: Any, default: str) -> str:
    """`given` as a part of a printf format."""
    given = ConstExpr.unwrap(given)
    if not isinstance(given, str | None):
        raise TypeError(f"'{name}' must be a constant string, not {describe(given)}")
    return (default if given is None else given).replace("%", "%%")


def device_print(*values: Any, sep: str | None = None, end: str | None = None) -> None:
    """Print when the kernel runs. A `LocalTensor` is dumped on lines of its own."""
    require_kernel("device_print")
    sep, end = _text("sep", sep, " "), _text("end", end, "\n")
    for are_tensors, group in groupby(map(ConstExpr.unwrap, values or ("",)), lambda v: isinstance(v, LocalTensor)):
        if are_tensors:
            for tensor in group:
                call(printing.DUMP_TENSOR, tensor, 0, tensor.get_size())
        else:
            texts = [Text.of(value) for value in group]
            params = [value for text in texts for value in text.values]
            call(printing.PRINTF, sep.join(text.for_c for text in texts) + end, params)


def device_assert(test: Any, message: Any = None) -> None:
    """Stop the launch unless `test` holds when the kernel runs. The message may hold run-time values."""
    require_kernel("device_assert")
    test, detail = ConstExpr.unwrap(test), Text.of("" if message is None else ConstExpr.unwrap(message))
    if len(detail.values) > _MOST_IN_MESSAGE:
        raise ValueError(f"an assertion's message can show at most {_MOST_IN_MESSAGE} run-time values")
    with ir.if_(ir.coerce(test == 0 if isinstance(test, ir.Value) else not test, ir.bool_)):
        text = Text.joined(["Assertion failed", ": " if detail.for_c else "", detail])
        call(printing.PRINTF, text.for_c + "\n", text.values)
        if text.values:
            REQUIRE(False, "invalid-argument", text.for_python, text.values)
        call(printing.FAIL, "Assertion failed" if text.values else text.for_c % ())


def static_print(*values: Any, **options: Any) -> None:
    """Print on the host, while the kernel is compiled. It takes the options of `print`."""
    print(*values, **options)
