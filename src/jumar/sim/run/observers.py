"""How the sanitizer and the timeline attach to launches. Observers cover the whole process."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from jumar.errors import Finding

if TYPE_CHECKING:
    from jumar.hccl.traffic import Iteration
    from jumar.sim.run.launch import Launch


class Watch:
    """One observer's view of one launch. It is called from the thread that launched it."""

    def consume(self, events: np.ndarray) -> None:
        """The next events, as `events.EVENT_DTYPE`. The array is reused afterwards.

        If all observers are brief, a helper thread may make this call. No other call comes before it has returned.
        """

    def note(self, finding: Finding) -> None:
        """Something that compiled code reported."""

    def fault(self, finding: Finding) -> None:
        """What stops the launch."""

    def collective(self, iteration: Iteration) -> None:
        """One that this launch's rank took part in."""

    def transfer(self, iteration: Iteration) -> None:
        """The same as soon as it has run, before any rank goes on from it. This call alone comes from any thread."""

    def end(self, completed: bool) -> None:
        """The launch's memory is still there."""


class Observer:
    is_checking = False
    is_timing = False
    is_brief = False
    """It can do without the accesses that `checks.touch` leaves out, and may consume events on another thread."""

    def begin(self, launch: Launch) -> Watch:
        raise NotImplementedError

    def refused(self, finding: Finding) -> None:
        """A kernel that the chip refuses, so that no launch began."""


@dataclass(frozen=True)
class Mode:
    """Which compilation of a kernel its observers need."""

    checking: bool = False
    timing: bool = False
    brief: bool = False

    @classmethod
    def serving(cls, observers: Sequence[Observer]) -> Mode:
        return cls(
            checking=any(observer.is_checking for observer in observers),
            timing=any(observer.is_timing for observer in observers),
            brief=bool(observers) and all(observer.is_brief for observer in observers),
        )


active: list[Observer] = []


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    active.append(observer)
    try:
        yield
    finally:
        active.remove(observer)
