"""The findings of one `check`, folded and ready to show."""

from __future__ import annotations

import contextlib
import json
import os
import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import asdict, replace
from typing import Any

from jumar import output, sources
from jumar.errors import Finding
from jumar.locks import fork_safe

_IGNORE = re.compile(r"(?:#|//|/\*).*\bjumar:\s*ignore\[([^\]]*)\]")


def _lines_of(finding: Finding) -> list[tuple[str, int]]:
    return [(finding.file, finding.line), *((other.file, other.line) for other in finding.related)]


def _is_silenced(finding: Finding) -> bool:
    for file, line in _lines_of(finding):
        comment = _IGNORE.search(sources.line(file, line))
        if comment and finding.kind in map(str.strip, comment[1].split(",")):
            return True
    return False


def _identity(finding: Finding) -> Hashable:
    """Two lines that clash are one finding, whichever of them ran first."""
    lines = frozenset(_lines_of(finding)[: 1 if finding.kind == "uninitialized" else None])
    return finding.kind, finding.severity, finding.kernel, lines


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number} {noun}{'' if number == 1 else plural}"


class Report(output.Shown):
    """Repeats of a finding, across iterations, cores, ranks and launches, are one finding with a `count`."""

    def __init__(self, *, forward: Callable[[Finding, bool], None] | None = None) -> None:
        """A child process gives `forward`, which then takes the findings to its parent's `merge`."""
        self.launches, self._forward = 0, forward
        self._folded: dict[Hashable, Finding] = {}
        self._faults: set[Hashable] = set()
        self._lock = fork_safe(threading.Lock())

    def add(self, finding: Finding, is_fault: bool = False) -> None:
        """No comment silences a fault, since it stopped its launch."""
        if is_fault or not _is_silenced(finding):
            (self._forward or self.merge)(finding, is_fault)

    def merge(self, finding: Finding, is_fault: bool) -> None:
        identity = _identity(finding)
        with self._lock:
            if is_fault:
                self._faults.add(identity)
            kept = self._folded.get(identity)
            shown = finding if kept is None or finding.rank < kept.rank else kept
            self._folded[identity] = replace(shown, count=finding.count + (kept.count if kept else 0))

    @property
    def findings(self) -> list[Finding]:
        """Errors first, and then by line."""
        with self._lock:
            return sorted(self._folded.values(), key=lambda f: (f.severity, f.file, f.line, f.kind, f.message))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def faults(self) -> list[Finding]:
        """Those that were also raised, as a `KernelError`."""
        return [finding for finding in self.findings if _identity(finding) in self._faults]

    def save_json(self, path: str | os.PathLike[str]) -> None:
        document = {"version": 1, "findings": [asdict(finding) for finding in self.findings]}
        output.save(path, json.dumps(document, indent=2) + "\n")

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            folded, faults = dict(self._folded), set(self._faults)
        quoted = sources.export(file for finding in folded.values() for file, _ in _lines_of(finding))
        return vars(self) | {"_folded": folded, "_faults": faults, "_lock": None, "quoted": quoted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        sources.adopt(state.pop("quoted"))
        vars(self).update(state, _lock=fork_safe(threading.Lock()))

    def _summary(self) -> str:
        errors = len(self.errors)
        counts = _count(errors, "error"), _count(len(self._folded) - errors, "warning")
        return f"{', '.join(counts)} in {_count(self.launches, 'launch', 'es')}"

    def __str__(self) -> str:
        return "\n\n".join([*map(describe, self.findings), self._summary()])


def describe(finding: Finding) -> str:
    text = str(finding)
    with contextlib.suppress(OSError):  # The program may have deleted its working folder.
        text = text.replace(f"  {os.getcwd()}{os.sep}", "  ")
    heading, _, rest = text.partition("\n")
    return f"{finding.severity}: {heading}{f' ({finding.count} times)' if finding.count > 1 else ''}\n{rest}"
