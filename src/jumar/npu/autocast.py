"""`torch.autocast("npu")`: products run in the chosen small float, and what needs the range in float32."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from jumar.npu import modules
from jumar.npu.operators import operator_named

__all__ = [
    *("get_amp_supported_dtype", "get_autocast_dtype", "set_autocast_dtype"),
    *("is_autocast_enabled", "set_autocast_enabled"),
]

_KEY = "AutocastPrivateUse1"
_SKIP = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastPrivateUse1)

_SMALL = (
    *("addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm", "einsum", "linear", "matmul", "mm", "mv", "prelu"),
    *("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d.input", "conv_transpose3d.input"),
    *("convolution", "scaled_dot_product_attention"),
)
_FLOAT32 = (
    *("exp", "expm1", "log", "log10", "log1p", "log2", "pow.Tensor_Scalar", "pow.Tensor_Tensor", "reciprocal", "rsqrt"),
    *("cumprod", "cumsum", "linalg_vector_norm", "logsumexp", "prod", "sum", "sum.dim_IntList"),
    *("group_norm", "layer_norm", "log_softmax.int", "softmax.int", "softplus"),
    *("binary_cross_entropy_with_logits", "cross_entropy_loss", "kl_div", "l1_loss", "mse_loss", "nll_loss"),
)


def register(library: torch.library.Library, fallbacks: torch.library.Library) -> None:
    fallbacks.fallback(torch.library.fallthrough_kernel, _KEY)
    for name in (*_SMALL, *_FLOAT32):
        library.impl(name, partial(_run_cast, name), _KEY)


def _run_cast(name: str, /, *args: Any, **kwargs: Any) -> Any:
    dtype = torch.get_autocast_dtype("npu") if name in _SMALL else torch.float32
    with torch._C._ExcludeDispatchKeyGuard(_SKIP):
        return operator_named(name)(*(_cast(value, dtype) for value in args), **kwargs)


def _cast(value: Any, dtype: torch.dtype) -> Any:
    if isinstance(value, list):
        return [_cast(item, dtype) for item in value]
    if isinstance(value, torch.Tensor) and value.is_npu and value.is_floating_point() and value.dtype != torch.float64:
        return value.to(dtype)
    return value


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


is_autocast_enabled = partial(torch.is_autocast_enabled, "npu")
set_autocast_enabled = partial(torch.set_autocast_enabled, "npu")
get_autocast_dtype = partial(torch.get_autocast_dtype, "npu")
set_autocast_dtype = partial(torch.set_autocast_dtype, "npu")


class _Autocast(torch.autocast):
    def __init__(self, enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> None:
        super().__init__("npu", dtype, enabled, cache_enabled)


class _GradScaler(torch.amp.GradScaler):
    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        dynamic: bool = True,
        enabled: bool = True,
    ) -> None:
        super().__init__("npu", init_scale, growth_factor, backoff_factor, growth_interval, enabled)
        if not dynamic:
            self._growth_factor = self._backoff_factor = 1.0


amp = modules.make(
    "torch.npu.amp",
    autocast=_Autocast,
    GradScaler=_GradScaler,
    custom_fwd=partial(torch.amp.custom_fwd, device_type="npu"),
    custom_bwd=partial(torch.amp.custom_bwd, device_type="npu"),
)
