"""The host memory of one launch, kept from one launch to the next."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import mmap
import os
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from jumar.sim import events, layout, registry
from jumar.sim.layout import CORE, LAUNCH

_KEPT = 64
"""Enough for as many ranks. An idle workspace holds only the pages that were touched."""
_Core, _Launch = layout.as_ctype(CORE), layout.as_ctype(LAUNCH)
_FLAGS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | getattr(mmap, "MAP_NORESERVE", 0)
_memory_locks = np.zeros(layout.MEMORY_LOCK.size << layout.MEMORY_LOCK_BITS, np.uint8)
os.register_at_fork(after_in_child=lambda: _memory_locks.fill(0))


def reserve(nbytes: int) -> tuple[mmap.mmap, int]:
    """Zeroed address space, and where it starts."""
    try:
        pages = mmap.mmap(-1, max(nbytes, 1), _FLAGS)
    except OSError as error:
        raise MemoryError(f"the simulator could not reserve {nbytes >> 20} MiB of address space") from error
    return pages, ctypes.addressof(ctypes.c_char.from_buffer(pages))


class Workspace:
    def __init__(self, slots: int, shadowed: bool) -> None:
        self.slots, self.shadowed = slots, shadowed
        self.stride = layout.SHADOWED_ARENA_BYTES if shadowed else layout.ARENA_BYTES
        self.arenas, arenas = reserve(slots * self.stride)
        with contextlib.suppress(AttributeError, OSError):
            self.arenas.madvise(mmap.MADV_NOHUGEPAGE)
        self.header, self.address = reserve(LAUNCH.size)
        self.state = _Launch.from_buffer(self.header)
        self.events, self._spare_events = np.empty((2, events.CAPACITY), events.EVENT_DTYPE)
        self.state.arenas, self.state.arena_stride, self.state.events = arenas, self.stride, self.events.ctypes.data
        self.state.table, self.state.clock = registry.TABLE_ADDRESS, time.CLOCK_MONOTONIC
        self.state.memory_locks = _memory_locks.ctypes.data

    def swap_events(self) -> None:
        """The next events go to the other buffer, so that these can be read meanwhile."""
        self.events, self._spare_events = self._spare_events, self.events
        self.state.events = self.events.ctypes.data

    @cached_property
    def _ring(self) -> np.ndarray:
        # NumPy would ask for huge pages, and most launches use a few small ones.
        pages, _ = reserve(2 * layout.MAX_WORKERS * events.TURN_EVENTS * events.EVENT.size)
        return np.frombuffer(pages, events.EVENT_DTYPE)

    @contextlib.contextmanager
    def ring_of_events(self) -> Iterator[np.ndarray]:
        """Meanwhile the events go there."""
        self.state.events = self._ring.ctypes.data
        try:
            yield self._ring
        finally:
            self.state.events = self.events.ctypes.data

    def core(self, slot: int, index: int) -> Any:
        arena = slot + self.state.slots[slot].arena_shift
        return _Core.from_buffer(self.arenas, arena * self.stride + index * layout.CORE_STRIDE)


_idle: list[Workspace] = []
os.register_at_fork(after_in_child=_idle.clear)


def take(slots: int, shadowed: bool) -> Workspace:
    while _idle:
        with contextlib.suppress(IndexError):  # another thread got there first
            workspace = _idle.pop()
            if workspace.slots >= slots and workspace.shadowed == shadowed:
                return workspace
    try:
        return Workspace(slots, shadowed)
    except MemoryError:
        gc.collect()  # The error of an earlier launch may hold its workspace in a cycle.
        return Workspace(slots, shadowed)


def give_back(workspace: Workspace) -> None:
    if len(_idle) < _KEPT:
        _idle.append(workspace)
