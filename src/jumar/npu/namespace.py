"""The module that programs know as `torch.npu`."""

from __future__ import annotations

from typing import Any

import torch

from jumar import settings
from jumar.npu import generators
from jumar.npu.cards import Device, check_device, get_device_properties
from jumar.npu.memory import Usage
from jumar.npu.streams import Event, Stream, current_stream, default_stream, set_stream, stream
from jumar.npu.switches import CubeMathType, config, conv, matmul

__all__ = ["Event", "Stream", "current_stream", "default_stream", "get_device_properties", "set_stream", "stream"]
__all__ += ["CubeMathType", "config", "conv", "matmul"]

default_generators = (generators.default,)
_initialized = True
"""Without it, `torch.utils.checkpoint` does not replay the device's random numbers."""


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch.npu.{name} is not part of Jumar's simulated npu device")


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def _is_in_bad_fork() -> bool:
    return False


def is_current_stream_capturing() -> bool:
    return False


def init() -> None:
    """The device is always ready."""


def empty_cache() -> None:
    """Freed memory goes straight back to the host."""


def set_op_timeout_ms(timeout: int) -> None:
    """The simulator knows a deadlock exactly, and needs no timeout."""


def set_compile_mode(jit_compile: bool = False) -> None:
    """PyTorch's operators are the CPU's, and are never compiled."""


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Device) -> None:
    check_device(device)


def synchronize(device: Device = None) -> None:
    check_device(device)


class device:
    """Selects a card inside a `with` block."""

    def __init__(self, device: Device) -> None:
        check_device(device)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


def get_device_name(device: Device = None) -> str:
    return get_device_properties(device).name


def is_bf16_supported() -> bool:
    return not settings.chip(settings.TILE_CHIP).has_unified_cores


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def manual_seed(seed: int) -> None:
    generators.default.manual_seed(int(seed))


def seed() -> None:
    generators.default.seed()


def initial_seed() -> int:
    return generators.default.initial_seed()


def get_rng_state(device: Device = None) -> torch.Tensor:
    check_device(device)
    return generators.default.get_state()


def set_rng_state(new_state: torch.Tensor, device: Device = None) -> None:
    check_device(device)
    generators.default.set_state(new_state)


def memory_allocated(device: Device = None) -> int:
    check_device(device)
    return Usage.allocated


def max_memory_allocated(device: Device = None) -> int:
    check_device(device)
    return Usage.peak


def reset_peak_memory_stats(device: Device = None) -> None:
    Usage.peak = memory_allocated(device)


def mem_get_info(device: Device = None) -> tuple[int, int]:
    total = get_device_properties(device).total_memory
    return max(total - Usage.allocated, 0), total


manual_seed_all = manual_seed
seed_all = seed
memory_reserved = memory_allocated
max_memory_reserved = max_memory_allocated
reset_max_memory_allocated = reset_peak_memory_stats
