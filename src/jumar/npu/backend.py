"""Registers the device with PyTorch. Every patch to PyTorch is made here."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from multiprocessing.reduction import ForkingPickler
from typing import Any, NoReturn

import torch

from jumar.npu import modules

_REMEDY = "Call it before importing torch, or start the program with `jumar run`"

# PyTorch drops a library's kernels with the library.
_libraries: list[torch.library.Library] = []


def register() -> None:
    if reason := why_unfit():
        _refuse_each_use(reason)
        return
    _refuse_if_taken()
    torch.utils.rename_privateuse1_backend("npu")
    # These name the device as they load.
    from torch.utils import backend_registration

    from jumar.npu import autocast, generators, namespace, operators, sharing

    backend_registration._setup_privateuseone_for_python_backend("npu", namespace.module)
    modules.publish("torch.npu", namespace.module)
    _libraries.extend((torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")))
    operators.register(*_libraries)
    autocast.register(*_libraries)
    if torch.distributed.is_available():
        _patch_distributed()
    torch.Generator = generators.Generator
    ForkingPickler.register(torch.UntypedStorage, sharing.reduce_storage)
    _patch_accelerator()
    _patch_tensors()
    _patch_storages()
    _patch_pinning()
    _patch_compile()
    # A kernel that a backward pass launches then runs on the caller's thread, with the caller's stack above it.
    torch.autograd.set_multithreading_enabled(False)


def why_unfit() -> str | None:
    if hasattr(torch._C, "_acc") and hasattr(torch.UntypedStorage, "_swap_data_ptr_"):
        return None
    return f"the simulated npu device needs torch 2.13 or 2.14, not {torch.__version__}: pip install 'jumar[tile]'"


def _refuse_each_use(reason: str) -> None:
    """This torch gets no device, but a program that keeps its tensors on the CPU needs none."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(reason)

    def lacks(name: str) -> NoReturn:
        raise AttributeError(f"torch.npu.{name}: {reason}")

    torch.npu = modules.make("torch.npu", is_available=lambda: False, device_count=lambda: 0)
    torch.npu.__getattr__ = lacks
    torch.Tensor.npu = refuse


def _refuse_if_taken() -> None:
    owner = torch._C._get_privateuse1_backend_name()
    if owner != "privateuseone":
        raise RuntimeError(
            f"jumar.activate() came too late: PyTorch has room for one added device, and {owner!r} has it. {_REMEDY}"
        )


def refuse_after_backward() -> None:
    """Autograd counts the devices at its first pass. Only a pass on the new one shows whether that has been."""
    if why_unfit():
        return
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


def _patch_accelerator() -> None:
    """These ask the allocator, or wait for a stream, in C++."""
    for name in (
        *("synchronize", "empty_cache", "memory_stats", "reset_accumulated_memory_stats", "reset_peak_memory_stats"),
        *("memory_allocated", "memory_reserved", "max_memory_allocated", "max_memory_reserved"),
    ):
        setattr(torch.accelerator, name, getattr(torch.npu, name))
    torch.accelerator.get_memory_info = torch.npu.mem_get_info


def _patch_distributed() -> None:
    from jumar.npu import distributed

    _libraries.append(torch.library.Library("c10d", "IMPL"))
    distributed.register(_libraries[-1])
    torch.distributed.is_hccl_available = distributed.is_hccl_available
    torch.distributed.ProcessGroupGloo.get_hccl_comm_name = distributed.get_hccl_comm_name


def _patch_compile() -> None:
    """`torch.compile` makes one of two wrappers: Inductor's, or that of any other back end."""
    from jumar.npu import compiling

    inductor = torch._TorchCompileInductorWrapper
    compile_with_inductor = inductor.__call__

    def preparing(initialise: Callable[..., None]) -> Callable[..., None]:
        @wraps(initialise)
        def prepare_first(*args: Any, **kwargs: Any) -> None:
            compiling.prepare_dynamo()
            initialise(*args, **kwargs)

        return prepare_first

    def compile_graph(wrapper: Any, graph: Any, inputs: Any, **options: Any) -> Any:
        if compiling.uses_device(graph):
            return compiling.run_graph(graph)
        return compile_with_inductor(wrapper, graph, inputs, **options)

    for wrapper in (inductor, torch._TorchCompileWrapper):
        wrapper.__init__ = preparing(wrapper.__init__)
    inductor.__call__ = compile_graph
    modules.publish("torchair", compiling.torchair)
