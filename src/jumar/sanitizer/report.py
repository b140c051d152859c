"""The findings of one `check`, folded and ready to show."""

from __future__ import annotations

import json
import linecache
import os
import re
import threading
from collections.abc import Hashable
from dataclasses import asdict, replace

from jumar.errors import Finding

_IGNORE = re.compile(r"#.*\bjumar:\s*ignore\[([^\]]*)\]")


def _lines_of(finding: Finding) -> list[tuple[str, int]]:
    return [(finding.file, finding.line), *((other.file, other.line) for other in finding.related)]


def _is_silenced(finding: Finding) -> bool:
    for file, line in _lines_of(finding):
        comment = _IGNORE.search(linecache.getline(file, line))
        if comment and finding.kind in map(str.strip, comment[1].split(",")):
            return True
    return False


def _identity(finding: Finding) -> Hashable:
    """Two lines that clash are one finding, whichever of them ran first."""
    lines = frozenset(_lines_of(finding)[: 1 if finding.kind == "uninitialized" else None])
    return finding.kind, finding.severity, finding.kernel, lines


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number} {noun}{'' if number == 1 else plural}"


class Report:
    """Repeats of a finding, across iterations, cores, ranks and launches, are one finding with a `count`."""

    def __init__(self) -> None:
        self.launches = 0
        self._folded: dict[Hashable, Finding] = {}
        self._faults: set[Hashable] = set()
        self._lock = threading.Lock()

    def add(self, finding: Finding, is_fault: bool = False) -> None:
        """No comment silences a fault, since it stopped its launch."""
        if not is_fault and _is_silenced(finding):
            return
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
            return sorted(self._folded.values(), key=lambda f: (f.severity, f.file, f.line, f.kind))

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def faults(self) -> list[Finding]:
        """Those that were also raised, as a `KernelError`."""
        return [finding for finding in self.findings if _identity(finding) in self._faults]

    def save_json(self, path: str | os.PathLike[str]) -> None:
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"version": 1, "findings": [asdict(finding) for finding in self.findings]}, file, indent=2)
            file.write("\n")

    def _summary(self) -> str:
        errors = len(self.errors)
        counts = _count(errors, "error"), _count(len(self._folded) - errors, "warning")
        return f"{', '.join(counts)} in {_count(self.launches, 'launch', 'es')}"

    def __str__(self) -> str:
        return "\n\n".join([*map(describe, self.findings), self._summary()])


def describe(finding: Finding) -> str:
    heading, _, rest = str(finding).replace(f"  {os.getcwd()}{os.sep}", "  ").partition("\n")
    return f"{finding.severity}: {heading}{f' ({finding.count} times)' if finding.count > 1 else ''}\n{rest}"
