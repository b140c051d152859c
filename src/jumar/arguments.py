"""What every front end asks about a launch's arguments: an array's dtype, and whether a number fits its parameter."""

from __future__ import annotations

import numbers
import sys
from typing import Any

import numpy as np

from jumar import ir
from jumar.errors import bad_argument

_ALIASES = {"bool": ir.u8, "float4_e2m1fn_x2": ir.e2m1}


def is_array(value: Any) -> bool:
    """Whether it is a NumPy array or a torch tensor. This never imports torch."""
    return isinstance(value, np.ndarray) or ("torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor))


def dtype_of(name: str, value: Any) -> ir.DType:
    """The dtype that a kernel sees in an array, a tensor or a NumPy scalar. `name` is the argument's, for errors."""
    text = str(value.dtype).removeprefix("torch.")
    dtype = _ALIASES.get(text) or ir.DTYPES.get(text)
    if dtype is None:
        hint = "convert it to the host's byte order" if text[0] in "<>" else f"the dtypes are {', '.join(ir.DTYPES)}"
        raise bad_argument(TypeError(f"argument '{name}' has dtype {text}, which a kernel cannot take; {hint}"))
    if dtype.bits < 8 and isinstance(value.dtype, np.dtype):
        raise bad_argument(
            TypeError(f"argument '{name}' has one {text} per byte, but the chip packs two; pass packed uint8")
        )
    return dtype


def fits(number: float, dtype: ir.DType) -> bool:
    """Whether a parameter of this type keeps the Python number, but for a float's rounding."""
    if dtype.is_float:
        return not ir.rounds_to_infinity(number, dtype)
    return dtype is ir.bool_ or dtype.min <= number <= dtype.max


def number_problem(value: Any, dtype: ir.DType) -> str | None:
    """Why a parameter of this type cannot take the value, in words that follow the parameter's name."""
    if not isinstance(value, numbers.Real if dtype.is_float else numbers.Integral):
        return f"must be {'a number' if dtype.is_float else 'an integer'}, not {type(value).__name__}"
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    if fits(number, dtype):
        return None
    limits = "" if dtype.is_float else f", from {dtype.min} to {dtype.max}"
    return f"is {shown(number)}, which does not fit its type {dtype}{limits}"


def shown(number: float) -> str:
    """A number for a message. Python refuses to print a huge one."""
    is_huge = isinstance(number, int) and number.bit_length() > 128
    return f"a number of {int(number).bit_length()} bits" if is_huge else str(number)
