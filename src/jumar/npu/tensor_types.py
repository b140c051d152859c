"""`torch.npu.FloatTensor` and its kin, which older scripts use to make, convert and recognise tensors."""

from __future__ import annotations

from typing import Any

import torch

KINDS = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long", "Short")


class _TensorType(type):
    on_host: Any
    dtype: torch.dtype

    def __call__(cls, *args: Any, device: object = None) -> torch.Tensor:
        return cls.on_host(*(x.cpu() if isinstance(x, torch.Tensor) else x for x in args)).npu(device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.Tensor) and instance.is_npu and instance.dtype == cls.dtype


def named(name: str) -> type:
    on_host = getattr(torch, name)
    # `Tensor.type` reads the device and the dtype from the class's name.
    return _TensorType(f"torch.npu.{name}", (), {"on_host": on_host, "dtype": on_host.dtype})
