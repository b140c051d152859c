"""Lets a launch that polls run alone for a slice, so that a store is replayed before the poll that saw it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jumar.locks import fork_safe


class Turns:
    """A readers-writer lock that serves in order of arrival, so that a rank that spins cannot starve the others."""

    def __init__(self) -> None:
        self._changed = threading.Condition(fork_safe(threading.Lock()))
        self._queue: dict[tuple[int, object], bool] = {}

    def _may_go(self, ticket: tuple[int, object]) -> bool:
        # A forked child inherits the tickets of threads that it does not have.
        tickets = [other for other in self._queue if other[0] == ticket[0]]
        ahead = tickets[: tickets.index(ticket)]
        return not ahead or not any(self._queue[other] for other in (*ahead, ticket))

    @contextmanager
    def take(self, is_exclusive: bool) -> Iterator[None]:
        ticket = os.getpid(), object()
        try:
            with self._changed:
                self._queue[ticket] = is_exclusive
                self._changed.wait_for(lambda: self._may_go(ticket))
            yield
        finally:
            with self._changed:
                self._queue.pop(ticket, None)
                self._changed.notify_all()
