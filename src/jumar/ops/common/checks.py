"""Argument checks. Each failure is a `ValueError` that names the argument and what is allowed."""

import numbers
from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

FLOATS = (torch.bfloat16, torch.float32)
INDICES = (torch.int32, torch.int64)


def _either(choices: Collection[Any]) -> str:
    return " or ".join(map(repr, choices))


def tensor(name: str, value: Any, dtypes: Collection[torch.dtype] = FLOATS, shape: Sequence[int] | None = None) -> None:
    if not isinstance(value, Tensor):
        raise ValueError(f"{name} must be a torch.Tensor, not {type(value).__name__}")
    if value.device.type != "npu":
        raise ValueError(f"{name} is on {value.device}, but must be on npu; move it with .npu()")
    if value.dtype not in dtypes:
        raise ValueError(f"{name} has dtype {value.dtype}, but must have {_either(dtypes)}")
    if shape is not None and value.shape != tuple(shape):
        raise ValueError(f"{name} has shape {tuple(value.shape)}, but must have {tuple(shape)}")
    if not value.is_contiguous():
        raise ValueError(f"{name} has strides {value.stride()}, but must be contiguous; call .contiguous()")


def rows(name: str, value: Any, dtypes: Collection[torch.dtype] = FLOATS, *, dims: int = 2, even: bool = False) -> None:
    """A tensor of at least `dims` dimensions, whose last is a row."""
    tensor(name, value, dtypes)
    if value.ndim < dims:
        raise ValueError(f"{name} has shape {tuple(value.shape)}, but must have at least {dims} dimensions")
    if value.shape[-1] == 0 or (even and value.shape[-1] % 2):
        wanted = "even and positive" if even else "positive"
        raise ValueError(f"{name} has shape {tuple(value.shape)}, but its last dimension must be {wanted}")


def choice(name: str, value: Any, allowed: Collection[str | int]) -> None:
    if not isinstance(value, str | numbers.Integral) or value not in allowed:
        raise ValueError(f"{name} is {value!r}, but must be {_either(allowed)}")


def integer(name: str, value: Any, least: int, most: int = 2**31 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} is {value!r}, but must be an integer from {least} to {most}")


def number(name: str, value: Any, least: float | None = None) -> None:
    if not isinstance(value, numbers.Real) or (least is not None and not float(value) >= least):
        raise ValueError(f"{name} is {value!r}, but must be a number{'' if least is None else f' of at least {least}'}")
