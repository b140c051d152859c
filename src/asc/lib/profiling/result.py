"""What a profiler keeps of a run."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

_KERNEL_TASKS = ("AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV", "AIV_SQE", "KERNEL_AICORE", "KERNEL_AIVEC")


@dataclass(frozen=True)
class ProfilingTask:
    """One launch."""

    id: int
    name: str
    type: str
    duration: float
    """In microseconds."""


@dataclass(frozen=True)
class ProfilingResult:
    tasks: tuple[ProfilingTask, ...]
    run_id: str
    stored_at: datetime


def task_time_median(tasks: Iterable[ProfilingTask], name: str | None = None, skip: int = 0) -> float:
    """The median microseconds of the kernel `name`, or of the first kernel, without its first `skip` launches."""
    if skip < 0:
        raise ValueError(f"skip is {skip}, but must be non-negative")
    launches = [task for task in tasks if task.type in _KERNEL_TASKS]
    if name is None and launches:
        name = launches[0].name
    durations = [task.duration for task in launches if task.name == name][skip:]
    if not durations:
        raise RuntimeError(f"there are no timings for {name!r} after skipping {skip}")
    return round(float(statistics.median(durations)), 3)
