"""Locks that a fork cannot leave held. A child has only the thread that forked, so no other could release one."""

from __future__ import annotations

import gc
import os
import sys
import threading
from contextlib import ContextDecorator
from typing import TypeVar
from weakref import WeakSet

Lock = TypeVar("Lock")

_EXTRA_FRAMES = 5000
"""The passes over a kernel are recursive, and take up to eight Python frames for each of the tracer's 500 levels."""


class _Compiling(ContextDecorator):
    """A reentrant lock, whose holder also gets a deeper Python stack. A fork waits until it is free.

    The garbage collector rests meanwhile. It would walk the growing IR again and again, and all of PyTorch with it.
    """

    def __init__(self) -> None:
        self._lock, self._before = threading.RLock(), list[tuple[int, bool]]()
        release = self._lock.release
        os.register_at_fork(before=self._lock.acquire, after_in_parent=release, after_in_child=release)

    def __enter__(self) -> None:
        # A Ctrl-C that came during the wait is raised inside this block, which gives the lock back.
        with self._lock:
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(limit if self._before else limit + _EXTRA_FRAMES)
            self._before.append((limit, gc.isenabled()))
            gc.disable()
            self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        try:
            limit, was_collecting = self._before.pop()
            if was_collecting:
                gc.enable()
            sys.setrecursionlimit(limit)
        finally:
            self._lock.release()


compiling = _Compiling()
"""Held while anything is traced, emitted, lowered, compiled or linked, and while the code for that is imported."""

_freed_in_child: WeakSet = WeakSet()


def fork_safe(lock: Lock) -> Lock:
    """The same `Lock` or `RLock`, which is now free in every forked child."""
    _freed_in_child.add(lock)
    return lock


def _free_all() -> None:
    for lock in _freed_in_child:
        lock._at_fork_reinit()  # as the standard library does with its own


os.register_at_fork(after_in_child=_free_all)
