"""What a launch may be given, and the type that each argument has in the kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from asc.codegen.kernel import ParameterType
from asc.language.core.dtype import require_dtype
from asc.language.core.struct import Struct
from jumar import ir
from jumar.arguments import dtype_of, fits, is_array, shown
from jumar.errors import bad_argument

_POINTERS: dict[Any, ir.Pointer] = {}


@dataclass
class Mock:
    dtype: ir.DType

    def __post_init__(self) -> None:
        require_dtype("dtype", self.dtype)


class MockTensor(Mock):
    """Stands for an array of this dtype, to compile a kernel without running it."""


class MockValue(Mock):
    """Stands for a scalar of this dtype, to compile a kernel without running it."""


def parameter_type(name: str, value: Any) -> ParameterType:
    if is_array(value):
        return _POINTERS.get(value.dtype) or _POINTERS.setdefault(value.dtype, ir.Pointer(dtype_of(name, value)))
    if isinstance(value, bool | np.bool_):
        return ir.i8
    if isinstance(value, int):
        if not fits(value, ir.i32):
            raise bad_argument(
                OverflowError(
                    f"argument '{name}' is {shown(value)}, but a Python int is passed as int32; "
                    f"pass np.int64({name}) for a wider parameter, or annotate it with asc.ConstExpr[int]"
                )
            )
        return ir.i32
    if isinstance(value, np.generic):
        dtype = dtype_of(name, value)
        if dtype.is_float and dtype.bits <= 8:
            raise bad_argument(
                TypeError(f"argument '{name}' is a {dtype} scalar, which the scalar unit lacks; pass a float")
            )
        return dtype
    if isinstance(value, float):
        if not fits(value, ir.f32):
            raise bad_argument(OverflowError(f"argument '{name}' is {value}, but a Python float is passed as float32"))
        return ir.f32
    if isinstance(value, Struct):
        return type(value)
    if isinstance(value, Mock):
        return ir.Pointer(value.dtype) if isinstance(value, MockTensor) else value.dtype
    raise bad_argument(
        TypeError(
            f"Argument type in JIT function is not supported: {type(value).__name__}. '{name}' can be a NumPy array, "
            "a torch tensor, a number or a Struct; annotate it with asc.ConstExpr to pass anything else"
        )
    )
