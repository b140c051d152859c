"""The memory functions of `torch.npu`. Nothing is cached, so what is reserved is what tensors hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from jumar import settings
from jumar.npu.cards import Device, check_device, total_memory
from jumar.npu.memory import NPU, Tally, Usage

__all__ = [
    *("memory_allocated", "memory_reserved", "memory_cached", "mem_get_info"),
    *("max_memory_allocated", "max_memory_reserved", "max_memory_cached"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_max_memory_cached"),
    *("memory_stats", "memory_stats_as_nested_dict", "memory_summary", "reset_accumulated_memory_stats"),
    *("host_memory_stats", "host_memory_stats_as_nested_dict"),
    *("reset_accumulated_host_memory_stats", "reset_peak_host_memory_stats"),
    *("empty_cache", "empty_virt_addr_cache", "host_empty_cache", "ipc_collect", "get_allocator_backend"),
    *("set_per_process_memory_fraction", "get_per_process_memory_fraction"),
    *("caching_allocator_alloc", "caching_allocator_delete", "MemPool", "use_mem_pool"),
]

_raw_allocations: dict[int, torch.Tensor] = {}
_fraction = 1.0


def memory_allocated(device: Device = None) -> int:
    check_device(device)
    return Usage.bytes.current


def max_memory_allocated(device: Device = None) -> int:
    check_device(device)
    return Usage.bytes.peak


def mem_get_info(device: Device = None) -> tuple[int, int]:
    check_device(device)
    total = total_memory(settings.peek_chip(settings.TILE_CHIP))
    return max(total - Usage.bytes.current, 0), total


def reset_peak_memory_stats(device: Device = None) -> None:
    check_device(device)
    for tally in (Usage.bytes, Usage.storages):
        tally.peak = tally.current


def reset_accumulated_memory_stats(device: Device = None) -> None:
    check_device(device)
    for tally in (Usage.bytes, Usage.storages):
        tally.allocated = tally.freed = 0


def _tallies() -> dict[str, Tally]:
    return {
        **dict.fromkeys(("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes"), Usage.bytes),
        **dict.fromkeys(("allocation", "segment", "active"), Usage.storages),
        **dict.fromkeys(("inactive_split", "inactive_split_bytes"), Tally()),
    }


def memory_stats_as_nested_dict(device: Device = None) -> dict[str, Any]:
    check_device(device)
    return {name: {"all": dict(vars(tally))} for name, tally in _tallies().items()} | _FAILURES


def memory_stats(device: Device = None) -> dict[str, int]:
    check_device(device)
    figures = {f"{name}.all.{kind}": n for name, tally in _tallies().items() for kind, n in vars(tally).items()}
    return figures | _FAILURES


def memory_summary(device: Device = None, abbreviated: bool = False) -> str:
    check_device(device)
    held, storages = Usage.bytes, Usage.storages
    return f"{NPU} (simulated): {held.current:,} bytes in {storages.current:,} storages; peak {held.peak:,} bytes\n"


def host_memory_stats() -> dict[str, int]:
    """Pinned tensors come from the host's own allocator, so every figure of the pinned one is zero."""
    return defaultdict(int)


def host_memory_stats_as_nested_dict() -> dict[str, Any]:
    return {}


def empty_cache() -> None:
    """Freed memory goes straight back to the host, so there is nothing to give back or to reset."""


def get_allocator_backend() -> str:
    return "native"


def set_per_process_memory_fraction(fraction: float, device: Device = None) -> None:
    global _fraction
    check_device(device)
    if not 0 <= fraction <= 1:
        raise ValueError(f"the fraction must be from 0 to 1, not {fraction}")
    _fraction = fraction


def get_per_process_memory_fraction(device: Device = None) -> float:
    check_device(device)
    return _fraction


def caching_allocator_alloc(size: int, device: Device = None, stream: object = None) -> int:
    check_device(device)
    tensor = torch.empty(size, dtype=torch.uint8, device=NPU)
    _raw_allocations[tensor.data_ptr()] = tensor
    return tensor.data_ptr()


def caching_allocator_delete(mem_ptr: int) -> None:
    if mem_ptr and _raw_allocations.pop(mem_ptr, None) is None:
        raise RuntimeError(f"{mem_ptr:#x} did not come from caching_allocator_alloc, or is already freed")


class MemPool:
    """With no cache, a pool is only a name."""

    def __init__(self, allocator: object = None, use_on_oom: bool = False, no_split: bool = False) -> None:
        self.id = 0, id(self)


@contextmanager
def use_mem_pool(pool: MemPool, device: Device = None) -> Iterator[None]:
    check_device(device)
    yield


_FAILURES = {"num_alloc_retries": 0, "num_ooms": 0}
memory_reserved = memory_cached = memory_allocated
max_memory_reserved = max_memory_cached = max_memory_allocated
reset_max_memory_allocated = reset_max_memory_cached = reset_peak_memory_stats
empty_virt_addr_cache = host_empty_cache = ipc_collect = empty_cache
reset_accumulated_host_memory_stats = reset_peak_host_memory_stats = empty_cache
