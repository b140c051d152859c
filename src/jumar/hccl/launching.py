"""Launches a kernel that has `hccl_groups`: hands it its contexts, and reruns it after a restart."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from jumar.errors import Finding, KernelError
from jumar.hccl.groups import WORLD
from jumar.hccl.ranks import this_member

if TYPE_CHECKING:
    from jumar.sim.program import Program

_RETRIES = 1


def inject_restart(group: str = WORLD, after: int = 0) -> None:
    """Have the server ask for a restart in this rank's next launch on the group, once `after` iterations have run.

    With `after=0` the flag is set from the start, on this rank alone. A later one reaches every rank of the group.
    """
    if operator.index(after) < 0:
        raise ValueError(f"after counts iterations, so it cannot be {after}")
    this_member().endpoint(group).restart_after = after


def launch(program: Program, blocks: int, arguments: Sequence[Any], groups: Sequence[str]) -> None:
    member = this_member()
    member.world.check()
    endpoints = member.launch_groups = tuple(map(member.endpoint, groups))
    contexts = [endpoint.context_for(program.chip) for endpoint in endpoints]
    try:
        for _ in range(1 + _RETRIES):
            for endpoint in endpoints:
                if endpoint.restart_after == 0:
                    endpoint.request_restart()
            program.launch(blocks, [*contexts, *arguments])
            if not any(endpoint.wants_restart for endpoint in endpoints):
                return
            for endpoint in endpoints:
                endpoint.acknowledge_restart()
    finally:
        member.launch_groups = ()
        for endpoint in endpoints:
            endpoint.restart_after = None
    kernel = program.kernel
    message = f"a restart was requested again after the kernel had been rerun; the server retries {_RETRIES} time"
    where = kernel.name, kernel.location.file, kernel.location.line, member.rank
    raise KernelError(Finding("collective", "error", message, "", *where))
