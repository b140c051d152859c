"""Warns once of what only a card refuses: CPU tensors on an `hccl` group, and `npu` tensors on a `gloo` one."""

from __future__ import annotations

import sys
import warnings
from functools import cache, partial
from typing import Any

import torch
import torch.distributed as dist
from torch.utils._pytree import tree_leaves

from jumar.npu.memory import CPU, NPU

_BEFORE_EVERY_DEVICE = torch.DispatchKey.BackendSelect
_warned: set[str] = set()


def backend_of(boxed_group: Any, device: torch.device) -> Any:
    """None if the group has none for this device."""
    group = dist.ProcessGroup.unbox(boxed_group)
    return group._get_backend(device) if any(each.type == device.type for each in group._device_types) else None


@cache
def watch_cpu_tensors(operators: tuple[str, ...]) -> torch.library.Library:
    """The cache keeps the library, whose kernels would otherwise go."""
    library = torch.library.Library("c10d", "IMPL")
    for name in operators:
        library.impl(name, partial(_look_and_run, name), _BEFORE_EVERY_DEVICE.name, with_keyset=True)
    return library


def _look_and_run(name: str, keys: torch.DispatchKeySet, /, *args: Any) -> Any:
    if any(isinstance(arg, torch.Tensor) and arg.is_cpu for arg in tree_leaves(args)):
        group = next(arg for arg in args if isinstance(arg, torch.ScriptObject))
        if (backend := backend_of(group, NPU)) is not None and backend is backend_of(group, CPU):
            _warn(name, "CPU tensors on an hccl group")
    return getattr(torch.ops.c10d, name).default.redispatch(keys.remove(_BEFORE_EVERY_DEVICE), *args)


def warn_of_npu_tensor(operator: str) -> None:
    _warn(operator, "npu tensors on a gloo group")


def _warn(operator: str, what: str) -> None:
    """Not where PyTorch chose the device itself: in a barrier, and in the collectives of objects."""
    if what in _warned or operator == "barrier":
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("torch.", "jumar.npu.")):
        if frame.f_globals is vars(dist.distributed_c10d) and "_object" in frame.f_code.co_name:
            return
        level, frame = level + 1, frame.f_back
    _warned.add(what)
    message = f'a card refuses {what}; move the tensors, or ask for the back end "cpu:gloo,npu:hccl"'
    warnings.warn(message, RuntimeWarning, stacklevel=level)
