"""The baseline file. It is a stored format: every release opens the versions before its own."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jumar import output

VERSION = 1
SHIPPED = Path(__file__).with_name("baseline.json")

Figures = dict[str, Any]
"""A workload's numbers by name. `instructions` holds one for each pipe."""

_SLACK = 0.02
"""How far a figure other than bytes may grow."""


class BaselineError(ValueError):
    pass


@dataclass
class Baseline:
    chip: str
    vector_cores: int
    workloads: dict[str, Figures] = field(default_factory=dict)
    """By `operator/workload`."""

    def save(self, path: Path) -> None:
        document = {"version": VERSION, **vars(self), "workloads": dict(sorted(self.workloads.items()))}
        try:
            output.save(path, json.dumps(document, indent=2) + "\n")
        except OSError as error:
            raise BaselineError(f"cannot write {path}: {error.strerror}") from None


def load(path: Path) -> Baseline:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise BaselineError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BaselineError(f"{path} is not JSON: {error}") from None
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise BaselineError(f'{path} is not a baseline: it needs a "version" of 1 or more')
    if version > VERSION:
        raise BaselineError(f"{path} has version {version}, but this release reads up to {VERSION}; upgrade jumar")
    for key, kind in (("chip", str), ("vector_cores", int), ("workloads", dict)):
        if not isinstance(document.get(key), kind):
            raise BaselineError(f'{path} is not a baseline: it needs "{key}", a {kind.__name__}')
    for name, figures in document["workloads"].items():
        if not isinstance(figures, dict) or not figures or not all(map(_is_figure, _flat(figures).values())):
            raise BaselineError(f"{path} is not a baseline: the figures of {name!r} must be numbers of at least 0")
    return Baseline(document["chip"], document["vector_cores"], document["workloads"])


def _is_figure(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 2.0**64


def _flat(figures: Figures) -> dict[str, Any]:
    nested = {name: value for name, value in figures.items() if isinstance(value, dict)}
    inner = {f"{name}.{part}": value for name, parts in nested.items() for part, value in parts.items()}
    return {name: value for name, value in figures.items() if name not in nested} | inner


@dataclass(frozen=True)
class Change:
    figure: str
    before: float
    after: float

    @property
    def is_regression(self) -> bool:
        return self.after > self.before

    def __str__(self) -> str:
        share = f" ({self.after / self.before - 1:+.1%})" if self.before else ""
        return f"{self.figure} {self.before:,} -> {self.after:,}{share}"


def changes(before: Figures, after: Figures) -> list[Change]:
    """Only figures that both have are compared, but a pipe that one side lacks has run nothing."""
    old, new = _flat(before), _flat(after)
    shared = [name for name in old | new if name.partition(".")[0] in before.keys() & after.keys()]
    found = [Change(name, old.get(name, 0), new.get(name, 0)) for name in shared]
    return [
        change
        for change in found
        if not math.isclose(change.before, change.after, rel_tol=0 if change.figure.endswith("bytes") else _SLACK)
    ]
