"""Registers the device with PyTorch. Every patch to PyTorch is made here."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.utils import backend_registration

_REMEDY = "Call it before importing torch, or start the program with `jumar run`"

# PyTorch drops a library's kernels with the library.
_libraries: list[torch.library.Library] = []


def register() -> None:
    _refuse_if_unfit()
    torch.utils.rename_privateuse1_backend("npu")
    # These name the device as they load.
    from jumar.npu import autocast, generators, namespace, operators

    backend_registration._setup_privateuseone_for_python_backend("npu", namespace)
    _libraries.extend((torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")))
    operators.register(*_libraries)
    autocast.register(*_libraries)
    if torch.distributed.is_available():
        from jumar.npu import distributed

        _libraries.append(torch.library.Library("c10d", "IMPL"))
        distributed.register(_libraries[-1])
    torch.Generator = generators.Generator
    torch.accelerator.synchronize = namespace.synchronize
    _patch_tensors()
    _patch_storages()
    _patch_pinning()
    # A kernel that a backward pass launches then runs on the caller's thread, with the caller's stack above it.
    torch.autograd.set_multithreading_enabled(False)


def _refuse_if_unfit() -> None:
    if not hasattr(torch.UntypedStorage, "_swap_data_ptr_") or not hasattr(torch._C, "_acc"):
        raise RuntimeError(
            f"the simulated npu device needs torch 2.13, not {torch.__version__}: pip install 'jumar[tile]'"
        )
    owner = torch._C._get_privateuse1_backend_name()
    if owner != "privateuseone":
        raise RuntimeError(
            f"jumar.activate() came too late: PyTorch has room for one added device, and {owner!r} has it. {_REMEDY}"
        )


def refuse_after_backward() -> None:
    """Autograd counts the devices at its first pass. Only a pass on the new one shows whether that has been."""
    with torch.inference_mode(False), torch.enable_grad(), torch.autograd.set_multithreading_enabled(True):
        probe = torch.zeros((), device="npu", requires_grad=True).clone()
        try:
            probe.backward()
        except RuntimeError:
            raise RuntimeError(
                f"jumar.activate() came too late: PyTorch adds no device once a backward pass has run. {_REMEDY}"
            ) from None


def _patch_tensors() -> None:
    from jumar.npu.memory import host_view

    def host_getter(tensor: torch.Tensor) -> Callable[[], torch.Tensor]:
        if not tensor.is_npu:
            raise AttributeError("only an npu tensor has _jumar_host")
        return partial(host_view, tensor)

    # The simulator tells an npu tensor by this method, and needs no torch import for it.
    torch.Tensor._jumar_host = property(host_getter)
    torch.Tensor.record_stream = lambda tensor, stream: None


def _patch_storages() -> None:
    """Stand in for the allocator, which only C++ can register; `torch.load` and `deepcopy` need it."""
    allocate = torch.UntypedStorage.__new__

    def new(cls: type, *args: Any, device: Any = None, **kwargs: Any) -> torch.UntypedStorage:
        if device is None:
            return allocate(cls, *args, **kwargs)
        if torch.device(device).type != "npu":
            return allocate(cls, *args, device=device, **kwargs)
        if args and not isinstance(args[0], int):
            return torch.tensor(args[0], dtype=torch.uint8, device=device).untyped_storage()
        return torch.empty(args or 0, dtype=torch.uint8, device=device).untyped_storage()

    torch.UntypedStorage.__new__ = staticmethod(new)


def _patch_pinning() -> None:
    from torch.utils._device import _device_constructors

    from jumar.npu import pinning

    # `torch.set_default_device` knows the factories by identity, and must learn them before they are wrapped.
    _device_constructors()
    for name in pinning.FACTORIES:
        wrapped = pinning.accepting_pin_memory(getattr(torch, name))
        torch.jit._builtins._register_builtin(wrapped, f"aten::{name}")
        setattr(torch, name, wrapped)
    for name in pinning.METHODS:
        setattr(torch.Tensor, name, pinning.accepting_pin_memory(getattr(torch.Tensor, name)))
    torch.Tensor.pin_memory, torch.Tensor.is_pinned = pinning.pin_memory, pinning.is_pinned
