"""Spreads one slice of a launch over the host's threads."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue


class Share:
    """A helper's part of a slice. The launcher cancels it, if no helper has begun it by then."""

    def __init__(self, work: Callable[[int], int | None], index: int) -> None:
        self.work, self.index = work, index
        self._lock, self.has_begun, self.cancelled = threading.Lock(), False, False
        self.outcome: int | None = None
        self.error: Exception | None = None

    def run(self) -> None:
        with self._lock:
            if not self.cancelled:
                self.has_begun = True
                try:
                    self.outcome = self.work(self.index)
                except Exception as error:
                    self.error = error

    def join(self) -> None:
        with self._lock:
            self.cancelled = not self.has_begun


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.shares: SimpleQueue[Share] = SimpleQueue()
        self.size = 0

    def grow(self, size: int) -> None:
        while self.size < size:
            self.size += 1
            threading.Thread(target=_serve, args=(self.shares,), name="jumar-cores", daemon=True).start()


def _serve(shares: SimpleQueue[Share]) -> None:
    while True:
        shares.get().run()


_pool = _Pool()
os.register_at_fork(after_in_child=_pool.reset)


def run_together(
    work: Callable[[int], int],
    threads: int,
    aside: Callable[[], None] | None = None,
    goes_on: Callable[[int], bool] = lambda outcome: False,
) -> list[int]:
    """`work(index)` on this thread and on helpers. Even on Ctrl-C, none is still running when this ends.

    A thread repeats its work while its outcome `goes_on` and no other has stopped. One more helper runs `aside`. If
    none gets to it in time, this thread does.
    """
    is_over = False

    def repeat(index: int) -> int:
        nonlocal is_over
        while goes_on(outcome := work(index)) and not is_over:
            pass
        is_over = True
        return outcome

    shares = [Share(repeat, index) for index in range(1, threads)]
    if aside is not None:
        shares.append(Share(lambda _: aside(), threads))
    _pool.grow(len(shares))
    try:
        for share in shares:
            _pool.shares.put(share)
        own = repeat(0)
    finally:
        is_over, interrupt = True, None
        for share in shares:
            while True:
                try:
                    share.join()
                    break
                except KeyboardInterrupt as caught:
                    interrupt = caught
        if interrupt is not None:
            raise interrupt
    for share in shares:
        if share.error is not None:
            raise share.error
    if aside is not None and shares[-1].cancelled:
        aside()
    return [own, *(share.outcome for share in shares if share.outcome is not None)]
