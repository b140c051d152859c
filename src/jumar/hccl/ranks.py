"""Starts ranks, and tells a launch which one it is on."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TypeVar

from jumar import settings
from jumar.hccl import torchrun
from jumar.hccl.groups import checked_group
from jumar.hccl.transport.threads import ThreadWorld
from jumar.hccl.transport.world import Member, World, checked_timeout, current, predefined
from jumar.locks import fork_safe

Result = TypeVar("Result")

MAX_RANKS = 1024

_standing: list[Member] = []
"""The rank that launches outside `spawn` are on."""
_standing_lock = fork_safe(threading.Lock())
_spawning: set[World] = set()


def spawn(
    fn: Callable[[int], Result], ranks: int | None = None, *, timeout: float | timedelta | None = None
) -> list[Result]:
    """Run `fn(rank)` once per rank, and return the values in rank order.

    The ranks are threads of this process. Under torchrun each is a process, and `ranks` may be left out. If one
    raises, the others are ended and that exception is raised here. A rank that has waited `timeout` seconds for the
    others fails with a deadlock that names them.
    """
    if not callable(fn):
        raise TypeError(f"spawn takes a function of the rank, not {fn!r}")
    if current.member is not None:
        raise RuntimeError(f"spawn was called on rank {current.member.rank}; a rank cannot start ranks of its own")
    if timeout is not None:
        timeout = checked_timeout("timeout", timeout.total_seconds() if isinstance(timeout, timedelta) else timeout)
    processes = torchrun.processes()
    size = processes if ranks is None else ranks
    if size is None or isinstance(size, bool) or not hasattr(size, "__index__"):
        raise TypeError(f"ranks must be the number of ranks, not {ranks!r}")
    if processes is None:
        if not 1 <= size <= MAX_RANKS:
            raise ValueError(f"ranks is {size}, but must be from 1 to {MAX_RANKS}")
        return _run(ThreadWorld(int(size), timeout), fn)
    if size != processes:
        raise ValueError(f"ranks is {size}, but torchrun started {processes} processes; each is one rank")
    from jumar.hccl.transport.processes import ProcessWorld

    return _run(ProcessWorld(timeout), fn)


def _run(world: World, function: Callable[[int], Result]) -> list[Result]:
    _spawning.add(world)
    try:
        return world.spawn(function)
    finally:
        _spawning.remove(world)


def new_group(name: str, ranks: Iterable[int]) -> str:
    """Make a group of these ranks, whose ids inside it follow this order, and return its name.

    Call it before `spawn`, or on each of its ranks. Groups with no rank in common may share a name.
    """
    group, member = checked_group(name, ranks), current.member
    if member is None:
        predefined[:] = [*(g for g in predefined if g.name != name or set(g.ranks).isdisjoint(group.ranks)), group]
        return name
    member.world.require_ranks(group)
    for other in member.groups:
        if other.name == name and other != group and not set(other.ranks).isdisjoint(group.ranks):
            raise ValueError(f"{other} already exists; give the one of ranks {list(group.ranks)} another name")
    member.groups.append(group)
    return name


def this_member() -> Member:
    """Outside `spawn`, a process is a world of one rank, or under torchrun its own rank of that world."""
    if current.member is not None:
        return current.member
    if _spawning:
        raise RuntimeError(
            f"thread {threading.current_thread().name!r} is on no rank, though jumar.spawn is running; "
            "launch a kernel that has hccl_groups from the thread on which spawn called your function"
        )
    with _standing_lock:
        if not _standing or _standing[0].world.is_spent:
            _standing[:] = [_join_standing_world()]
        settings.thread.rank = _standing[0].rank
        return _standing[0]


def _join_standing_world() -> Member:
    if torchrun.processes() is None:
        return ThreadWorld(1).members[0]
    from jumar.hccl.transport.processes import ProcessWorld

    world = ProcessWorld(None)
    atexit.register(world.leave)
    return world.member
