"""Finds the mistakes that only show on the card. `docs/sanitizer.md` is the manual."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jumar.sanitizer.checker import Checker
    from jumar.sanitizer.report import Report

__all__ = ["check"]


def checker_for(report: Report, numerics: bool) -> Checker:
    if numerics:
        from jumar.sanitizer.numerics.checker import NumericChecker

        return NumericChecker(report)
    from jumar.sanitizer.checker import Checker

    return Checker(report)


@contextmanager
def check(numerics: bool = False) -> Iterator[Report]:
    """Check every launch in the process, on any rank, while the block runs. The report fills as they end.

    With `numerics`, also name the line that made a NaN, an infinity or a saturated value which reached global memory.
    """
    # pytest loads this package in every run, for its plugin.
    from jumar.sanitizer.report import Report
    from jumar.sim.run.observers import observing

    report = Report()
    with observing(checker_for(report, numerics)):
        yield report
