"""`jumar.capture`: the variables at one line, for a script or a test to look at."""

from __future__ import annotations

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumar.debugger.cores import Client, Core, DebuggedLaunch
from jumar.debugger.places import Place
from jumar.debugger.values import Fields, brief
from jumar.sim.run.observers import observing
from jumar.sim.stops import Halt, Statement

MAX_BYTES = 2 << 30
"""Of the arrays that one capture holds."""


@dataclass(frozen=True)
class Stop:
    """One core's variables, just before it ran the line."""

    core: str
    rank: int
    values: dict[str, Any]

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={brief(value)}" for name, value in self.values.items())
        return f"Stop(core={self.core!r}, rank={self.rank}, {values})"


class _Capture(Client):
    def __init__(self, place: Place, cores: set[str] | None) -> None:
        self.place, self.cores = place, cores
        self.stops: list[Stop] = []
        self.is_found = self.has_launches = False
        self._running: dict[DebuggedLaunch, list[tuple[int, Stop]]] = {}
        self._copies: dict[tuple[int, int], np.ndarray] = {}
        self._nbytes = 0
        self._lock = threading.Lock()

    def join(self, run: DebuggedLaunch) -> None:
        self._running[run], self.has_launches = [], True
        self.is_found |= any(map(self.place.holds, run.table.statements))

    def stops_at(self, run: DebuggedLaunch, statement: Statement) -> bool:
        return self.place.holds(statement)

    def visit(self, core: Core) -> None:
        if core.halt is Halt.AT_STATEMENT and core.statement and self.place.holds(core.statement):
            if self.cores is None or core.name in self.cores:
                values = core.variables(keep=self._copy)
                self._running[core.run].append((core.id, Stop(core.name, core.run.launch.rank, values)))
                self._nbytes += _local_bytes(values)
                if self._nbytes > MAX_BYTES:
                    hint = "name fewer cores, or launch on less data"
                    raise MemoryError(f"the capture at {self.place} holds more than {MAX_BYTES >> 30} GiB; {hint}")

    def _copy(self, view: np.ndarray) -> np.ndarray:
        """Stops share their copy of a part of global memory for as long as that does not change."""
        data, key = view.reshape(-1).view(np.uint8), (view.ctypes.data, view.nbytes)
        if (copy := self._copies.get(key)) is None or not np.array_equal(copy, data):
            copy = self._copies[key] = data.copy()
            copy.flags.writeable = False
            self._nbytes += copy.nbytes
        return copy.view(view.dtype).reshape(view.shape)

    def leave(self, run: DebuggedLaunch) -> None:
        with self._lock:
            self.stops += (stop for _, stop in sorted(self._running.pop(run), key=lambda pair: pair[0]))
            self.stops.sort(key=lambda stop: stop.rank)


def _local_bytes(value: Any) -> int:
    if isinstance(value, dict | Fields):
        value = list((vars(value) if isinstance(value, Fields) else value).values())
    if isinstance(value, list | tuple):
        return sum(map(_local_bytes, value))
    return value.nbytes + value.size if isinstance(value, np.ma.MaskedArray) else 64


@contextmanager
def capture(where: str, cores: Iterable[str] | None = None) -> Iterator[list[Stop]]:
    """Note the variables each time that a core is about to run the line `where`, such as "add.py:31".

    `cores` has names such as "aiv0", and by default all stop. The list fills as launches end. It is in the order of
    ranks, then launches, then cores, and then time.
    """
    names = None if cores is None else {cores} if isinstance(cores, str) else set(cores)
    if wrong := [name for name in names or () if not (isinstance(name, str) and re.fullmatch(r"ai[cv]\d+", name))]:
        raise ValueError(f"{wrong[0]!r} is no core; cores have names such as 'aiv0' and 'aic3'")
    client = _Capture(Place.parsed(where), names)
    with observing(client):
        yield client.stops
    if client.has_launches and not client.is_found:
        warnings.warn(f"no kernel that was launched has a statement at {client.place}", RuntimeWarning, stacklevel=3)
