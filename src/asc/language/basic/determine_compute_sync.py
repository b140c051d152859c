"""Blocks that take turns, so that their atomic adds land in a fixed order."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.tensor import GlobalTensor, LocalTensor
from jumar.isa.sync import memory as memory_sync

__all__ = ["init_determine_compute_workspace", "notify_next_block", "wait_pre_block"]


def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Give both workspaces the values that `wait_pre_block` starts from."""
    call(memory_sync.INIT_TURNS, gm_workspace, ub_workspace)


def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Wait for this block's turn. `gm_workspace` starts zeroed, and `ub_workspace[8 * blocks]` at 1."""
    call(memory_sync.WAIT_PRE_BLOCK, gm_workspace, ub_workspace)


def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Pass the turn to the next block."""
    call(memory_sync.NOTIFY_NEXT_BLOCK, gm_workspace, ub_workspace)
