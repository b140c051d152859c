"""Advice, each piece of which rests on something that the model counted."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jumar import sources
from jumar.chips import CoreKind, Pipe
from jumar.isa.machine import Channels
from jumar.isa.records import Trait
from jumar.sim.events import Kind
from jumar.timeline import barriers
from jumar.timeline.engine.memory import SECTOR_BYTES
from jumar.timeline.engine.model import PS_PER_US, Model
from jumar.timeline.engine.pipes import NO_SOURCE
from jumar.timeline.engine.state import LANES, LINE_BYTES, SAMPLE_EVENTS
from jumar.timeline.results import Advice, Roofline, Site
from jumar.timeline.what_if import WhatIf

_WORTH_SAYING = 0.05
"""Of the launch's time."""
_WORTH_A_LINE = 0.01
"""Likewise, for advice that only deletes a line."""
_MOST_BARRIERS = 12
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
        self.what_if, self.events = WhatIf(model), model.sample
        self.is_wait = self.events["kind"] == Kind.ACQUIRE
        self.is_flag_wait = self.is_wait & (self.events["address"] >> 56 == Channels.FLAG)

    def at(self, site: int, message: str, gain_us: float | None = None) -> Advice:
        return Advice(message, self.sites[site].file, self.sites[site].line, gain_us)

    def is_worth(self, gain_us: float, share: float = _WORTH_SAYING) -> bool:
        return gain_us * PS_PER_US >= share * self.time

    def repeated(self, chosen: np.ndarray) -> np.ndarray:
        """Those of the chosen events whose site has several."""
        sites, counts = np.unique(self.events["site"][chosen], return_counts=True)
        return chosen & np.isin(self.events["site"], sites[counts >= _LEAST_ROUNDS])

    def most_stalled(self, chosen: np.ndarray) -> int:
        sites = np.unique(self.events["site"][chosen])
        return int(sites[self.costs["stall"][sites].sum((1, 2)).argmax()])

    def turns(self) -> Iterator[Advice]:
        """With a second buffer between them, the side that goes first need not wait for the other's last round."""
        if self.costs["critical"].sum((0, 2)).min() < _WORTH_SAYING * self.time:
            return
        events, is_cube = self.events, self.events["core"] == 0
        tickets = events[["address", "host"]].tolist()
        set_by_cube = {tickets[index]: is_cube[index] for index in np.flatnonzero(events["kind"] == Kind.SIGNAL)}
        crosses = np.zeros(len(events), bool)
        for index in np.flatnonzero(self.is_wait):
            crosses[index] = set_by_cube.get(tickets[index], is_cube[index]) != is_cube[index]
        sides = [crosses & is_cube, crosses & ~is_cube]
        if min(map(np.count_nonzero, sides)) < _LEAST_ROUNDS - 1:
            return
        gain, waits = max(((self.what_if.gain_without(side), side) for side in sides), key=lambda pair: pair[0])
        if self.is_worth(gain, 2 * _WORTH_SAYING):
            text = (
                "the cube and vector cores take turns, each idle while the other works: "
                "give them two buffers, so that one starts the next round while the other finishes this one"
            )
            yield self.at(self.most_stalled(waits), text, gain)

    def round_trips(self) -> Iterator[Advice]:
        events, stalls = self.events, self.costs["stall"][:, :, Pipe.S].max(1)
        is_auto_synced = (events["kind"] == Kind.ISSUE) & (events["flags"] & Trait.AUTO_SYNCED != 0)
        waits = (self.is_flag_wait | is_auto_synced) & (events["pipe"] == Pipe.S) & (stalls[events["site"]] > 0)
        waits = self.repeated(waits)
        # Where a flag is taken away, auto-sync would wait in its place.
        if waits.any() and self.is_worth(gain := self.what_if.gain_without(waits | is_auto_synced)):
            text = (
                "a scalar round trip in every iteration: the scalar unit waits for a result, and issues nothing "
                "meanwhile. Keep the value in a tensor and broadcast it, or read many results after one wait"
            )
            yield self.at(self.most_stalled(waits), text, gain)

    def idle_barriers(self) -> Iterator[Advice]:
        """Only the user's own. One that the sample saw just once may order what comes after the sample's end."""
        events, chosen = self.events, self.events["kind"] == Kind.BARRIER
        chosen = self.repeated(chosen) if len(events) == SAMPLE_EVENTS else chosen
        own = [
            site
            for site in np.unique(events["site"][chosen]).tolist()
            if "barrier" in self.sites[site].call and "barrier" in sources.line(*self.sites[site][:2]).lower()
        ]

        def gain_without(sites: list[int]) -> float:
            return self.what_if.gain_without(chosen & np.isin(events["site"], sites))

        if not own or not self.is_worth(gain_without(own), _WORTH_A_LINE):
            return
        costliest = sorted(own, key=lambda site: -self.costs["stall"][site].sum())[:_MOST_BARRIERS]
        idle = barriers.idle_among(costliest, events, self.model.shape)
        # A line can only go if none of its runs is needed, whoever calls it.
        needed = {self.sites[site][:2] for site in events["site"][events["kind"] == Kind.BARRIER] if site not in idle}
        lines: dict[tuple[str, int], list[int]] = {}
        for site in (site for site in idle if self.sites[site][:2] not in needed):
            lines.setdefault(self.sites[site][:2], []).append(site)
        removed, saved = [], 0.0
        for sites in lines.values():
            removed += sites
            if self.is_worth((gain := gain_without(removed)) - saved, _WORTH_A_LINE):
                text = "this barrier orders nothing in the first block: remove it, and let `jumar check` confirm that"
                yield self.at(sites[0], text, gain - saved)
                saved = gain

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
                on_core = np.minimum(self.events["core"], 1) == core
                gain = self.what_if.gain_without(self.is_flag_wait & on_core & (self.events["pipe"] == Pipe.MTE2))
                yield self.at(site, f"{text}: this copy has one buffer. With two, the next tile loads meanwhile", gain)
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
    found = [*adviser.single_buffers(spans), *adviser.turns(), *adviser.round_trips(), *adviser.idle_barriers()]
    found.sort(key=lambda advice: -(advice.gain_us or 0))
    if roofline.share < _NEAR_ROOF:
        found += [*adviser.copies(), *adviser.banks(), *adviser.cores_in_use()]
    return list(dict.fromkeys(found))
