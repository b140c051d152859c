"""A launch's spans with their names, and the Chrome trace that Perfetto opens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from jumar.sim.layout import CORES_PER_BLOCK, core_name
from jumar.timeline.attribution import LANE_NAMES
from jumar.timeline.engine.model import PS_PER_US
from jumar.timeline.engine.pipes import NO_SOURCE
from jumar.timeline.engine.state import LANES
from jumar.timeline.results import DISCLAIMER, Launch, place_of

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
    return f"{core_name(launch.detail.kernel_type, slot, index)} {LANE_NAMES[lane % LANES]}"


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

    def slice(self, track: dict[str, int], name: str, kind: str, start: float, end: float, args: Any) -> None:
        """Perfetto keeps whole nanoseconds, and takes slices that overlap by one for broken."""
        start, end = round(start, 3), round(end, 3)
        event = {"ph": "X", "name": name, "cat": kind, "ts": start, "dur": round(end - start, 3), "args": args}
        self.events.append(event | track)

    def flow_event(self, track: dict[str, int], number: int, time: float, **phase: str) -> None:
        """It binds to the slice that was added just before it."""
        self.events.append({**phase, "name": "sync", "cat": "sync", "id": number, "ts": round(time, 3), **track})

    def add(self, launch: Launch) -> None:
        rank, origin = launch.rank, self.clocks[launch.rank]
        self.clocks[rank] += launch.time_us
        about = {"chip": launch.chip, "blocks": launch.blocks, "notes": [DISCLAIMER, *launch.notes]}
        about |= {"left_out": launch.left_out} if launch.left_out else {}
        self.slice(self.track(rank, "launches", _LAUNCHES), launch.kernel, "launch", origin, self.clocks[rank], about)
        for span in spans_of(launch):
            self._add_span(launch, span, origin)

    def _add_span(self, launch: Launch, span: Span, origin: float) -> None:
        sites, start, end = launch.detail.sites, origin + span.start_us, origin + span.end_us
        site = sites[span.site]
        args: dict[str, Any] = {"line": place_of(site), "block": span.block}
        if span.source is None:
            args |= {"bytes": span.nbytes} if span.nbytes else {}
            self.slice(self._work_track(launch, span.lane), site.call or place_of(site), "work", start, end, args)
            return
        waiter, setter = self._sync_track(launch, span.lane), self._sync_track(launch, span.source)
        set_at, flow = origin + span.set_us, next(self._flows)
        self.slice(setter, "set", "set", set_at, set_at, {"line": place_of(sites[span.set_site])})
        self.flow_event(setter, flow, set_at, ph="s")
        if end > start:
            self.slice(waiter, f"wait for {lane_name(launch, span.source)}", "stall", start, end, args)
        self.slice(waiter, "resume", "wait", end, end, args)
        self.flow_event(waiter, flow, end, ph="f", bp="e")

    def _work_track(self, launch: Launch, lane: int) -> dict[str, int]:
        return self.track(launch.rank, lane_name(launch, lane), 2 * lane + 1)

    def _sync_track(self, launch: Launch, lane: int) -> dict[str, int]:
        """Sets and waits have a track of their own, since they fall in the middle of a pipe's work."""
        return self.track(launch.rank, f"{lane_name(launch, lane)} sync", 2 * lane + 2)


def trace_of(launches: Sequence[Launch]) -> dict[str, Any]:
    trace = _Trace()
    for launch in launches:
        trace.add(launch)
    about = {"note": DISCLAIMER, "left_out": list(dict.fromkeys(each.left_out for each in launches if each.left_out))}
    return {"traceEvents": trace.events, "displayTimeUnit": "ns", "otherData": about}
