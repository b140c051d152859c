"""The summary for a terminal."""

from __future__ import annotations

import linecache
import os
from collections import Counter
from collections.abc import Iterator, Sequence

from jumar.timeline.results import Launch, Line
from jumar.timeline.session import DISCLAIMER

_BAR = 24
_TOP_LINES = 4
_MOST_LAUNCHES = 12
_SOURCE_WIDTH = 70
_NOTABLE = 0.05
_VISIBLE = 0.005
"""Of the launch's time."""


def duration(microseconds: float) -> str:
    if microseconds >= 1e6:
        return f"{microseconds / 1e6:.3g} s"
    return f"{microseconds / 1e3:.3g} ms" if microseconds >= 999.5 else f"{microseconds:.3g} µs"


def size(nbytes: float) -> str:
    unit, name = next((pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if nbytes >= pair[0]), (1, "B"))
    return f"{nbytes / unit:.4g} {name}"


def printable(text: str) -> str:
    """A terminal must not obey a user's source."""
    return "".join(character if character.isprintable() else " " for character in text)


def headline(launch: Launch) -> str:
    return f"{launch.chip}, {launch.blocks} block{'s' * (launch.blocks != 1)}"


def loads(launch: Launch) -> Iterator[tuple[str, float]]:
    """A pipe that both kinds of core used comes once for each."""
    for name, pipe in launch.pipes.items():
        for kind, busy_us in pipe.by_core_us.items():
            yield (f"{name} {kind}" if len(pipe.by_core_us) > 1 else name), busy_us


def facts(launch: Launch) -> Iterator[str]:
    roof, traffic = launch.roofline, launch.traffic
    if launch.overhead_us >= _NOTABLE * launch.time_us:
        yield f"{duration(launch.overhead_us)} of it is launch overhead"
    if roof.time_us:
        yield f"{roof.share:.0%} of the roofline, which {roof.limit} sets at {duration(roof.time_us)}"
    if traffic.read_bytes or traffic.written_bytes:
        yield (
            f"reads {size(traffic.read_bytes)} ({traffic.l2_hit_rate:.0%} from L2) and writes "
            f"{size(traffic.written_bytes)}: {traffic.bandwidth_share:.0%} of the GM bandwidth"
        )


def _top(title: str, lines: Sequence[Line], figure: str, time_us: float) -> Iterator[str]:
    ranked = sorted(lines, key=lambda line: -getattr(line, figure))[:_TOP_LINES]
    shown = [line for line in ranked if getattr(line, figure) >= _VISIBLE * time_us]
    if shown:
        yield f"  {title}"
    for line in shown:
        source = linecache.getline(line.file, line.line).strip()[:_SOURCE_WIDTH]
        place = f"{os.path.basename(line.file)}:{line.line}"
        yield f"    {line.pipe:<8}{duration(getattr(line, figure)):>10}  {place}  {source}"


def _section(launch: Launch, count: int, has_ranks: bool) -> Iterator[str]:
    where = headline(launch) + f", rank {launch.rank}" * has_ranks + f", launched {count} times" * (count > 1)
    yield f"{launch.kernel} ({where}): estimated {duration(launch.time_us)}, bound by {launch.bound}"
    for name, busy_us in loads(launch):
        load = busy_us / launch.time_us
        filled = round(min(load, 1) * _BAR)
        yield f"    {name:<8}{duration(busy_us):>10}  {'█' * filled}{'·' * (_BAR - filled)} {load:4.0%}"
    yield from (f"  {fact}" for fact in facts(launch))
    yield from _top("costliest lines", launch.lines, "busy_us", launch.time_us)
    yield from _top("most stalled lines", launch.lines, "stall_us", launch.time_us)
    for advice in launch.advice:
        yield (
            "  advice: " + (f"{os.path.basename(advice.file)}:{advice.line}: " if advice.file else "") + advice.message
        )
    yield ""


def distinct(launches: Sequence[Launch], most: int) -> list[tuple[Launch, int]]:
    """Equal launches once, with their count. Of too many, those that take the most time, still in their order."""
    keys = [(launch.kernel, launch.chip, launch.blocks, launch.time_us) for launch in launches]
    counts, first = Counter(keys), dict(zip(reversed(keys), reversed(launches), strict=True))
    kept = set(sorted(counts, key=lambda key: -key[-1] * counts[key])[:most])
    return [(first[key], count) for key, count in counts.items() if key in kept]


def summary_of(launches: Sequence[Launch]) -> str:
    if not launches:
        return "No kernel was launched, so there is nothing to estimate."
    shown, has_ranks = distinct(launches, _MOST_LAUNCHES), any(launch.rank for launch in launches)
    lines = [line for launch, count in shown for line in _section(launch, count, has_ranks)]
    if hidden := len(launches) - sum(count for _, count in shown):
        lines.append(f"{hidden} shorter launches are not shown; the JSON has them all.")
    lines += [*dict.fromkeys(note for launch in launches for note in launch.notes), DISCLAIMER]
    return "\n".join(printable(line).rstrip() for line in lines)
