"""How the sanitizer and the timeline attach to launches. Observers cover the whole process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jumar.errors import Finding
from jumar.sim.executable import Mode
from jumar.sim.run.launch import Launch
from jumar.sim.run.watch import Watch

__all__ = ["Mode", "Observer", "Watch", "active", "observing"]


class Observer:
    is_checking = False
    is_timing = False
    is_brief = False
    """It can do without the accesses that `checks.touch` leaves out, and may consume events on another thread."""
    is_debugging = False
    """It needs the statements and the halts of `jumar.sim.stops`."""
    is_numeric = False
    """It needs the operations of `jumar.sim.operations`."""

    def begin(self, launch: Launch) -> Watch:
        raise NotImplementedError

    def refused(self, finding: Finding) -> None:
        """A kernel that the chip refuses, so that no launch began."""

    def note(self, finding: Finding) -> None:
        """Something that is wrong with a launch before it begins, and does not stop it."""


active: list[Observer] = []


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    active.append(observer)
    try:
        yield
    finally:
        active.remove(observer)
