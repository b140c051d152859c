"""What the host may ask about a chip."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import settings
from jumar.chips import LIBRARY_WORKSPACE_BYTES, Chip, chip_named
from jumar.library.tiling.enums import CoreMemType


@dataclass(frozen=True)
class PlatformAscendC:
    """A chip's cores and memories. Get one from `get_ascendc_platform`."""

    chip: Chip

    def get_soc_version(self) -> str:
        return self.chip.name

    def get_core_num(self) -> int:
        """The number of cores that a vector kernel can use."""
        return self.chip.vector_units

    def get_core_num_aic(self) -> int:
        return self.chip.cube_cores

    def get_core_num_aiv(self) -> int:
        return self.chip.vector_units

    def get_core_mem_size(self, mem_type: CoreMemType) -> int:
        """The size in bytes of one core's memory, or of the L2 cache that they share."""
        memory = CoreMemType(mem_type)
        if memory is CoreMemType.L2:
            return self.chip.l2_bytes
        return self.chip.memory_bytes[memory.name.replace("_", "")]

    def get_lib_api_work_space_size(self) -> int:
        """The size in bytes of the workspace that `register_matmul` needs."""
        return LIBRARY_WORKSPACE_BYTES


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The chip of that name, or the one that kernels run on now."""
        if soc_version is None:
            return PlatformAscendC(settings.chip(settings.ASC_CHIP))
        return PlatformAscendC(chip_named(getattr(soc_version, "value", soc_version)))


def get_ascendc_platform() -> PlatformAscendC:
    """The chip that kernels run on now."""
    return PlatformAscendCManager.get_instance()
