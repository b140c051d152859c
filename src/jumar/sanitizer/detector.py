"""The native race detector, as Python sees it. One serves all the ranks, since they can share memory."""

from __future__ import annotations

import ctypes
import itertools
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jumar.chips import KernelType, Pipe
from jumar.locks import fork_safe
from jumar.sanitizer.native import replay
from jumar.sanitizer.native.state import CONFLICT, DETECTOR, FIRST_BLOCK, LAUNCH, SERVERS, SURVEY
from jumar.sanitizer.polls import Polls
from jumar.sim.compile.libraries import entry_of
from jumar.sim.events import numpy_type
from jumar.sim.layout import CORES_PER_BLOCK
from jumar.sim.run.buffers import Buffer
from jumar.sim.run.launch import Launch
from jumar.sim.sites import Site

_CONFLICT, _DETECTOR, _LAUNCH, _SURVEY = map(numpy_type, (CONFLICT, DETECTOR, LAUNCH, SURVEY))
_RUNNING = 1 << 62


@dataclass(frozen=True, eq=False)
class Run:
    """What is kept of a launch for as long as another one could clash with it. Its arguments are not."""

    state: np.ndarray
    sites: list[Site]
    lines: np.ndarray
    rank: int
    first_block: int
    blocks: int
    kernel_type: KernelType
    origins: list[int]
    image: object
    """Its code, which holds the names of the operands that its accesses point to."""
    polls: Polls
    flushes: np.ndarray

    @cached_property
    def address(self) -> int:
        return self.state.ctypes.data

    @property
    def has_ended(self) -> bool:
        return bool(self.state["ended"] != _RUNNING)


def _origins(buffers: list[Buffer]) -> list[int]:
    """Where the memory of each argument starts. Those that overlap get one start, and so one history."""
    origins, start, end = [0] * len(buffers), 0, 0
    for index, buffer in sorted(enumerate(buffers), key=lambda item: item[1].address):
        if buffer.address >= end:
            start = buffer.address
        end = max(end, buffer.address + buffer.nbytes)
        origins[index] = buffer.allocation.host_address if buffer.allocation else start or 1
    return origins


def _pipes_in_order(launch: Launch) -> int:
    return 1 << Pipe.S | (launch.chip.is_950 or launch.kernel.auto_sync) << Pipe.V


class Detector:
    """Whenever no launch is running, it forgets everything."""

    def __init__(self) -> None:
        self._state = np.zeros((), _DETECTOR)
        self._address = self._state.ctypes.data
        self._lock = fork_safe(threading.Lock())
        self._running: list[Run] = []
        self._restart()

    def _restart(self) -> None:
        self.runs: dict[int, Run] = {}
        self._latest: dict[int, Run] = {}
        self._moments, self._next_block = itertools.count(1), FIRST_BLOCK

    def open(self, launch: Launch) -> Run:
        state, kind = np.zeros((), _LAUNCH), launch.kernel.kernel_type
        origins = _origins(launch.buffers)
        state["origins"][1 : len(origins) + 1] = origins
        state["rank"], state["block_count"], state["ended"] = launch.rank, launch.blocks + SERVERS, _RUNNING
        state["cores"], state["in_order"] = kind.cube_cores + kind.vector_cores, _pipes_in_order(launch)
        state["auto_sync"] = launch.kernel.auto_sync
        lines, image = launch.executable.lines, launch.executable.image
        state["lines"] = lines.ctypes.data
        polls, flushes = Polls(launch.executable), np.zeros((launch.blocks, CORES_PER_BLOCK), np.int32)
        state["sites"], state["flushes"] = polls.sites.ctypes.data, flushes.ctypes.data
        state["feeds"], state["feeds_width"] = polls.feeds.ctypes.data, len(polls.feeds)
        # Ranks that share memory run on threads, and another rank's kernel may poll what this one stores.
        state["may_be_polled"] = polls.has_wait_loops or threading.current_thread() is not threading.main_thread()
        with self._lock:
            blocks = self._next_block, launch.blocks
            run = Run(state, launch.sites, lines, launch.rank, *blocks, kind, origins, image, polls, flushes)
            state["began"], state["first_block"] = next(self._moments), run.first_block
            self._next_block += launch.blocks + SERVERS
            previous, oldest = self._latest.get(run.rank), (self._running or [run])[0]
            entry_of(replay.open_launch)(
                self._address, run.address, previous.address if previous else 0, oldest.first_block
            )
            self.runs[run.address] = run
            self._running.append(run)
        return run

    def replay(self, run: Run, events: np.ndarray) -> None:
        with self._lock:
            if run in self._running:
                entry_of(replay.replay)(self._address, run.address, events.ctypes.data, len(events))

    def conflicts(self, run: Run) -> np.ndarray:
        """A copy, since `close` frees them."""
        with self._lock:
            start, count = int(run.state["conflicts"]), int(run.state["conflict_count"])
            return np.frombuffer(ctypes.string_at(start, count * _CONFLICT.itemsize), _CONFLICT)

    def survey(self, run: Run, index: int, buffer: Buffer) -> Any:
        """What the launch did to one argument, as a `SURVEY` whose gap counts from the argument's start."""
        result, start = np.zeros((), _SURVEY), buffer.address - run.origins[index]
        with self._lock:
            where = run.origins[index], start, start + buffer.nbytes
            entry_of(replay.survey_memory)(self._address, run.address, result.ctypes.data, *where)
        result["gap_start"] -= start
        result["gap_end"] -= start
        return result

    def close(self, run: Run) -> None:
        with self._lock:
            entry_of(replay.close_launch)(self._address, run.address)
            run.state["ended"], self._latest[run.rank] = next(self._moments), run
            self._running.remove(run)
            if not self._running:
                entry_of(replay.forget_everything)(self._address)
                for address in self.runs:
                    entry_of(replay.forget_launch)(address)
                self._restart()
