"""The number in `--npu-arch=dav-2201`, and the chips that it stands for."""

from __future__ import annotations

from jumar import settings
from jumar.chips import Arch, Chip, chip_named

DEFAULT_CHIPS = {2201: settings.ASC_CHIP, 3510: settings.TILE_CHIP, 2002: "Ascend310P3"}
"""Where a program runs if no chip is named."""


def npu_arch_of(arch: Arch) -> int:
    """0 for a family that Ascend C is not compiled for."""
    return next((number for number, name in DEFAULT_CHIPS.items() if chip_named(name).arch.version == arch.version), 0)


def chip_for(npu_arch: int) -> Chip:
    chip = settings.peek_chip(DEFAULT_CHIPS[npu_arch])
    if npu_arch_of(chip.arch) != npu_arch:
        raise ValueError(f"the kernels were compiled for dav-{npu_arch}, so they cannot run on the {chip.name}")
    return chip
