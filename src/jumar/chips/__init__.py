"""One frozen description per chip: cores, memories and rates."""

from jumar.chips.catalog import CHIPS, chip_named
from jumar.chips.model import MAX_BLOCKS, Arch, Chip, CoreKind, KernelType, Pipe

__all__ = ["CHIPS", "MAX_BLOCKS", "Arch", "Chip", "CoreKind", "KernelType", "Pipe", "chip_named"]
