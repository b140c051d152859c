"""PyTorch's operators on `npu` tensors: each runs the CPU's kernel on the same memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._pytree import tree_any_only, tree_map_only

from jumar.npu import elementary, generators, memory
from jumar.npu.cards import check_device
from jumar.npu.memory import CPU, CPU_KERNEL, adopt, host_view, on_host
from jumar.sim import registry

Kernel = Callable[..., Any]
KEY = "PrivateUse1"

_INDEXING = {"aten::index", "aten::index_put", "aten::index_put_", "aten::_index_put_impl_", "aten::_unsafe_index"}
_METADATA_ONLY = {"aten::set_", "aten::is_set_to"}
# Their generic kernels expect more of a back end than the CPU has.
_TAKEN_WHOLE = ("aten::convolution", "aten::_convolution", "aten::convolution_backward")
# Composites that pick fused kernels by device. The CPU's attention also needs far less memory than the generic one.
_DEVICE_SPECIFIC = (
    *("scaled_dot_product_attention", "lstm_cell", "gru_cell"),
    *("lstm.input", "lstm.data", "gru.input", "gru.data"),
)
_COMPOSITE_KEYS = ("CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")


def register(library: torch.library.Library, fallbacks: torch.library.Library) -> None:
    fallbacks.fallback(lambda op, *args, **kwargs: _kernel_of(op)(*args, **kwargs), KEY)
    # A generic kernel wins over the fallback. Where the CPU has one of its own, that is quicker and rounds as it does.
    registered = torch._C._dispatch_get_registrations_for_dispatch_key
    generic = {name for key in _COMPOSITE_KEYS for name in registered(key)}
    for name in (*generic.intersection(registered("CPU")), *_TAKEN_WHOLE):
        if name.startswith("aten::") and name not in _SPECIAL:
            library.impl(name, partial(_run_named, name), KEY)
    for name, kernel in _SPECIAL.items():
        library.impl(name, kernel, KEY)
    for name in _DEVICE_SPECIFIC:
        for key in (KEY, f"Autograd{KEY}"):
            library.impl(name, partial(_run_on_copies, name), key)


def operator_named(name: str) -> OpOverload:
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _run_named(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _kernel_of(name)(*args, **kwargs)


def _run_on_copies(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Slower than sharing memory, but autograd follows the copies, so the operator needs no derivative of its own."""
    op = operator_named(name)
    for parameter, value in zip(op._schema.arguments, args, strict=False):
        if parameter.name != "batch_sizes" and tree_any_only(Tensor, lambda tensor: tensor.is_cpu, value):
            raise _mixed_devices(parameter.name, name)
    result = generators.drawing_from_device(op)(*tree_map_only(Tensor, Tensor.cpu, args), **kwargs)
    return tree_map_only(Tensor, Tensor.npu, result)


def _mixed_devices(parameter: str, operator: str) -> RuntimeError:
    return RuntimeError(
        "Expected all tensors to be on the same device, but found at least two devices, npu:0 and cpu: "
        f"argument `{parameter}` of {operator} is on the CPU. Move it with .npu()"
    )


@cache
def _kernel_of(op: OpOverload | str) -> Kernel:
    overload: Any = operator_named(op) if isinstance(op, str) else op
    if overload.is_view or overload._schema.name in _METADATA_ONLY:
        return partial(overload.redispatch, CPU_KERNEL)
    return _HostKernel(overload)


class _HostKernel:
    """One operator, with all that its schema says worked out once."""

    def __init__(self, op: OpOverload) -> None:
        schema = op._schema
        self.name = schema.name
        is_random = torch.Tag.nondeterministic_seeded in op.tags
        self.run = generators.drawing_from_device(op) if is_random else elementary.kernel_for(op)
        self.parameters = [parameter.name for parameter in schema.arguments]
        self.mutated = {parameter.name for parameter in schema.arguments if parameter.is_write}
        self.initialises = self.name != "aten::resize_"
        self.may_be_on_cpu = "indices" if self.name in _INDEXING else None
        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.name.partition("::")[2])
        tensors = [place for place, parameter in enumerate(schema.arguments) if str(parameter.type) == "Tensor"]
        self.need_tensors = [] if takes_numbers else tensors

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        changed: list[tuple[Tensor, Tensor]] = []
        host_args = [self._to_host(value, name, changed) for value, name in zip(args, self.parameters, strict=False)]
        host_kwargs = {name: self._to_host(value, name, changed) for name, value in kwargs.items()}
        for place in self.need_tensors:
            if place < len(args) and isinstance(args[place], int | float | complex):
                host_args[place] = _number_as_tensor(args[place], args)
        try:
            result = self.run(*host_args, **host_kwargs)
        finally:
            # An operator may move an output's memory and then fail.
            for tensor, host in changed:
                memory.follow(tensor, host)
        if self.initialises:
            for tensor, _ in changed:
                memory.mark_written(tensor)
        return self._to_device(result, changed)

    def _to_host(self, value: Any, parameter: str, changed: list[tuple[Tensor, Tensor]]) -> Any:
        if isinstance(value, Tensor):
            if not value.is_cpu:
                host = host_view(value)
                if parameter in self.mutated:
                    changed.append((value, host))
                return host
            if parameter in self.mutated or (value.dim() and parameter != self.may_be_on_cpu):
                raise _mixed_devices(parameter, self.name)
        elif type(value) is list:
            return [self._to_host(item, parameter, changed) for item in value]
        elif type(value) is torch.device and value.type == "npu":
            check_device(value)
            return CPU
        return value

    def _to_device(self, value: Any, changed: list[tuple[Tensor, Tensor]]) -> Any:
        if isinstance(value, Tensor):
            for tensor, host in changed:
                if value is host:
                    return tensor
            if value.layout != torch.strided:
                raise NotImplementedError(f"{self.name}: the simulated npu device has no {value.layout} tensors")
            # A few kernels hand back an input, or one tensor twice, though their schema promises fresh memory.
            return adopt(value.clone() if registry.find(value.data_ptr()) else value)
        if isinstance(value, list | tuple):
            return [self._to_device(item, changed) for item in value]
        return value


def _number_as_tensor(number: complex, args: tuple[Any, ...]) -> Tensor:
    """PyTorch unwraps the number in `x % 2` on its way to Python, and most operators do not take it back."""
    partner = next(value for value in args if isinstance(value, Tensor))
    return torch.scalar_tensor(number, dtype=torch.result_type(partner, number), device=CPU)


def _copy(target: Tensor, source: Tensor | complex, non_blocking: bool = False) -> Tensor:
    on_host(target).copy_(on_host(source) if isinstance(source, Tensor) else source)
    if not target.is_cpu:
        memory.mark_written(target)
    return target


def _to_copy(source: Tensor, *, device: torch.device | None = None, **options: Any) -> Tensor:
    # Copies are never asynchronous here, so they need no pinned memory.
    options.pop("non_blocking", None)
    options.pop("pin_memory", None)
    if device is not None and device.type != "npu":
        return torch.ops.aten._to_copy.default(host_view(source), device=device, **options)
    check_device(device)
    return adopt(torch.ops.aten._to_copy.default(on_host(source), device=CPU, **options))


def _allocate(allocate: Kernel, /, *shape: Any, device: torch.device | None = None, **options: Any) -> Tensor:
    check_device(device)
    return adopt(allocate(*shape, device=CPU, **options), written=False)


def _set_storage(tensor: Tensor, storage: torch.UntypedStorage, *layout: Any) -> Tensor:
    if storage.device.type != "npu" or tensor.is_cpu:
        raise _mixed_devices("self" if tensor.is_cpu else "source", "aten::set_")
    # The CPU twin goes first, since it checks the layout and can grow the memory to fit.
    host = torch.empty(0, dtype=tensor.dtype, device=CPU).set_(memory.host_storage(storage), *layout)
    memory.follow_storage(storage, host)
    memory.lay_out(tensor, storage, host)
    return tensor


def _set_empty(tensor: Tensor) -> Tensor:
    return tensor.set_(tensor.new_empty(0))


_SPECIAL: dict[str, Kernel] = {
    "aten::copy_": _copy,
    "aten::_copy_from": lambda source, target, non_blocking=False: _copy(target, source),
    "aten::_to_copy": _to_copy,
    "aten::set_": _set_empty,
    "aten::set_.source_Storage_storage_offset": _set_storage,
    "aten::empty.memory_format": partial(_allocate, torch.empty),
    "aten::empty_strided": partial(_allocate, torch.empty_strided),
    "aten::_efficientzerotensor": torch.zeros,
}
