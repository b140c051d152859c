"""How a client call reaches the server. `jumar.hccl` plugs itself in here, before it makes any context."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any

from jumar.ir import Value
from jumar.isa.machine import Machine


class Request(IntEnum):
    """Each is the name of a method of the server's `Client`."""

    INIT = auto()
    SET_TILING = auto()
    PREPARE = auto()
    COMMIT = auto()
    WAIT = auto()
    QUERY = auto()
    NEXT_BLOCK = auto()
    FOLLOW = auto()
    QUEUE_BARRIER = auto()
    QUEUE_COUNT = auto()
    WINDOW = auto()
    FINALIZE = auto()
    LEAVE = auto()


NO_CONTEXT = "init_v2 was not given a context of this rank"
NO_CONTEXT_HINT = "name the kernel's groups in @asc.jit(hccl_groups=...), and pass asc.get_hccl_context(index)"

servers: list[Callable[..., Any]] = []


def _forward(core: Any, request: int, *values: int) -> Any:
    if not servers:
        raise core.error("collective", NO_CONTEXT, NO_CONTEXT_HINT)
    return servers[0](core, Request(request), *values)


def ask(m: Machine, request: Request, area: Value | int, *values: Value | int) -> Value:
    """`area` is the address of the group's message area, which names the group."""
    return m.host_call(_forward, int(request), area, *values)
