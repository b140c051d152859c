"""Pinned host memory. Any host memory serves the simulated device, so a pinned storage is a plain one with a mark.

Only C++ can give PyTorch an allocator of pinned memory, so the functions that would ask for one are wrapped instead.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch import Tensor

FACTORIES = (
    *("empty", "zeros", "ones", "full", "rand", "randn", "randint"),
    *("empty_like", "zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "randint_like"),
    *("tensor", "empty_strided", "empty_permuted", "randperm", "arange", "linspace", "logspace", "eye"),
)
METHODS = ("new_empty", "new_empty_strided", "new_zeros", "new_ones", "new_full")


def accepting_pin_memory(factory: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @wraps(factory)
    def make(*args: Any, **kwargs: Any) -> Tensor:
        if kwargs.get("pin_memory") is not True:
            return factory(*args, **kwargs)
        return _marked(factory(*args, **{**kwargs, "pin_memory": False}))

    # Pickle finds a function by this name.
    make.__qualname__ = factory.__name__
    return make


def pin_memory(tensor: Tensor, device: object = None) -> Tensor:
    return tensor if is_pinned(tensor) else _marked(tensor.clone())


def is_pinned(tensor: Tensor, device: object = None) -> bool:
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "_jumar_pinned")


def _marked(tensor: Tensor) -> Tensor:
    if not tensor.is_cpu:
        raise RuntimeError(f"cannot pin a tensor on {tensor.device}: only CPU tensors can be pinned")
    tensor.untyped_storage()._jumar_pinned = True
    return tensor
