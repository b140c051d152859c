"""`jumar.profile()`: the observer that gives every launch a model, and keeps the estimates."""

from __future__ import annotations

import bisect
import html
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jumar import locks, output, sources
from jumar.sim.run import observers
from jumar.timeline import rates
from jumar.timeline.analysis import analyse
from jumar.timeline.comparison import Comparison, Figures
from jumar.timeline.engine.model import Model, Shape
from jumar.timeline.engine.pacing import Pacer
from jumar.timeline.page import page_of
from jumar.timeline.results import DISCLAIMER, VERSION, Launch
from jumar.timeline.summary import summary_of
from jumar.timeline.trace import trace_of

if TYPE_CHECKING:
    from jumar.hccl.traffic import Iteration
    from jumar.sim.run.launch import Launch as Running

TRACE_BLOCKS = 2
TRACE_SPANS = 20_000
_FULL_TRACES = 5
"""All launches together keep as many spans as this many may."""


class Profile(output.Shown):
    """`launches` holds an estimate for each launch that has completed. Printing it gives the summary."""

    def __init__(self) -> None:
        self.launches: list[Launch] = []

    @property
    def time_us(self) -> float:
        """A rank's launches follow each other, and ranks run side by side."""
        ranks = {launch.rank for launch in self.launches}
        return max((sum(each.time_us for each in self.launches if each.rank == rank) for rank in ranks), default=0.0)

    def as_json(self) -> dict[str, Any]:
        return {"version": VERSION, "note": DISCLAIMER, "launches": [launch.as_json() for launch in self.launches]}

    def save_json(self, path: str | os.PathLike[str]) -> None:
        output.save(path, json.dumps(self.as_json(), indent=1) + "\n")

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Chrome trace JSON, which Perfetto opens."""
        output.save(path, json.dumps(trace_of(self.launches), separators=(",", ":")))

    def save_html(self, path: str | os.PathLike[str], against: Earlier | None = None) -> None:
        """One page that needs no other file. With `against`, it also shows what changed since that profile."""
        output.save(path, page_of(self.launches, None if against is None else self.against(against)))

    def against(self, earlier: Earlier) -> Comparison:
        """What changed since another profile, or since the one in a JSON file."""
        if isinstance(earlier, Profile):
            earlier = Figures.of(earlier.as_json(), "the earlier profile")
        old = earlier if isinstance(earlier, Figures) else Figures.load(earlier)
        return Comparison(old, Figures.of(self.as_json(), ""))

    def _repr_html_(self) -> str:
        """A notebook shows the page, in a frame that keeps the two apart."""
        page = html.escape(page_of(self.launches))
        return f'<iframe sandbox="allow-scripts" style="width:100%;height:720px;border:0" srcdoc="{page}"></iframe>'

    def __getstate__(self) -> dict[str, Any]:
        sites = [site for launch in self.launches for site in launch.detail.sites]
        files = {site.file for site in sites} | {caller.file for site in sites for caller in site.callers}
        return vars(self) | {"quoted": sources.export(files)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        sources.adopt(state.pop("quoted"))
        vars(self).update(state)

    def __str__(self) -> str:
        return summary_of(self.launches)


Earlier = Profile | Figures | str | os.PathLike[str]


class Timeline(observers.Observer):
    is_timing = is_brief = True

    def __init__(
        self,
        trace_blocks: int = TRACE_BLOCKS,
        trace_spans: int = TRACE_SPANS,
        forward: Callable[[Launch], None] | None = None,
    ) -> None:
        """A child process gives `forward`, which then takes the estimates to its parent's `merge`."""
        self._keep = forward or self._insert
        self.profile, self.trace_blocks, self.trace_spans = Profile(), trace_blocks, trace_spans
        self._span_budget = _FULL_TRACES * trace_spans
        self._lock = locks.fork_safe(threading.Lock())

    def begin(self, launch: Running) -> observers.Watch:
        return _Watch(self, launch)

    def add(self, model: Model, running: Running) -> None:
        with self._lock:
            launch = analyse(model, running, self._span_budget)
            self._span_budget -= len(launch.detail.spans)
            self._keep(launch)

    def merge(self, launch: Launch) -> None:
        with self._lock:
            if len(launch.detail.spans) > self._span_budget:
                detail = replace(launch.detail, spans=launch.detail.spans[:0].copy(), maps=[])
                left_out = "The trace leaves this launch out, because other processes' launches filled it."
                launch = replace(launch, detail=detail, left_out=left_out)
            self._span_budget -= len(launch.detail.spans)
            self._insert(launch)

    def _insert(self, launch: Launch) -> None:
        """Ranks end in any order, so the list goes by rank."""
        bisect.insort(self.profile.launches, launch, key=lambda each: each.rank)


class _Watch(observers.Watch):
    def __init__(self, timeline: Timeline, launch: Running) -> None:
        self.timeline, self.launch = timeline, launch
        shape = Shape(launch.chip, launch.kernel.kernel_type, launch.blocks, len(launch.sites), launch.kernel.auto_sync)
        self.model = Model(shape, rates.rates_of(launch.chip), timeline.trace_blocks, timeline.trace_spans)
        self.pacer = Pacer(self.model, launch)

    def pace(self, stalled: bool) -> bool:
        return self.pacer.pace(stalled)

    def consume(self, events: np.ndarray) -> None:
        self.model.feed(events)

    def collective(self, iteration: Iteration) -> None:
        bytes_per_us = rates.LINK_BYTES_PER_S * max(len(iteration.ranks) - 1, 1) / 1e6
        microseconds = rates.COLLECTIVE_START_US + iteration.link_bytes / bytes_per_us
        self.model.hold_link(iteration.ticket.channel, iteration.ticket.number, microseconds)

    def end(self, completed: bool) -> None:
        if completed:
            self.timeline.add(self.model, self.launch)
        del self.model, self.launch, self.pacer


@contextmanager
def profile(*, trace_blocks: int = TRACE_BLOCKS, trace_spans: int = TRACE_SPANS) -> Iterator[Profile]:
    """Estimate the time on the chip of every launch in the process, while the `with` block lasts.

    The figures cover whole launches. The trace shows `trace_blocks` of the blocks that run side by side, up to
    `trace_spans` spans for one launch, and five times that for all.
    """
    for name, value, most in (("trace_blocks", trace_blocks, 1 << 16), ("trace_spans", trace_spans, 10_000_000)):
        if not isinstance(value, int) or not 1 <= value <= most:
            raise ValueError(f"{name} is {value!r}; give a whole number from 1 to {most}")
    timeline = Timeline(trace_blocks, trace_spans)
    with observers.observing(timeline):
        yield timeline.profile
