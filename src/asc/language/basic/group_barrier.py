"""A barrier between two groups of vector cores."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.ir_value import GlobalAddress, Object, RuntimeInt
from jumar import ir
from jumar.isa.sync import group_barrier

__all__ = ["GroupBarrier"]


class GroupBarrier(Object):
    """`wait_size` cores wait until `arrive_size` cores have arrived. The workspace starts zeroed."""

    def __init__(self, workspace: GlobalAddress, arrive_size: RuntimeInt, wait_size: RuntimeInt) -> None:
        self.ref = call(group_barrier.MAKE, workspace, arrive_size, wait_size)

    def arrive(self, index: RuntimeInt) -> None:
        """`index` is this core's number in its group. The waiters go on after its earlier copies to global memory."""
        call(group_barrier.ARRIVE, self, index)

    def wait(self, index: RuntimeInt) -> None:
        """Wait until the arriving cores have called `arrive`. `index` is this core's place among the waiters."""
        call(group_barrier.WAIT, self, index)

    def get_workspace_len(self) -> ir.Value:
        """The bytes of workspace that the barrier needs."""
        return call(group_barrier.WORKSPACE_BYTES, self)
