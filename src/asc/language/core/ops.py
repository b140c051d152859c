"""Typed numbers, the chip's constants, and Ascend C written by hand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.dtype import has_bits_for, require_dtype
from asc.language.core.ir_value import RuntimeInt, RuntimeNumeric, describe, unwrap
from asc.language.core.tracing import require_kernel
from jumar import ir
from jumar.isa.scalar.language import INLINE, PROPERTY, Property

__all__ = [
    "DEFAULT_C0_SIZE",
    "ONE_BLK_SIZE",
    "TOTAL_L0C_SIZE",
    "TOTAL_L1_SIZE",
    "TOTAL_UB_SIZE",
    "ceildiv",
    "inline",
    "number",
    "property",
]

DEFAULT_C0_SIZE = Property.DEFAULT_C0_SIZE
ONE_BLK_SIZE = Property.ONE_BLK_SIZE
TOTAL_L0C_SIZE = Property.TOTAL_L0C_SIZE
TOTAL_L1_SIZE = Property.TOTAL_L1_SIZE
TOTAL_UB_SIZE = Property.TOTAL_UB_SIZE


def ceildiv(x: RuntimeInt, y: RuntimeInt) -> RuntimeInt:
    """`x / y`, rounded up, for positive integers. It also works on the host."""
    return (x + y - 1) // y


def number(value: RuntimeNumeric, dtype: ir.DType) -> ir.Value:
    """A scalar of this dtype. A run-time value is converted."""
    require_kernel("number")
    require_dtype("dtype", dtype)
    value = unwrap(value)
    if not isinstance(value, ir.Value | int | float):
        raise TypeError(f"expected a number, not {describe(value)}")
    if not isinstance(value, ir.Value) and dtype.is_integer and not has_bits_for(dtype, value):
        raise OverflowError(f"{value} does not fit {dtype}")
    return ir.coerce(value, dtype)


def property(prop: Property) -> ir.Value:
    """One of the chip's constants, such as `asc.TOTAL_L1_SIZE`."""
    return call(PROPERTY, prop)


def inline(code: str, args: Sequence[Any] | None = None, before_function: bool = False) -> None:
    """Put Ascend C into the kernel, with `$0`, `$1`, ... for `args`. Simulating it needs the extra `cpp`."""
    trace = require_kernel("inline")
    if before_function:
        if args:
            raise ValueError("code that goes before the function cannot use the function's values")
        trace.preamble.append(code)
    call(INLINE, "" if before_function else code, args or ())
