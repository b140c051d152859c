"""Which card a program means, and what it is like. A process has one."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import TypeAlias

import torch

from jumar import settings
from jumar.chips import Chip

__all__ = [
    *("can_device_access_peer", "current_device", "device", "device_count", "device_of", "set_device", "synchronize"),
    *("get_device_capability", "get_device_name", "get_device_properties", "get_soc_version", "utilization"),
]

Device: TypeAlias = torch.device | str | int | None

# torch_npu's number for each chip, by the start of its name. The first match counts.
_SOC_VERSIONS = {
    "Ascend910A": 102,
    "Ascend310P": 202,
    **{
        f"Ascend910B{part}": n
        for part, n in (("1", 220), ("2C", 222), ("2", 221), ("3", 223), ("4-1", 225), ("4", 224))
    },
    "Ascend310B": 240,
    **{f"Ascend910_93{part}": 250 + n for n, part in enumerate((91, 92, 81, 82, 72, 62, 63))},
    "Ascend950": 260,
}


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    """The card's memory, or the host's if that is less, since the host holds the tensors."""
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int

    @property
    def multi_processor_count(self) -> int:
        return self.vector_core_num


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
    return DeviceProperties(chip.name, total_memory(chip), chip.cube_cores, chip.vector_cores, chip.l2_bytes)


def total_memory(chip: Chip) -> int:
    """The card's, or the host's if that is less."""
    return min(chip.gm_bytes, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))


def get_device_name(device: Device = None) -> str:
    return get_device_properties(device).name


def get_soc_version() -> int:
    name = get_device_name()
    return next((version for start, version in _SOC_VERSIONS.items() if name.startswith(start)), -1)


def get_device_capability(device: Device = None) -> tuple[int, ...] | None:
    """As on a card, there is none unless the user makes one up for code that was written for CUDA."""
    made_up = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY", "")
    return tuple(map(int, made_up.split("."))) if re.fullmatch(r"\d+\.\d+", made_up) else None


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Device) -> None:
    check_device(device)


def synchronize(device: Device = None) -> None:
    check_device(device)


def utilization(device: Device = None) -> int:
    """Work is done when its call returns, so the caller always finds the card idle."""
    check_device(device)
    return 0


def can_device_access_peer(device_id: int, peer_device_id: int) -> bool:
    """A card is not its own peer, and there is no other."""
    check_device(device_id)
    check_device(peer_device_id)
    return False


class device:
    """Selects a card inside a `with` block."""

    def __init__(self, device: Device) -> None:
        check_device(device)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class device_of(device):
    def __init__(self, obj: torch.Tensor | torch.UntypedStorage) -> None:
        super().__init__(None)
