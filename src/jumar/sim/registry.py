"""The allocations that make up simulated global memory, and the table in which compiled code looks them up.

A simulated address is `(id << ID_SHIFT) + ORIGIN + byte offset`. So it names its allocation even when it has strayed
far before or past it, and an allocation's start is aligned as on the card wherever the host put the bytes.
"""

from __future__ import annotations

import bisect
import ctypes
import mmap
import threading
from collections import deque
from collections.abc import Sequence

import numpy as np

from jumar.locks import fork_safe

ID_SHIFT = 40
ORIGIN = 1 << 39
FIRST_ID = 1024
"""Lower ids are the arguments of whichever launch uses them."""
ID_COUNT = 1 << 20
UNWRITTEN = 0xFF
"""The shadow of a byte that nothing wrote."""
NEEDS_SHADOW = 2
"""A flag in a row: the allocation has unwritten bytes, and no checked kernel has asked for their map yet."""
_ROW_WORDS = 4
_HOST, _NBYTES, _SHADOW, _FLAGS = range(_ROW_WORDS)
_MAX_PENDING_WRITES = 1024

# Private, so that a forked child's allocations stay out of its parent's table.
_pages = mmap.mmap(-1, ID_COUNT * _ROW_WORDS * 8, access=mmap.ACCESS_COPY)
TABLE_ADDRESS = ctypes.addressof(ctypes.c_char.from_buffer(_pages))
"""Of one `layout.ALLOCATION` per id. The row of a free id is zero."""
_words = memoryview(_pages).cast("q")

_lock = fork_safe(threading.RLock())
_live: dict[int, Allocation] = {}
_by_host: list[tuple[int, int]] = []
_released: deque[Allocation] = deque()
_free_ids: deque[int] = deque()
_unused_ids = iter(range(FIRST_ID, ID_COUNT))

_Region = tuple[int, Sequence[int], Sequence[int], int]
"""The arguments of `mark_written`."""


def start_of(id: int) -> int:
    return (id << ID_SHIFT) + ORIGIN


class Allocation:
    """Host bytes that kernels may address. Whoever registers them keeps them alive until `release`."""

    __slots__ = ("_pending", "_unwritten", "address", "host_address", "id", "nbytes", "written")

    def __init__(self, id: int, host_address: int, nbytes: int, written: bool) -> None:
        self.id = id
        self.address = start_of(id)
        self.host_address = host_address
        self.nbytes = nbytes
        self.written = written
        self._unwritten: np.ndarray | None = None
        self._pending: list[_Region] = []

    def release(self) -> None:
        # A finalizer can interrupt any thread anywhere, so this takes no lock and leaves the tidying to `_sweep`.
        if _live.get(self.id) is self and _live.pop(self.id, None) is self:
            row = self.id * _ROW_WORDS
            _words[row + _NBYTES] = _words[row + _HOST] = _words[row + _SHADOW] = _words[row + _FLAGS] = 0
            self._unwritten = None
            _released.append(self)

    def mark_written(self, offset: int, sizes: Sequence[int], strides: Sequence[int], itemsize: int) -> None:
        """Record a write to a strided region, whose offset and strides are in bytes."""
        if self.written or 0 in sizes:
            return
        with _lock:
            if offset == 0 and _dense_bytes(sizes, strides, itemsize) == self.nbytes:
                self.written = True
                _words[self.id * _ROW_WORDS + _FLAGS] = _words[self.id * _ROW_WORDS + _SHADOW] = 0
                self._pending.clear()
                if self._unwritten is not None:
                    self._unwritten.fill(0)
                return
            # Only the sanitizer reads the map, so a plain run does not pay for one after a few partial writes.
            self._pending.append((offset, sizes, strides, itemsize))
            if self._unwritten is not None or len(self._pending) > _MAX_PENDING_WRITES:
                self.unwritten_bytes()

    def unwritten_bytes(self) -> np.ndarray | None:
        """A map with `UNWRITTEN` for each byte that nothing wrote, or None if all are written. It never moves."""
        with _lock:
            if self.written:
                return None
            if self._unwritten is None:
                self._unwritten = np.full(self.nbytes, UNWRITTEN, np.uint8)
            while self._pending:
                offset, sizes, strides, itemsize = self._pending.pop()
                np.ndarray((*sizes, itemsize), np.uint8, self._unwritten, offset, (*strides, 1)).fill(0)
            return self._unwritten

    def publish_shadow(self) -> None:
        """Put the map of unwritten bytes into the table, where checked kernels read and update it."""
        with _lock:
            row, unwritten = self.id * _ROW_WORDS, self.unwritten_bytes()
            if unwritten is not None:
                _words[row + _SHADOW] = unwritten.ctypes.data
            _words[row + _FLAGS] = 0


def register(host_address: int, nbytes: int, written: bool = True) -> Allocation:
    if not 0 <= nbytes < ORIGIN:
        raise ValueError(f"an allocation holds from 0 to {ORIGIN - 1} bytes, not {nbytes}")
    with _lock:
        _sweep()
        id = next(_unused_ids, None) or _oldest_free_id()
        _live[id] = made = Allocation(id, host_address, nbytes, written or not nbytes)
        row = id * _ROW_WORDS
        _words[row + _HOST], _words[row + _NBYTES], _words[row + _SHADOW] = host_address, nbytes, 0
        _words[row + _FLAGS] = 0 if made.written else NEEDS_SHADOW
        if nbytes:
            bisect.insort(_by_host, (host_address, id))
    return made


def allocation(id: int) -> Allocation | None:
    return _live.get(id)


def find(host_address: int) -> Allocation | None:
    """The live allocation that holds this byte of host memory."""
    with _lock:
        _sweep()
        place = bisect.bisect_right(_by_host, (host_address, ID_COUNT))
        nearest = _live.get(_by_host[place - 1][1]) if place else None
    return nearest if nearest and host_address < nearest.host_address + nearest.nbytes else None


def _sweep() -> None:
    while _released:
        gone = _released.popleft()
        if gone.nbytes:
            del _by_host[bisect.bisect_left(_by_host, (gone.host_address, gone.id))]
        _free_ids.append(gone.id)


def _oldest_free_id() -> int:
    """Ids come back as late as possible, so that a stale address finds nothing instead of another's memory."""
    if not _free_ids:
        raise MemoryError(f"the simulated device holds at most {ID_COUNT - FIRST_ID} allocations at once")
    return _free_ids.popleft()


def _dense_bytes(sizes: Sequence[int], strides: Sequence[int], itemsize: int) -> int | None:
    """The length of a region that has no gaps."""
    length = itemsize
    for stride, size in sorted(zip(strides, sizes, strict=True)):
        if size > 1 and stride:
            if stride != length:
                return None
            length *= size
    return length
