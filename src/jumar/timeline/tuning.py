"""`jumar.tune`: rank a grid of parameters by estimated time."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import product
from traceback import walk_tb
from typing import Any

from jumar import sanitizer, sources
from jumar.errors import Finding, KernelError
from jumar.output import Shown
from jumar.sim.run.faults import is_past_local_end
from jumar.timeline.results import DISCLAIMER, Launch
from jumar.timeline.session import profile
from jumar.timeline.summary import duration, printable

_TILELANG_HAS_NO_ROOM = re.compile(r".*(capacity \d+ is insufficient|exceeds? .* capacity of \d+).*")
"""TileLang's errors have no class or code for this."""
_OF_SYNCHRONISATION = ("deadlock", "flag", "queue")


@dataclass(frozen=True)
class Trial:
    parameters: dict[str, Any]
    time_us: float
    """The estimate, over all the launches of one call."""
    launches: list[Launch] = field(repr=False)


@dataclass(frozen=True)
class Skipped:
    parameters: dict[str, Any]
    reason: str
    findings: list[Finding] = field(default_factory=list, repr=False)
    """The errors that the check found, if they are the reason."""


def _words(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in parameters.items())


@dataclass(frozen=True, repr=False)
class Ranking(Shown, Sequence[Trial]):
    """The trials, fastest first. Printing it gives a table."""

    trials: list[Trial]
    skipped: list[Skipped]

    def __getitem__(self, index: Any) -> Any:
        return self.trials[index]

    def __len__(self) -> int:
        return len(self.trials)

    @property
    def best(self) -> Trial:
        if not self.trials:
            first = self.skipped[0]
            goal = "fits the chip" + " and passes the check" * any(each.findings for each in self.skipped)
            raise ValueError(f"none of the combinations {goal}; with {_words(first.parameters)}: {first.reason}")
        return self.trials[0]

    def _lines(self) -> Iterator[str]:
        for trial in self.trials:
            bound = max(trial.launches, key=lambda launch: launch.time_us).bound
            figures = f"{duration(trial.time_us):>10} {trial.time_us / self.best.time_us:5.2f}x  {bound:<4}"
            yield f"{figures}  {_words(trial.parameters)}"
        yield from (f"{'skipped':>10}  {_words(each.parameters)}: {each.reason}" for each in self.skipped)
        yield from dict.fromkeys(note for trial in self.trials for launch in trial.launches for note in launch.notes)
        yield DISCLAIMER

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))


def _combinations(grid: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        listed = list(grid) if isinstance(grid, Iterable) else [grid]
        if not all(isinstance(each, Mapping) for each in listed):
            raise TypeError("the grid is a dict from each parameter to its values, or a list of dicts of parameters")
        return [dict(each) for each in listed]
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid gives {name} as {values!r}; give a list of values, such as [{values!r}]")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _misfit(error: Exception) -> str | None:
    """Why the chip cannot take this kernel, if that is the error."""
    if isinstance(error, KernelError):
        is_misfit = error.kind in ("capacity", "invalid-argument") or is_past_local_end(error.finding)
        return error.message if is_misfit else None
    packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_tb(error.__traceback__)}
    found = "tilelang" in packages and _TILELANG_HAS_NO_ROOM.search(str(error))
    return found.group() if found else None


def _failed(parameters: dict[str, Any], errors: list[Finding]) -> Skipped:
    first, more = errors[0], f" (and {len(errors) - 1} more)" * (len(errors) > 1)
    place = sources.place(first.file, first.line, is_short=True)
    return Skipped(parameters, f"{first.kind} at {place}: {first.message}{more}", errors)


def _try(function: Callable[..., Any], parameters: dict[str, Any], check: bool) -> Trial | Skipped:
    checking = sanitizer.check() if check else nullcontext()
    try:
        with checking as report, profile(trace_blocks=1, trace_spans=2000) as estimates:
            function(**parameters)
    except Exception as error:
        if reason := _misfit(error):
            return Skipped(parameters, reason)
        if check and isinstance(error, KernelError) and error.kind in _OF_SYNCHRONISATION:
            return _failed(parameters, [error.finding])
        error.add_note(f"jumar.tune was trying {_words(parameters)}")
        raise
    if report is not None and report.errors:
        return _failed(parameters, report.errors)
    if not estimates.launches:
        return Skipped(parameters, "it launched no kernel")
    return Trial(parameters, estimates.time_us, estimates.launches)


def tune(
    function: Callable[..., Any],
    grid: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
    *,
    progress: bool = True,
    check: bool = True,
) -> Ranking:
    """Call `function(**parameters)` for each combination, and rank them by the estimated time of its launches.

    `grid` maps each parameter to its values, or lists the combinations. One that the chip has no room for or refuses
    is skipped, and so is one for which the function launches nothing. With `check`, each runs under the sanitizer,
    and one that has an error is skipped too. Progress goes to standard error.
    """
    combinations, outcomes = _combinations(grid), []
    if not combinations:
        raise ValueError("the grid has no combination; give each parameter at least one value")
    for number, parameters in enumerate(combinations, 1):
        outcomes.append(outcome := _try(function, parameters, check))
        if progress:
            result = f"estimated {duration(outcome.time_us)}" if isinstance(outcome, Trial) else "skipped"
            print(printable(f"[{number}/{len(combinations)}] {_words(parameters)}: {result}"), file=sys.stderr)
    trials = sorted((each for each in outcomes if isinstance(each, Trial)), key=lambda trial: trial.time_us)
    return Ranking(trials, [each for each in outcomes if isinstance(each, Skipped)])
