"""Finds the mistakes that only show on the card. `docs/sanitizer.md` is the manual."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jumar.sanitizer.report import Report

__all__ = ["check"]


@contextmanager
def check() -> Iterator[Report]:
    """Check every launch in the process, on any rank, while the block runs. The report fills as they end."""
    # pytest loads this package in every run, for its plugin.
    from jumar.sanitizer.checker import Checker
    from jumar.sanitizer.report import Report
    from jumar.sim.run.observers import observing

    report = Report()
    with observing(Checker(report)):
        yield report
