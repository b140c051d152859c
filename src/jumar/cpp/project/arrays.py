"""NumPy's arrays and PyTorch's tensors as an operator's operands. This never imports torch."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from jumar.arguments import number_problem
from jumar.cpp.host.api.graph import BITS, ELEMENTS, DataType
from jumar.cpp.project.definition import Operand, dtype_name
from jumar.errors import bad_argument
from jumar.sim.run.buffers import buffer_of, host_bytes

_BY_NAME = {element.name: dtype for dtype, element in ELEMENTS.items() if BITS[dtype] >= 8}
_BY_NAME["float4_e2m1fn_x2"] = DataType["FLOAT4_E2M1"]
_INT4, _INT32 = DataType["INT4"], DataType["INT32"]
_known: dict[Any, int] = {}


def dtype_in(operand: Operand, tensor: Any) -> int:
    """As with `torch_npu`, an int32 holds eight int4 for an operand that takes those and no int32."""
    if (dtype := _known.get(tensor.dtype)) is None:
        name = str(tensor.dtype).removeprefix("torch.")
        if name not in _BY_NAME:
            takes = " or ".join(map(dtype_name, operand.dtypes))
            raise bad_argument(TypeError(f"{operand} has dtype {name}, but takes {takes}"))
        dtype = _known[tensor.dtype] = _BY_NAME[name]
    return _INT4 if dtype == _INT32 and _INT4 in operand.dtypes and _INT32 not in operand.dtypes else dtype


def shape_of(tensor: Any, dtype: int) -> Sequence[int]:
    """In elements, of which one item may hold several."""
    shape: Sequence[int] = tensor.shape
    return (*shape[:-1], shape[-1] * tensor.itemsize * 8 // BITS[dtype]) if BITS[dtype] < 8 and shape else shape


@cache
def _numpy_dtype(dtype: int) -> np.dtype[Any]:
    if not hasattr(np, name := dtype_name(dtype)):
        import ml_dtypes  # noqa: F401  It gives NumPy the name.
    return np.dtype(name)


def new_like(like: Any, operand: Operand, dtype: int, shape: Sequence[int]) -> Any:
    """Of the same kind, and on the same device."""
    if (name := dtype_name(dtype)) not in _BY_NAME or name == "hifloat8":
        raise bad_argument(TypeError(f"{operand} would have dtype {name}, which no array has; pass outputs=[...]"))
    if like is None or isinstance(like, np.ndarray):
        return np.empty(shape, _numpy_dtype(dtype))
    return like.new_empty(shape, dtype=getattr(sys.modules["torch"], name))


def of_numbers(operand: Operand, given: Any, dtype: int) -> Any:
    numbers = given if isinstance(given, list | tuple) else [given]
    for number in numbers:
        if problem := number_problem(number, ELEMENTS[dtype]):
            raise bad_argument(TypeError(f"an item of {operand} {problem}"))
    return np.array(numbers, _numpy_dtype(dtype))


def contiguous(tensor: Any) -> Any:
    if isinstance(tensor, np.ndarray):
        return tensor if tensor.flags.c_contiguous else tensor.copy()
    return tensor.contiguous()


def bytes_in(operand: Operand, tensor: Any) -> bytes:
    buffer = buffer_of(operand.name, tensor)
    return host_bytes(buffer.address, buffer.nbytes).tobytes()
