"""Collects the estimated time of each launch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from asc.lib import runtime as rt
from asc.lib.profiling.msprof import AicoreMetrics, ProfileType
from asc.lib.profiling.result import ProfilingResult, ProfilingTask
from jumar.chips import KernelType


def _task_type(kernel_type: KernelType) -> str:
    plain = {KernelType.AIV_ONLY: "AI_VECTOR_CORE", KernelType.AIC_ONLY: "AI_CORE"}
    return plain.get(kernel_type, "MIX_AIV" if kernel_type.name.startswith("MIX_AIV") else "MIX_AIC")


class Profiler:
    """Launch inside `with profiler.profile():`, and then read `last_result`.

    With a `result_path`, each run also leaves the JSON of `jumar profile` in that folder.
    """

    def __init__(self, result_path: str | os.PathLike[str] | None = None) -> None:
        self.result_path = result_path
        self.results: dict[str, ProfilingResult] = {}
        self.started = False
        self._observing = ExitStack()
        self._estimates: Any = None
        self._run_id = ""

    @property
    def last_result(self) -> ProfilingResult:
        if not self.results:
            raise RuntimeError("this Profiler has no result yet; launch inside `with profiler.profile():`")
        return next(reversed(self.results.values()))

    def start(
        self,
        device_id: int | None = None,
        metrics: AicoreMetrics = AicoreMetrics.PIPE_UTILIZATION,
        profile_types: Iterable[ProfileType] | None = None,
    ) -> None:
        """Begin a run, which covers every simulated launch in the process."""
        from jumar.timeline import profile

        if not rt.is_model():
            raise NotImplementedError("Profiler only estimates simulated launches; on a card, run under msprof")
        if self.started:
            raise RuntimeError("this Profiler is already running")
        self._estimates = self._observing.enter_context(profile())
        self._run_id = f"PROF_{datetime.now():%Y%m%d%H%M%S%f}"
        self.started = True

    def stop(self) -> None:
        self._observing.close()
        self.started = False

    def _launches(self) -> Any:
        if self._estimates is None:
            raise RuntimeError("this Profiler was never started")
        return self._estimates.launches

    def export(self) -> None:
        """Write the last run under `result_path`, if there is one."""
        if self.result_path is not None and self._launches():
            Path(self.result_path).mkdir(parents=True, exist_ok=True)
            self._estimates.save_json(Path(self.result_path, f"{self._run_id}.json"))

    def store_last_result(self) -> ProfilingResult:
        tasks = tuple(
            ProfilingTask(number, launch.kernel, _task_type(launch.detail.kernel_type), launch.time_us)
            for number, launch in enumerate(self._launches())
        )
        self.results[self._run_id] = ProfilingResult(tasks, self._run_id, datetime.now())
        return self.last_result

    def store_result(self, run_id: str) -> ProfilingResult:
        if run_id not in self.results and run_id != self._run_id:
            raise RuntimeError(f"this Profiler has no run {run_id!r}")
        return self.results.get(run_id) or self.store_last_result()

    def cleanup(self) -> None:
        """There is nothing to remove: a run makes no temporary files."""

    @contextmanager
    def profile(
        self,
        device_id: int | None = None,
        cleanup: bool = True,
        metrics: AicoreMetrics = AicoreMetrics.PIPE_UTILIZATION,
        profile_types: Iterable[ProfileType] | None = None,
    ) -> Iterator[None]:
        self.start(device_id, metrics, profile_types)
        try:
            yield
        finally:
            self.stop()
        self.store_last_result()
        self.export()
