"""What a launch may be given, and the type that each argument has in the kernel."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from asc.codegen.kernel import ParameterType
from asc.language.core.dtype import require_dtype
from asc.language.core.struct import Struct
from jumar import ir
from jumar.errors import bad_argument

_INT32 = range(ir.i32.min, ir.i32.max + 1)
_POINTERS: dict[Any, ir.Pointer] = {}
_ALIASES = {"bool": ir.u8, "float4_e2m1fn_x2": ir.e2m1}


@dataclass
class Mock:
    dtype: ir.DType

    def __post_init__(self) -> None:
        require_dtype("dtype", self.dtype)


class MockTensor(Mock):
    """Stands for an array of this dtype, to compile a kernel without running it."""


class MockValue(Mock):
    """Stands for a scalar of this dtype, to compile a kernel without running it."""


def _dtype(name: str, given: Any) -> ir.DType:
    text = str(given).removeprefix("torch.")
    dtype = _ALIASES.get(text) or ir.DTYPES.get(text)
    if dtype is None:
        hint = "convert it to the host's byte order" if text[0] in "<>" else f"the dtypes are {', '.join(ir.DTYPES)}"
        raise bad_argument(TypeError(f"argument '{name}' has dtype {text}, which a kernel cannot take; {hint}"))
    if dtype.bits < 8 and isinstance(given, np.dtype):
        raise bad_argument(
            TypeError(f"argument '{name}' has one {text} per byte, but the chip packs two; pass packed uint8")
        )
    return dtype


def _pointer(name: str, given: Any) -> ir.Pointer:
    _POINTERS[given] = pointer = ir.Pointer(_dtype(name, given))
    return pointer


def parameter_type(name: str, value: Any) -> ParameterType:
    if isinstance(value, np.ndarray):
        return _POINTERS.get(value.dtype) or _pointer(name, value.dtype)
    if isinstance(value, bool | np.bool_):
        return ir.i8
    if isinstance(value, int):
        if int(value) not in _INT32:
            shown = value if value.bit_length() <= 128 else f"of {value.bit_length()} bits"
            raise bad_argument(
                OverflowError(
                    f"argument '{name}' is {shown}, but a Python int is passed as int32; "
                    f"pass np.int64({name}) for a wider parameter, or annotate it with asc.ConstExpr[int]"
                )
            )
        return ir.i32
    if isinstance(value, np.generic):
        dtype = _dtype(name, value.dtype)
        if dtype.is_float and dtype.bits <= 8:
            raise bad_argument(
                TypeError(f"argument '{name}' is a {dtype} scalar, which the scalar unit lacks; pass a float")
            )
        return dtype
    if isinstance(value, float):
        if ir.rounds_to_infinity(value, ir.f32):
            raise bad_argument(OverflowError(f"argument '{name}' is {value}, but a Python float is passed as float32"))
        return ir.f32
    if isinstance(value, Struct):
        return type(value)
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return _POINTERS.get(value.dtype) or _pointer(name, value.dtype)
    if isinstance(value, Mock):
        return ir.Pointer(value.dtype) if isinstance(value, MockTensor) else value.dtype
    raise bad_argument(
        TypeError(
            f"Argument type in JIT function is not supported: {type(value).__name__}. '{name}' can be a NumPy array, "
            "a torch tensor, a number or a Struct; annotate it with asc.ConstExpr to pass anything else"
        )
    )
