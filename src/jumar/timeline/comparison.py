"""What changed between two profiles. Both are read from their JSON, so the older may come from any release."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jumar import sources
from jumar.output import Shown
from jumar.timeline.results import VERSION
from jumar.timeline.summary import SOURCE_WIDTH, duration, printable

_MOST_LINES = 6
_VISIBLE = 0.005
"""Of the longer of the two times."""


@dataclass(frozen=True)
class _Cost:
    pipe: str
    place: str
    source: str
    time_us: float


@dataclass
class _Kernel:
    """The sums over a kernel's launches, for one rank."""

    time_us: float = 0
    chips: set[str] = field(default_factory=set)
    pipes: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    lines: list[_Cost] = field(default_factory=list)
    path: list[_Cost] = field(default_factory=list)
    advice: dict[str, str] = field(default_factory=dict)
    """By its words, without their figures."""

    def add(self, launch: dict[str, Any], share: float) -> None:
        def costs(entries: list[dict[str, Any]], figure: str) -> Iterator[_Cost]:
            for each in entries:
                source = launch.get("sources", {}).get(each["file"], {}).get(str(each["line"]), "")
                place = sources.place(os.fspath(each["file"]), each["line"], is_short=True)
                yield _Cost(str(each["pipe"]), place, str(source), each[figure] * share)

        self.time_us += launch["time_us"] * share
        self.chips.add(str(launch["chip"]))
        for name, pipe in launch["pipes"].items():
            self.pipes[name] += pipe["busy_us"] * share
        self.lines += costs(launch["lines"], "busy_us")
        self.path += costs(launch.get("critical_path", []), "time_us")
        for message in (advice["message"] for advice in launch["advice"]):
            self.advice["".join(filter(str.isalpha, message))] = message


@dataclass(frozen=True)
class Figures:
    """What a comparison needs of one profile."""

    name: str
    time_us: float
    kernels: dict[str, _Kernel]

    @classmethod
    def of(cls, document: dict[str, Any], name: str) -> Figures:
        ranks: dict[int, float] = defaultdict(float)
        for launch in document["launches"]:
            ranks[launch["rank"]] += launch["time_us"]
        kernels: dict[str, _Kernel] = defaultdict(_Kernel)
        for launch in document["launches"]:
            kernels[str(launch["kernel"])].add(launch, 1 / len(ranks))
        return cls(name, max(ranks.values(), default=0.0), dict(kernels))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Figures:
        """Raises `ValueError` for a file that `--json` did not write."""
        try:
            document = json.loads(Path(path).read_bytes())
            if document["version"] <= VERSION:
                return cls.of(document, Path(path).name)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError(f"{os.fspath(path)} is not a profile; `jumar profile --json` writes one") from None
        raise ValueError(f"{os.fspath(path)} is a profile of version {document['version']}, from a later release")


@dataclass(frozen=True)
class Change:
    what: str
    before_us: float
    after_us: float
    place: str = ""
    source: str = ""

    @property
    def verdict(self) -> str:
        if not (self.before_us and self.after_us):
            return "new" if self.after_us else "gone" if self.before_us else "same"
        ratio = self.after_us / self.before_us
        return "same" if abs(ratio - 1) < _VISIBLE else f"{ratio - 1:+.0%}" if ratio < 10 else f"{ratio:.0f}x"

    @property
    def words(self) -> str:
        return f"{self.what}: {duration(self.before_us)} → {duration(self.after_us)} ({self.verdict})"


@dataclass(frozen=True)
class KernelChange:
    whole: Change
    tables: dict[str, list[Change]]
    notes: list[str]


def _changed_costs(old: list[_Cost], new: list[_Cost]) -> list[Change]:
    """An edit moves the lines below it, so a line is known by its text where both profiles have that."""
    has_text = all(any(cost.source for cost in costs) for costs in (old, new) if costs)
    times: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    shown: dict[tuple[str, str], _Cost] = {}
    for side, costs in enumerate((old, new)):
        for cost in reversed(costs):
            key = cost.pipe, (cost.source if has_text else "") or cost.place
            times[key][side] += cost.time_us
            shown[key] = cost
    return [Change(cost.pipe, times[key][0], times[key][1], cost.place, cost.source) for key, cost in shown.items()]


def _kernel_change(name: str, old: _Kernel, new: _Kernel) -> KernelChange:
    whole = Change(name, old.time_us, new.time_us)
    if not (old.time_us and new.time_us):
        return KernelChange(whole, {}, [])
    tables = {"busy pipes": [Change(pipe, old.pipes[pipe], new.pipes[pipe]) for pipe in new.pipes | old.pipes]}
    if old.path and new.path:
        tables = {"critical path": _changed_costs(old.path, new.path)} | tables
    else:
        tables["busy lines"] = _changed_costs(old.lines, new.lines)
    least = _VISIBLE * max(old.time_us, new.time_us)
    for title, changes in tables.items():
        ranked = sorted(changes, key=lambda change: -abs(change.after_us - change.before_us))[:_MOST_LINES]
        tables[title] = [change for change in ranked if abs(change.after_us - change.before_us) >= least]
    notes = [f"no longer advised: {text}" for key, text in old.advice.items() if key not in new.advice]
    notes += [f"newly advised: {text}" for key, text in new.advice.items() if key not in old.advice]
    if old.chips != new.chips:
        notes.append(f"the chip was {', '.join(sorted(old.chips))}, and is now {', '.join(sorted(new.chips))}")
    return KernelChange(whole, {title: changes for title, changes in tables.items() if changes}, notes)


class Comparison(Shown):
    """Kernels are matched by name. If just one is new and one is gone, the one is taken to replace the other."""

    def __init__(self, old: Figures, new: Figures) -> None:
        self.whole = Change(f"against {old.name}", old.time_us, new.time_us)
        before, after = dict(old.kernels), dict(new.kernels)
        gone, added = before.keys() - after.keys(), after.keys() - before.keys()
        if len(gone) == len(added) == 1:
            name = f"{min(gone)} → {min(added)}"
            before[name], after[name] = before.pop(min(gone)), after.pop(min(added))
        self.kernels = [
            _kernel_change(name, before.get(name, _Kernel()), after.get(name, _Kernel())) for name in after | before
        ]

    def _lines(self) -> Iterator[str]:
        yield self.whole.words
        for kernel in self.kernels:
            yield f"  {kernel.whole.words}"
            for title, changes in kernel.tables.items():
                yield f"    {title}"
                for each in changes:
                    times = f"{duration(each.before_us):>10} → {duration(each.after_us):>10} {each.verdict:>6}"
                    yield f"      {each.what:<6}{times}  {each.place}  {each.source[:SOURCE_WIDTH]}"
            yield from (f"    {note}" for note in kernel.notes)

    def __str__(self) -> str:
        return "\n".join(printable(line).rstrip() for line in self._lines())
