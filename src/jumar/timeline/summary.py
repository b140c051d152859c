"""The summary for a terminal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jumar import sources
from jumar.timeline.results import DISCLAIMER, Advice, Launch, Line, Step, place_of

_BAR = 24
_TOP_LINES = 4
_TOP_STEPS = 6
_MOST_LAUNCHES = 12
SOURCE_WIDTH = 70
_NOTABLE = 0.05
_VISIBLE = 0.005
"""Of the launch's time."""


def duration(microseconds: float) -> str:
    """To three digits, in the unit that keeps them below 1000."""
    if microseconds >= 999.5e3:
        return f"{microseconds / 1e6:.3g} s"
    return f"{microseconds / 1e3:.3g} ms" if microseconds >= 999.5 else f"{microseconds:.3g} µs"


def size(nbytes: float) -> str:
    unit, name = next((pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if nbytes >= pair[0]), (1, "B"))
    return f"{nbytes / unit:.4g} {name}"


def printable(text: str) -> str:
    """A terminal must not obey a user's source."""
    return "".join(character if character.isprintable() else " " for character in text)


@dataclass(frozen=True)
class Alike:
    """Launches with the same estimate, which the first one stands for."""

    launch: Launch
    count: int
    where: str
    """The chip, the blocks, the ranks and the count, in words."""


def _alike(launches: list[Launch], has_ranks: bool) -> Alike:
    first, count, ranks = launches[0], len(launches), len({launch.rank for launch in launches})
    words = [first.chip, f"{first.blocks} block{'s' * (first.blocks != 1)}"]
    if has_ranks:
        words.append(f"rank {first.rank}" if ranks == 1 else f"on {ranks} ranks")
    if count > ranks:
        words.append(f"launched {count} times" + " in all" * (ranks > 1))
    return Alike(first, count, ", ".join(words))


def distinct(launches: Sequence[Launch], most: int) -> tuple[list[Alike], int]:
    """Of too many kinds of launch, those that take the most time, still in their order; and the launches left out."""
    kinds: dict[object, list[Launch]] = defaultdict(list)
    for launch in launches:
        kinds[launch.kernel, launch.chip, launch.blocks, launch.time_us].append(launch)
    kept = set(sorted(kinds, key=lambda key: -sum(launch.time_us for launch in kinds[key]))[:most])
    has_ranks = any(launch.rank for launch in launches)
    shown = [_alike(same, has_ranks) for key, same in kinds.items() if key in kept]
    return shown, len(launches) - sum(alike.count for alike in shown)


def worded(advice: Advice, launch: Launch) -> str:
    text = f"{place_of(advice)}: {advice.message}" if advice.file else advice.message
    if advice.gain_us is None:
        return text
    if advice.gain_us < _VISIBLE * launch.time_us:
        return f"{text} (predicted gain: none while something else is the limit)"
    return f"{text} (predicted gain: {duration(advice.gain_us)}, {advice.gain_us / launch.time_us:.0%})"


def headline(launch: Launch) -> str:
    """The pipes that make up the critical path. If it crosses between the kinds of core, they are named too."""
    is_mixed = len({step.core for step in launch.critical_path}) > 1
    times: Counter[str] = Counter()
    for step in launch.critical_path:
        times[f"{step.core} {step.pipe}" if is_mixed else step.pipe] += step.time_us  # type: ignore[assignment]
    shares = [(name, time / times.total()) for name, time in times.most_common(_TOP_LINES)]
    return "critical path " + ", ".join(f"{share:.0%} {name}" for name, share in shares if share >= _NOTABLE)


def called_from(where: Line | Step) -> str:
    return "called from " + " ← ".join(map(place_of, where.callers)) if where.callers else ""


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


def _top(
    title: str, lines: Sequence[Line | Step], figure: str, time_us: float, most: int = _TOP_LINES
) -> Iterator[str]:
    ranked = sorted(lines, key=lambda line: -getattr(line, figure))[:most]
    shown = [line for line in ranked if getattr(line, figure) >= _VISIBLE * time_us]
    if shown:
        yield f"  {title}"
    for line in shown:
        source = sources.line(line.file, line.line).strip()[:SOURCE_WIDTH]
        yield f"    {line.pipe:<8}{duration(getattr(line, figure)):>10}  {place_of(line)}  {source}"
        if line.callers:
            yield f"{'':26}{called_from(line)}"


def _section(launch: Launch, where: str) -> Iterator[str]:
    yield f"{launch.kernel} ({where}): estimated {duration(launch.time_us)}, {headline(launch)}"
    yield from _top("critical path", launch.critical_path, "time_us", launch.time_us, _TOP_STEPS)
    yield f"  busy pipes, of which {launch.bound} is the busiest"
    for name, busy_us in loads(launch):
        load = busy_us / launch.time_us
        filled = round(min(load, 1) * _BAR)
        yield f"    {name:<8}{duration(busy_us):>10}  {'█' * filled}{'·' * (_BAR - filled)} {load:4.0%}"
    yield from (f"  {fact}" for fact in facts(launch))
    yield from _top("costliest lines", launch.lines, "busy_us", launch.time_us)
    yield from _top("most stalled lines", launch.lines, "stall_us", launch.time_us)
    yield from (f"  advice: {worded(advice, launch)}" for advice in launch.advice)
    yield ""


def summary_of(launches: Sequence[Launch]) -> str:
    if not launches:
        return "No kernel was launched, so there is nothing to estimate."
    shown, hidden = distinct(launches, _MOST_LAUNCHES)
    lines = [line for alike in shown for line in _section(alike.launch, alike.where)]
    if hidden:
        lines.append(f"{hidden} shorter launches are not shown; the JSON has them all.")
    lines += [*dict.fromkeys(note for launch in launches for note in launch.notes), DISCLAIMER]
    return "\n".join(printable(line).rstrip() for line in lines)
