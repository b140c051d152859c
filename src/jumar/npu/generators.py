"""Random numbers on the device. They come from the CPU's algorithms, with a state apart from the CPU's."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch._ops import OpOverload

from jumar.locks import fork_safe
from jumar.npu.cards import Device, check_device
from jumar.npu.memory import NPU

__all__ = [
    *("initial_seed", "manual_seed", "manual_seed_all", "seed", "seed_all"),
    *("get_rng_state", "get_rng_state_all", "set_rng_state", "set_rng_state_all"),
]

_HostGenerator: Any = torch._C.Generator
# By the address of the C++ object, since an operator receives a new Python object for it.
_on_device: weakref.WeakValueDictionary[int, DeviceGenerator] = weakref.WeakValueDictionary()
_lending = fork_safe(threading.Lock())


class DeviceGenerator(_HostGenerator):
    device = NPU

    def __new__(cls) -> DeviceGenerator:
        generator = super().__new__(cls)
        _on_device[generator._cdata] = generator
        return generator

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceGenerator, (), super().__reduce__()[2]


class _AnyGenerator(type(_HostGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _HostGenerator)


class Generator(_HostGenerator, metaclass=_AnyGenerator):
    """Takes the place of `torch.Generator`, which only a back end written in C++ can extend."""

    def __new__(cls, device: torch.device | str = "cpu") -> Any:
        if torch.device(device).type != "npu":
            return _HostGenerator(device) if cls is Generator else super().__new__(cls, device)
        check_device(device)
        return DeviceGenerator()


default = DeviceGenerator()
default.manual_seed(torch.initial_seed())


def manual_seed(seed: int) -> None:
    default.manual_seed(int(seed))


def seed() -> None:
    default.seed()


def initial_seed() -> int:
    return default.initial_seed()


def get_rng_state(device: Device = None) -> torch.Tensor:
    check_device(device)
    return default.get_state()


def set_rng_state(new_state: torch.Tensor, device: Device = None) -> None:
    check_device(device)
    default.set_state(new_state)


def get_rng_state_all() -> list[torch.Tensor]:
    return [get_rng_state()]


def set_rng_state_all(new_states: Iterable[torch.Tensor]) -> None:
    for device, state in enumerate(new_states):
        set_rng_state(state, device)


manual_seed_all = manual_seed
seed_all = seed


def drawing_from_device(op: OpOverload) -> Callable[..., Any]:
    """A random operator that uses the device's generator unless it is given another."""
    takes_keyword = any(parameter.name == "generator" and parameter.kwarg_only for parameter in op._schema.arguments)

    def draw(*args: Any, **kwargs: Any) -> Any:
        given = next((value for value in (*args, *kwargs.values()) if isinstance(value, _HostGenerator)), None)
        if given is not None:
            if given._cdata not in _on_device:
                raise RuntimeError("Expected a 'npu' device type for generator but found 'cpu'")
            return op(*args, **kwargs)
        if takes_keyword:
            return op(*args, **{**kwargs, "generator": default})
        with _lending:
            host_state = torch.get_rng_state()
            torch.set_rng_state(default.get_state())
            try:
                return op(*args, **kwargs)
            finally:
                default.set_state(torch.get_rng_state())
                torch.set_rng_state(host_state)

    return draw
