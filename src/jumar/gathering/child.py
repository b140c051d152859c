"""A child process's side: it checks, profiles or emits as the commands above it do, and sends them the results."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jumar import locks, sources
from jumar.gathering import spool
from jumar.output import say

if TYPE_CHECKING:
    from jumar.errors import Finding
    from jumar.sim.run.launch import Launch
    from jumar.sim.run.observers import Observer, Watch
    from jumar.timeline.results import Launch as Estimate

VARIABLE = "JUMAR_GATHER"
"""The spool of each command above this process, one on each line."""

# Read now, before a command in this very process adds its own.
_inherited = [Path(folder) for folder in os.environ.get(VARIABLE, "").split("\n") if folder]
_Ranked = TypeVar("_Ranked", "Finding", "Estimate")


def attach_sinks() -> None:
    """Called when `jumar.settings` has been imported."""
    from jumar import settings

    settings.choices.source_sinks += [Relay(folder) for folder in _inherited if spool.tool_of(folder) == "emit"]


def attach_observers() -> None:
    """Called when `jumar.sim.run.observers` has been imported."""
    from jumar.sim.run import observers

    relays: list[Any] = [Relay(folder) for folder in _inherited if spool.tool_of(folder) != "emit"]
    observers.active += relays


class Relay:
    """Stands in for a command's observer or source sink. A process makes the real one at its first launch."""

    def __init__(self, folder: Path) -> None:
        self._sender = _Sender(folder)
        os.register_at_fork(after_in_child=lambda: setattr(self, "_sender", _Sender(folder)))

    def __call__(self, kernel: str, source: str) -> None:
        self._sender.writer.send("source", kernel, source)

    def begin(self, launch: Launch) -> Watch:
        watch = self._sender.observer.begin(launch)
        self._sender.writer.send("began")
        launch.on_end.append(self._end)
        return watch

    def _end(self, completed: bool) -> None:
        self._sender.writer.send("ended")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sender.observer, name)


class _Sender:
    def __init__(self, folder: Path) -> None:
        self.tool, self.writer = spool.tool_of(folder), spool.Writer(folder)
        self._quoted: set[str] = set()
        self._observer: Observer | None = None

    @property
    def observer(self) -> Observer:
        if self._observer is None:
            with locks.compiling:
                self._observer = self._observer or self._new_observer()
        return self._observer

    def _new_observer(self) -> Observer:
        if self.tool == "profile":
            from jumar.timeline.session import Timeline

            return Timeline(forward=self._send_estimate)
        from jumar.sanitizer import checker_for
        from jumar.sanitizer.report import Report

        return checker_for(Report(forward=self._send_finding), numerics=self.tool == "check+numerics")

    def _send_finding(self, finding: Finding, is_fault: bool) -> None:
        from jumar.sanitizer.report import describe

        self._send_text_of({finding.file, *(other.file for other in finding.related)})
        if not self.writer.send("finding", _ranked(finding), is_fault):
            say(describe(finding))

    def _send_estimate(self, estimate: Estimate) -> None:
        self._send_text_of({site.file for site in estimate.detail.sites})
        self.writer.send("estimate", _ranked(estimate))

    def _send_text_of(self, files: set[str]) -> None:
        if new := files - self._quoted:
            self._quoted |= new
            self.writer.send("text", sources.export(new))


def _ranked(result: _Ranked) -> _Ranked:
    """A process of torchrun that uses no collective has no rank in the simulator."""
    if result.rank or "RANK" not in os.environ:
        return result
    from jumar.hccl import torchrun

    return replace(result, rank=torchrun.rank() or 0)
