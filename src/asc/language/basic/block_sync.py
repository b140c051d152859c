"""Flags and barriers, within a core and between cores."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt
from asc.language.core.tensor import GlobalTensor, LocalTensor
from jumar.isa.sync import cross_core, flags
from jumar.isa.sync import memory as memory_sync
from jumar.isa.sync.flags import HardEvent, MemDsbT, PipeID

__all__ = [
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "data_sync_barrier",
    "ib_set",
    "ib_wait",
    "pipe_barrier",
    "set_flag",
    "sync_all",
    "wait_flag",
]


def set_flag(event: HardEvent, event_id: RuntimeInt = 0) -> None:
    """Raise a flag once the first pipe of `event` has finished what it was given."""
    call(flags.SET_FLAG, event, event_id)


def wait_flag(event: HardEvent, event_id: RuntimeInt = 0) -> None:
    """Stall the second pipe of `event` until the flag is raised, and clear it."""
    call(flags.WAIT_FLAG, event, event_id)


def pipe_barrier(pipe: PipeID) -> None:
    """Let a pipe's earlier instructions finish before its later ones start. PIPE_ALL drains every pipe."""
    call(flags.PIPE_BARRIER, pipe)


def data_sync_barrier(arg0: MemDsbT) -> None:
    """Wait for the scalar unit's earlier loads and stores."""
    call(flags.DATA_SYNC_BARRIER, arg0)


def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: RuntimeInt,
    event_id: RuntimeInt,
    is_aiv_only: bool = True,
) -> None:
    """Drain this core's pipes, then mark its slot in a zeroed workspace."""
    call(memory_sync.IB_SET, gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only)


def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: RuntimeInt,
    event_id: RuntimeInt,
    is_aiv_only: bool = True,
) -> None:
    """Wait until core `block_idx` has called `ib_set`, and clear its slot."""
    call(memory_sync.IB_WAIT, gm_workspace, ub_workspace, block_idx, event_id, is_aiv_only)


def sync_all(*args: Any, **kwargs: Any) -> None:
    """A barrier over all vector cores, or with `is_aiv_only=False` over the cube cores too.

    `sync_all(is_aiv_only=True)` uses the hardware. `sync_all(gm_workspace, ub_workspace, used_cores=0,
    is_aiv_only=True)` polls a zeroed workspace of 32 bytes per core.
    """
    call([cross_core.SYNC_ALL, memory_sync.SOFT_SYNC_ALL], *args, **kwargs)


def cross_core_set_flag(flag_id: RuntimeInt, mode_id: int, pipe: PipeID) -> None:
    """Count one arrival once `pipe` is done. Mode 0 joins all cores of a kind, 1 a block's vector cores, and 2 its
    cube core with them."""
    call(cross_core.CROSS_CORE_SET_FLAG, flag_id, mode_id, pipe)


def cross_core_wait_flag(flag_id: RuntimeInt, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Wait until the other cores of the mode have set the flag."""
    call(cross_core.CROSS_CORE_WAIT_FLAG, flag_id, mode_id, pipe)
