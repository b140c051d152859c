"""Python's `print` and `assert`, for when a kernel runs and for when it is compiled."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from asc.language.core.constexpr import ConstExpr, static_assert
from asc.language.core.dispatch import call
from asc.language.core.ir_value import describe
from asc.language.core.tensor import GlobalTensor, LocalTensor
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.scalar import printing

__all__ = ["device_assert", "device_print", "static_assert", "static_print"]


def _text(name: str, given: Any, default: str) -> str:
    """`given` as a part of a printf format."""
    given = ConstExpr.unwrap(given)
    if not isinstance(given, str | None):
        raise TypeError(f"'{name}' must be a constant string, not {describe(given)}")
    return (default if given is None else given).replace("%", "%%")


def _format(value: Any, params: list[ir.Value]) -> str:
    """The format that shows `value`. What is only known at run time is added to `params`."""
    if isinstance(value, GlobalTensor):
        return f"GlobalTensor(addr={_format(value.get_phy_addr(), params)}, dtype={value.dtype})"
    if type(value) in (list, tuple):
        items = ", ".join(repr(v).replace("%", "%%") if isinstance(v, str) else _format(v, params) for v in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if not isinstance(value, ir.Value):
        return str(value).replace("%", "%%")
    params.append(value)
    if not isinstance(value.type, ir.DType):
        return "%p"
    return "%f" if value.dtype.is_float else "%d" if value.dtype.min < 0 else "%u"


def device_print(*values: Any, sep: str | None = None, end: str | None = None) -> None:
    """Print when the kernel runs. A `LocalTensor` is dumped on lines of its own."""
    require_kernel("device_print")
    sep, end = _text("sep", sep, " "), _text("end", end, "\n")
    for are_tensors, group in groupby(map(ConstExpr.unwrap, values or ("",)), lambda v: isinstance(v, LocalTensor)):
        if are_tensors:
            for tensor in group:
                call(printing.DUMP_TENSOR, tensor, 0, tensor.get_size())
        else:
            params: list[ir.Value] = []
            call(printing.PRINTF, sep.join([_format(value, params) for value in group]) + end, params)


def device_assert(test: Any, message: str | None = None) -> None:
    """Stop the launch unless `test` holds when the kernel runs."""
    require_kernel("device_assert")
    test, detail = ConstExpr.unwrap(test), _text("message", message, "")
    with ir.if_(ir.coerce(test == 0 if isinstance(test, ir.Value) else not test, ir.bool_)):
        text = f"Assertion failed: {detail}" if detail else "Assertion failed"
        call(printing.PRINTF, text + "\n", ())
        call(printing.FAIL, text % ())


def static_print(*values: Any, **options: Any) -> None:
    """Print on the host, while the kernel is compiled. It takes the options of `print`."""
    print(*values, **options)
