"""Between a PyTorch operator and its kernel."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import tilelang
import torch
from torch import Tensor
from torch._subclasses import FakeTensor

from jumar.ops import config


def operator(name: str, mutates: tuple[str, ...] = ()) -> Callable[[Callable[..., Any]], Any]:
    """Register `torch.ops.jumar.<name>`. The body launches only if `has_data`, so it also serves for tracing."""

    def register(body: Callable[..., Any]) -> Any:
        registered = torch.library.custom_op(f"jumar::{name}", body, mutates_args=mutates)
        registered.register_fake(body)
        return registered

    return register


def has_data(tensor: Tensor) -> bool:
    return not isinstance(tensor, FakeTensor) and not tensor.is_meta and tensor.numel() > 0


def kernel(schedule: Callable[..., Any]) -> Callable[..., Any]:
    """Compile what `schedule(cores, ...)` returns, once for each set of arguments. Callers leave `cores` out."""

    @cache
    def compiled(*arguments: Any, **options: Any) -> Any:
        result = tilelang.compile(schedule(*arguments, **options), target="ascend")
        if os.environ.get("OPS_TILELANG_PRINT_KERNEL_SOURCE") == "1":
            print(result.get_kernel_source())
        return result

    return wraps(schedule)(lambda *arguments, **options: compiled(config.get_num_vector_cores(), *arguments, **options))


def dtype_of(tensor: Tensor | None) -> Any:
    """TileLang's name for the dtype. A kernel leaves out the work on a tensor that is None."""
    return None if tensor is None else str(tensor.dtype).removeprefix("torch.")


def as_rows(tensor: Tensor | None) -> Any:
    return tensor if tensor is None or tensor.ndim == 2 else tensor.view(-1, tensor.shape[-1])


def as_flat(tensor: Tensor | None) -> Any:
    return None if tensor is None else tensor.view(-1)
