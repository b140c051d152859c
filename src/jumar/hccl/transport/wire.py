"""Messages and arrays between the processes of torchrun, over a Gloo group of our own."""

from __future__ import annotations

import contextlib
import itertools
import os
import pickle
import threading
import time
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

_NEVER = timedelta(days=20)
"""The world keeps the time itself, since a timeout in Gloo closes every connection and names nobody."""
_MESSAGE_TAG, _CLOSING_TAG, _DATA_TAGS = 0, 1, 2
_FIRST_BYTES = 2048
"""A message starts with this many bytes, which hold its length. What does not fit follows."""
_LENGTH_BYTES = 8
_POLL_SECONDS = 0.002
_FLUSH_SECONDS = 2.0

_generations = itertools.count()


class Absent(Exception):
    """These ranks did not come in time."""

    def __init__(self, ranks: list[int]) -> None:
        self.ranks = ranks


@cache
def _root_store() -> Any:
    if dist.is_initialized():
        return dist.distributed_c10d._get_default_store()
    return next(dist.rendezvous("env://"))[0]


def timeout_of_default_group() -> float | None:
    """What the user gave `init_process_group`."""
    with contextlib.suppress(AttributeError, RuntimeError):
        world = dist.group.WORLD
        return float(world._get_backend(world._device_types[0]).options._timeout.total_seconds())
    return None


class Wire:
    """Every process makes its wires in the same order."""

    def __init__(self, rank: int, size: int) -> None:
        self.rank, self.size = rank, size
        self.peers = [peer for peer in range(size) if peer != rank]
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        self._store = dist.PrefixStore(f"jumar/{attempt}/{next(_generations)}", _root_store())
        self._group: Any = None
        self._unfinished: SimpleQueue[Any] = SimpleQueue()
        self._reaper = threading.Thread(target=self._reap, name="jumar-sends", daemon=True)

    def exchange(self, topic: str, text: str, timeout: float) -> list[str]:
        """Each rank's text, through the store, which outlives a rank."""
        keys = [f"{topic}/{rank}" for rank in range(self.size)]
        self._store.set(keys[self.rank], text)
        deadline = time.monotonic() + timeout
        while not self._store.check(keys):
            if time.monotonic() > deadline:
                if absent := [rank for rank, key in enumerate(keys) if not self._store.check([key])]:
                    raise Absent(absent)
            time.sleep(_POLL_SECONDS)
        return [self._store.get(key).decode() for key in keys]

    def connect(self) -> None:
        self._group = dist.ProcessGroupGloo(self._store, self.rank, self.size, timedelta(minutes=5))
        self._reaper.start()

    def broadcast(self, payload: bytes) -> None:
        """It does not wait. A peer that has gone is left to `receive` to notice."""
        whole = bytearray((len(payload).to_bytes(_LENGTH_BYTES, "little") + payload).ljust(_FIRST_BYTES, b"\0"))
        parts = torch.frombuffer(whole, dtype=torch.uint8).tensor_split([_FIRST_BYTES])
        for peer in self.peers:
            with contextlib.suppress(RuntimeError):
                for part in filter(len, parts):
                    self._unfinished.put(self._group.send([part], peer, _MESSAGE_TAG))

    def _reap(self) -> None:
        while (work := self._unfinished.get()) is not None:
            with contextlib.suppress(RuntimeError):
                work.wait(_NEVER)

    def receive(self, peer: int) -> Any:
        """The peer's next message. It raises RuntimeError once the connection has closed."""
        first = self._receive_bytes(peer, _FIRST_BYTES)
        rest = int.from_bytes(first[:_LENGTH_BYTES], "little") + _LENGTH_BYTES - _FIRST_BYTES
        return pickle.loads(first[_LENGTH_BYTES:] + (self._receive_bytes(peer, rest) if rest > 0 else b""))

    def _receive_bytes(self, peer: int, nbytes: int) -> bytes:
        data = np.empty(nbytes, np.uint8)
        self._group.recv([torch.from_numpy(data)], peer, _MESSAGE_TAG).wait(_NEVER)
        return data.tobytes()

    def swap(self, code: int, sends: Mapping[int, np.ndarray], receives: Mapping[int, np.ndarray]) -> None:
        """Send and receive arrays of bytes, by peer. Swaps with different codes may run side by side."""
        tag = max(code, _DATA_TAGS)
        works = [
            start([torch.from_numpy(data)], peer, tag)
            for start, arrays in ((self._group.recv, receives), (self._group.send, sends))
            for peer, data in arrays.items()
            if data.size
        ]
        for work in works:
            work.wait(_NEVER)

    def close(self, users: Iterable[threading.Thread]) -> None:
        """No thread may be inside Gloo when the interpreter exits, so those that still wait are made to fail."""
        self._unfinished.put(None)
        self._reaper.join(_FLUSH_SECONDS)
        threads = [thread for thread in (self._reaper, *users) if thread.is_alive()]
        for peer in self.peers if threads else ():
            with contextlib.suppress(RuntimeError):
                self._group.recv([torch.empty(1)], peer, _CLOSING_TAG).wait(timedelta(milliseconds=1))
        for thread in threads:
            thread.join(_FLUSH_SECONDS)
        if not any(thread.is_alive() for thread in threads):
            self._group = None
