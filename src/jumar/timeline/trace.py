"""A launch's spans with their names, and the Chrome trace that Perfetto opens."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from jumar.sim.layout import CORES_PER_BLOCK
from jumar.timeline.analysis import LANE_NAMES
from jumar.timeline.engine.model import PS_PER_US
from jumar.timeline.engine.pipes import NO_SOURCE
from jumar.timeline.engine.state import LANES
from jumar.timeline.results import Launch
from jumar.timeline.session import DISCLAIMER

_LAUNCHES = 0
"""The track of a rank that shows whole launches."""


@dataclass(frozen=True)
class Span:
    """Work on a lane, or with a `source` lane, a wait for what that lane set at `set_us`."""

    lane: int
    start_us: float
    end_us: float
    site: int
    block: int
    nbytes: int
    source: int | None
    set_us: float
    set_site: int


def spans_of(launch: Launch) -> Iterator[Span]:
    spans, origin = launch.detail.spans, launch.overhead_us
    starts, ends, sets = ((spans[name] / PS_PER_US + origin).tolist() for name in ("start", "end", "source_time"))
    others = spans[["lane", "site", "core", "nbytes", "source", "source_site"]].tolist()
    for start, end, set_us, (lane, site, core, nbytes, source, set_site) in zip(
        starts, ends, sets, others, strict=True
    ):
        block = core // CORES_PER_BLOCK
        yield Span(lane, start, end, site, block, nbytes, None if source == NO_SOURCE else source, set_us, set_site)


def lane_name(launch: Launch, lane: int) -> str:
    """A physical core is named after the first block that runs on it."""
    slot, index = divmod(lane // LANES, CORES_PER_BLOCK)
    core = f"aiv{slot * launch.detail.kernel_type.vector_cores + index - 1}" if index else f"aic{slot}"
    return f"{core} {LANE_NAMES[lane % LANES]}"


class _Trace:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self.clocks: dict[int, float] = defaultdict(float)
        self._tracks: dict[tuple[int, str], int] = {}
        self._flows = count(1)

    def track(self, rank: int, name: str, order: int) -> dict[str, int]:
        is_new = (rank, name) not in self._tracks
        ids = {"pid": rank + 1, "tid": self._tracks.setdefault((rank, name), len(self._tracks) + 1)}
        if is_new:
            self.events.append({"ph": "M", "name": "thread_name", "args": {"name": name}, **ids})
            self.events.append({"ph": "M", "name": "thread_sort_index", "args": {"sort_index": order}, **ids})
            if order == _LAUNCHES:
                self.events.append(
                    {"ph": "M", "name": "process_name", "args": {"name": f"rank {rank}, estimated"}, **ids}
                )
        return ids

    def slice(self, track: dict[str, int], name: str, kind: str, start: float, end: float, args: Any) -> float:
        """Perfetto keeps whole nanoseconds, and takes slices that overlap by one for broken."""
        start, end = round(start, 3), round(end, 3)
        event = {"ph": "X", "name": name, "cat": kind, "ts": start, "dur": round(end - start, 3), "args": args}
        self.events.append(event | track)
        return start

    def add(self, launch: Launch) -> None:
        rank, origin = launch.rank, self.clocks[launch.rank]
        self.clocks[rank] += launch.time_us
        about = {"chip": launch.chip, "blocks": launch.blocks, "notes": [DISCLAIMER, *launch.notes]}
        about |= {"left_out": launch.left_out} if launch.left_out else {}
        self.slice(self.track(rank, "launches", _LAUNCHES), launch.kernel, "launch", origin, self.clocks[rank], about)
        places = [f"{os.path.basename(file)}:{line}" for file, line, _ in launch.detail.sites]
        for span in spans_of(launch):
            name, args = lane_name(launch, span.lane), {"line": places[span.site], "block": span.block}
            call, times = launch.detail.sites[span.site][2], (origin + span.start_us, origin + span.end_us)
            if span.source is None:
                args |= {"bytes": span.nbytes} if span.nbytes else {}
                self.slice(self.track(rank, name, 2 * span.lane + 1), call or places[span.site], "work", *times, args)
                continue
            # Sets and waits have a track of their own, since they fall in the middle of a pipe's work.
            source = lane_name(launch, span.source)
            waiter = self.track(rank, f"{name} sync", 2 * span.lane + 2)
            setter = self.track(rank, f"{source} sync", 2 * span.source + 2)
            set_us, flow = origin + span.set_us, {"name": "sync", "cat": "sync", "id": next(self._flows)}
            set_us = self.slice(setter, "set", "set", set_us, set_us, {"line": places[span.set_site]})
            self.events.append({"ph": "s", "ts": set_us, **flow, **setter})
            if span.end_us > span.start_us:
                self.slice(waiter, f"wait for {source}", "stall", *times, args)
            end = self.slice(waiter, "resume", "wait", times[1], times[1], args)
            self.events.append({"ph": "f", "bp": "e", "ts": end, **flow, **waiter})


def trace_of(launches: Sequence[Launch]) -> dict[str, Any]:
    trace = _Trace()
    for launch in launches:
        trace.add(launch)
    about = {"note": DISCLAIMER, "left_out": list(dict.fromkeys(each.left_out for each in launches if each.left_out))}
    return {"traceEvents": trace.events, "displayTimeUnit": "ns", "otherData": about}
