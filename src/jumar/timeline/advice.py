"""Advice, each piece of which rests on something that the model counted."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jumar.chips import CoreKind, Pipe
from jumar.timeline.engine.memory import SECTOR_BYTES
from jumar.timeline.engine.model import PS_PER_US, Model
from jumar.timeline.engine.pipes import NO_SOURCE
from jumar.timeline.engine.state import LANES, LINE_BYTES
from jumar.timeline.results import Advice, Roofline, Site

_WORTH_SAYING = 0.05
"""Of the launch's time."""
_NEAR_ROOF = 0.8
_MOSTLY = 0.5
_LEAST_ROUNDS = 3
_SMALL_COPY_BYTES = 4096


def _overlap(spans: np.ndarray, first: int, second: int) -> float | None:
    """The share of the less busy lane's work during which the other works too."""
    one, other = (spans[(spans["lane"] == lane) & (spans["source"] == NO_SOURCE)] for lane in (first, second))
    if min(len(one), len(other)) < _LEAST_ROUNDS:
        return None
    lengths = other["end"] - other["start"]
    edges = np.stack([other["start"], other["end"]], 1).ravel()
    worked = np.stack([lengths.cumsum() - lengths, lengths.cumsum()], 1).ravel()
    shared = (np.interp(one["end"], edges, worked) - np.interp(one["start"], edges, worked)).sum()
    return float(shared / max(min(lengths.sum(), (one["end"] - one["start"]).sum()), 1))


class _Adviser:
    def __init__(self, model: Model, time_us: float, sites: list[Site]) -> None:
        self.model, self.sites, self.costs = model, sites, model.costs
        self.time = time_us * PS_PER_US
        self.cores = np.maximum(model.cores, 1)

    def at(self, site: int, message: str) -> Advice:
        return Advice(message, self.sites[site].file, self.sites[site].line)

    def single_buffers(self, spans: np.ndarray) -> Iterator[Advice]:
        for core, pipe in ((CoreKind.AIV, Pipe.V), (CoreKind.AIC, Pipe.M)):
            loads = self.model.busy[0, core, [Pipe.MTE2, pipe]] / (self.time - self.model.overhead_us * PS_PER_US)
            if loads.min() < _WORTH_SAYING / 2 or loads.sum() < _MOSTLY:
                continue
            overlap = _overlap(spans, core * LANES + Pipe.MTE2, core * LANES + pipe)
            if overlap is None or overlap > _WORTH_SAYING:
                continue
            sites = np.unique(spans["site"][spans["lane"] == core * LANES + Pipe.MTE2])
            landings = self.model.landings[sites]
            fixed = sites[(landings["count"] >= _LEAST_ROUNDS) & (landings["moves"] == 0)]
            text = f"MTE2 and {pipe.name} {'hardly' if overlap else 'never'} overlap"
            if len(fixed):
                site = fixed[self.costs["busy"][fixed, core, Pipe.MTE2].argmax()]
                yield self.at(site, f"{text}: this copy has one buffer. With two, the next tile loads meanwhile")
            else:
                yield Advice(f"{text}: each waits for the other, though the copies change buffers")

    def copies(self) -> Iterator[Advice]:
        costly = (self.costs["nbytes"] > 0) & (self.costs["busy"] / self.cores > 2 * _WORTH_SAYING * self.time)
        for site, kind, pipe in np.argwhere(costly):
            cost = self.costs[site, kind, pipe]
            size, request = cost["nbytes"] // cost["count"], cost["nbytes"] // cost["requests"]
            if cost["crowded_requests"] > cost["requests"] / 2:
                yield self.at(site, "cores fetch the same lines past L2 at once: start each elsewhere, or let L2 serve")
            elif cost["split_bytes"] > cost["nbytes"] / 2:
                yield self.at(
                    site, f"rows start off a {SECTOR_BYTES}-byte boundary and move in short requests: pad them"
                )
            elif size < _SMALL_COPY_BYTES and cost["count"] >= _LEAST_ROUNDS * self.cores[kind, pipe]:
                yield self.at(site, f"each copy moves only {size} bytes: 16 KB or more reaches the best bandwidth")
            elif request <= LINE_BYTES // 2 < size:
                yield self.at(site, f"requests carry only {request} bytes each: rows of {LINE_BYTES} bytes fill them")

    def banks(self) -> Iterator[Advice]:
        lost = self.costs["conflict"][:, CoreKind.AIV, Pipe.V] / self.cores[CoreKind.AIV, Pipe.V]
        for site in np.flatnonzero(lost > self.time * _WORTH_SAYING).tolist():
            text = f"UB bank conflicts cost {lost[site] / PS_PER_US:.3g} µs here: shift an operand or change its stride"
            yield self.at(site, text)

    def cores_in_use(self) -> Iterator[Advice]:
        shape = self.model.shape
        room, work = shape.chip.resident_blocks(shape.kernel_type), self.model.busy.max((1, 2))
        if self.time < 4 * self.model.overhead_us * PS_PER_US:
            return
        if shape.blocks <= room * _NEAR_ROOF:
            yield Advice(f"the chip runs {room} such blocks at once, and this launch has {shape.blocks}")
        elif work.mean() < _NEAR_ROOF * work.max():
            yield Advice(f"the work is uneven: the average core does {work.mean() / work.max():.0%} of the busiest's")
        if shape.blocks > room and shape.blocks / room * self.model.totals["block_start"] > self.time * _WORTH_SAYING:
            yield Advice(f"{shape.blocks} blocks take turns on {room} places, each starting cold: loop inside a block")


def advise(model: Model, spans: np.ndarray, time_us: float, roofline: Roofline, sites: list[Site]) -> list[Advice]:
    adviser = _Adviser(model, time_us, sites)
    found = list(adviser.single_buffers(spans))
    if roofline.share < _NEAR_ROOF:
        found += [*adviser.copies(), *adviser.banks(), *adviser.cores_in_use()]
    return list(dict.fromkeys(found))
