"""PyTorch's operators on `npu` tensors: each runs the CPU's kernel on the same memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from jumar.npu import generators, memory
from jumar.npu.cards import check_device
from jumar.npu.memory import CPU, CPU_KERNEL, adopt, host_view
from jumar.sim import registry

Kernel = Callable[..., Any]
KEY = "PrivateUse1"

_UNINITIALISED = {"aten::empty", "aten::empty_strided", "aten::resize_"}
_INDEXING = {"aten::index", "aten::index_put", "aten::index_put_", "aten::_index_put_impl_", "aten::_unsafe_index"}
_METADATA_ONLY = {"aten::set_", "aten::is_set_to"}
# Their generic kernels expect more of a back end than the CPU has.
_TAKEN_WHOLE = ("aten::convolution", "aten::_convolution", "aten::convolution_backward")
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


def operator_named(name: str) -> OpOverload:
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _run_named(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return _kernel_of(name)(*args, **kwargs)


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
        self.run = generators.drawing_from_device(op) if torch.Tag.nondeterministic_seeded in op.tags else op._op
        self.parameters = [parameter.name for parameter in schema.arguments]
        self.mutated = {parameter.name for parameter in schema.arguments if parameter.is_write}
        self.initialises = self.name not in _UNINITIALISED
        self.may_be_on_cpu = "indices" if self.name in _INDEXING else None
        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.name.partition("::")[2])
        self.need_tensors = [
            place for place, parameter in enumerate(schema.arguments) if str(parameter.type) == "Tensor"
        ] * (not takes_numbers)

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
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two devices, npu:0 and cpu: "
                    f"argument `{parameter}` of {self.name} is on the CPU. Move it with .npu()"
                )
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
            # A few kernels hand back an input, or one tensor twice, though their schema promises fresh memory.
            return adopt(value.clone() if registry.find(value.data_ptr()) else value, self.initialises)
        if isinstance(value, list | tuple):
            return [self._to_device(item, changed) for item in value]
        return value


def _number_as_tensor(number: complex, args: tuple[Any, ...]) -> Tensor:
    """PyTorch unwraps the number in `x % 2` on its way to Python, and most operators do not take it back."""
    partner = next(value for value in args if isinstance(value, Tensor))
    return torch.scalar_tensor(number, dtype=torch.result_type(partner, number), device=CPU)


def _on_host(tensor: Tensor) -> Tensor:
    return tensor if tensor.is_cpu else host_view(tensor)


def _copy(target: Tensor, source: Tensor | complex, non_blocking: bool = False) -> Tensor:
    _on_host(target).copy_(_on_host(source) if isinstance(source, Tensor) else source)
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
    return adopt(torch.ops.aten._to_copy.default(_on_host(source), device=CPU, **options))


def _set_empty(tensor: Tensor) -> Tensor:
    return tensor.set_(tensor.new_empty(0))


_SPECIAL: dict[str, Kernel] = {
    "aten::copy_": _copy,
    "aten::_copy_from": lambda source, target, non_blocking=False: _copy(target, source),
    "aten::_to_copy": _to_copy,
    "aten::set_": _set_empty,
}
