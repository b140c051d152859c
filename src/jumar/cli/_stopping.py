"""SIGTERM, as `timeout`, a CI job's limit or torchrun sends it, ends the program but not before the command reports."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from jumar.cli._ranks import torchrun_rank

_GRACE_SECONDS = 3
"""How long the program gets to unwind. It may catch the interrupt, or wait for a thread that never ends."""


class Stopping:
    """`report` takes the program's exit status and returns the command's. It is called once, whatever happens."""

    def __init__(self, report: Callable[[int], int]) -> None:
        self.is_terminated = False
        self._report, self._is_running, self._is_reported = report, True, False
        self._is_rank = torchrun_rank() is not None
        self._reporting = threading.Lock()
        self._masks = threading.local()
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self._interrupt)
            os.register_at_fork(before=self._hold, after_in_parent=self._release, after_in_child=self._leave_child)

    def finish(self, status: int) -> int:
        self._is_running = False
        if self._is_rank:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # torchrun kills a process that takes too long
        with self._reporting:
            if not self._is_reported:
                self._is_reported = True
                status = self._report(status)
        if self.is_terminated:
            _die()
        self._restore()
        return status

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._is_rank:
            # Once one process fails, torchrun stops the others, which end as after Ctrl-C.
            raise KeyboardInterrupt("torchrun stopped this process")
        is_first, self.is_terminated = not self.is_terminated, True
        if is_first and self._is_running:
            timer = threading.Timer(_GRACE_SECONDS, self.finish, [128 + signal.SIGTERM])
            timer.daemon = True
            timer.start()
            raise KeyboardInterrupt("SIGTERM stopped this process")

    def _restore(self) -> None:
        if signal.getsignal(signal.SIGTERM) == self._interrupt:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _hold(self) -> None:
        """Python drops a signal that reaches a forked child while it still has our handler."""
        self._masks.before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def _release(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._masks.before)

    def _leave_child(self) -> None:
        """`Pool.terminate` and its like count on SIGTERM to end a child at once."""
        self._restore()
        self._release()


def _die() -> NoReturn:
    """End as SIGTERM would have, without waiting for the program's threads."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    os._exit(128 + signal.SIGTERM)
