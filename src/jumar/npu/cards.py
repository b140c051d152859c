"""Which card a program means, and what it is like. A process has one."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TypeAlias

import torch

from jumar import settings

Device: TypeAlias = torch.device | str | int | None


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    """The card's memory, or the host's if that is less, since the host holds the tensors."""
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int


def check_device(device: Device) -> None:
    index = device
    if isinstance(device, str | torch.device):
        named = torch.device(device)
        if named.type != "npu":
            raise ValueError(f"expected an npu device, but got {named}")
        index = named.index
    # Under torchrun each process asks for the card of its local rank, and has one to itself.
    if index not in (None, -1, 0) and str(index) != os.environ.get("LOCAL_RANK"):
        raise RuntimeError(f"invalid device npu:{index}: a process has one simulated card, npu:0")


def get_device_properties(device: Device = None) -> DeviceProperties:
    check_device(device)
    chip = settings.chip(settings.TILE_CHIP)
    host_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    total = min(chip.gm_bytes, host_bytes)
    return DeviceProperties(chip.name, total, chip.cube_cores, chip.vector_cores, chip.l2_bytes)
