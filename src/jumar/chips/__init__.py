"""One frozen description per chip: cores, memories and rates."""

from jumar.chips.catalog import CHIPS, chip_named
from jumar.chips.model import (
    BLOCK_BYTES,
    CORES_PER_BLOCK,
    LIBRARY_WORKSPACE_BYTES,
    MAX_BLOCKS,
    MESSAGE_BYTES,
    REPEAT_BYTES,
    STACK_BYTES,
    Arch,
    Chip,
    CoreKind,
    KernelType,
    Pipe,
)

__all__ = [
    "BLOCK_BYTES",
    "CHIPS",
    "CORES_PER_BLOCK",
    "LIBRARY_WORKSPACE_BYTES",
    "MAX_BLOCKS",
    "MESSAGE_BYTES",
    "REPEAT_BYTES",
    "STACK_BYTES",
    "Arch",
    "Chip",
    "CoreKind",
    "KernelType",
    "Pipe",
    "chip_named",
]
