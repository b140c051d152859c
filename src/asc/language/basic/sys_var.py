"""Which core this is, and of how many."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt
from jumar.ir import Value
from jumar.isa.scalar import system

__all__ = [
    "get_arch_version",
    "get_block_idx",
    "get_block_num",
    "get_data_block_size_in_bytes",
    "get_program_counter",
    "get_sub_block_idx",
    "get_sub_block_num",
    "get_system_cycle",
    "get_task_ratio",
    "trap",
]


def get_block_idx() -> Value:
    """This core's index among those of its kind. With two vector cores to a block, they count to twice the blocks."""
    return call(system.GET_BLOCK_IDX)


def get_block_num() -> Value:
    """The number of blocks that were launched."""
    return call(system.GET_BLOCK_NUM)


def get_sub_block_idx() -> Value:
    """0, or 1 on a block's second vector core."""
    return call(system.GET_SUB_BLOCK_IDX)


def get_sub_block_num() -> Value:
    """How many cores of this kind a block has."""
    return call(system.GET_SUB_BLOCK_NUM)


def get_task_ratio() -> Value:
    """How many cores of this kind were started for each block."""
    return call(system.GET_TASK_RATIO)


def get_data_block_size_in_bytes() -> Value:
    """The size of a block of local memory: 32."""
    return call(system.GET_DATA_BLOCK_SIZE)


def get_system_cycle() -> Value:
    """A counter that grows as the core runs. In the simulator it counts steps, not time."""
    return call(system.GET_SYSTEM_CYCLE)


def get_program_counter() -> Value:
    """A number that differs from one call in the source to the next."""
    return call(system.GET_PROGRAM_COUNTER)


def trap() -> None:
    """Stop the launch with an error."""
    call(system.TRAP)


def get_arch_version(core_version: RuntimeInt = 0) -> Value:
    """The core's architecture, such as 0x220. As a statement, the call assigns it to the name that it is given."""
    return call(system.GET_ARCH_VERSION)
