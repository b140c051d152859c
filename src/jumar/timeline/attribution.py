"""Gives the model's costs to the user's lines, and its local memory to the user's buffers."""

from __future__ import annotations

import ctypes
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from jumar.chips import CoreKind, Pipe
from jumar.timeline.engine import state
from jumar.timeline.engine.model import PS_PER_US, Model, cell_bytes
from jumar.timeline.results import Buffer, Caller, Line, MemoryMap, Site, Step

if TYPE_CHECKING:
    from jumar.sim import sites as simulated
    from jumar.sim.executable import Executable

LANE_NAMES = (*(pipe.name for pipe in Pipe), "LINK")
RESTART = "start"
"""In place of a pipe on the critical path: a core is starting its next block."""


def site_of(site: simulated.Site) -> Site:
    callers, location = [], site.location
    while location.caller is not None:
        location = location.caller
        callers.append(Caller(location.file, location.line))
    return Site(site.location.file, site.location.line, site.call.name if site.call else "", tuple(callers))


def _into_functions(model: Model, times: np.ndarray, sites: list[Site]) -> np.ndarray:
    """`times` is by site, kind of core and lane. A vector function's goes to its lines, by their cycles."""
    costs, times = model.costs[:, CoreKind.AIV, Pipe.V], times.astype(float)
    inside: dict[Site, list[int]] = defaultdict(list)
    for site in np.flatnonzero(costs["inner_cycles"]).tolist():
        inside[sites[costs["function"][site]]].append(site)
    on_vectors = times[:, CoreKind.AIV, Pipe.V]
    for site in np.flatnonzero(on_vectors).tolist() if inside else ():
        if lines := inside.get(sites[site]):
            whole, on_vectors[site] = on_vectors[site], 0
            on_vectors[lines] += whole * costs["inner_cycles"][lines] / costs["inner_cycles"][lines].sum()
    return times / PS_PER_US


def lines_of(model: Model, sites: list[Site]) -> list[Line]:
    """The costliest first. Waiting for the pipes at the kernel's end, which is site 0, is no line's stall."""
    figures = np.stack([_into_functions(model, model.costs["busy"], sites), model.costs["stall"] / PS_PER_US], -1)
    figures[0, ..., 1] = 0
    sums: dict[tuple[Site, int], np.ndarray] = defaultdict(lambda: np.zeros((len(CoreKind), 2)))
    for site, lane in np.argwhere(figures.any((1, 3))).tolist():
        sums[sites[site]._replace(call=""), lane] += figures[site, :, lane]
    cores, lines = model.cores, []
    for (place, lane), total in sums.items():
        busy, stall = (total.sum(0) / max(cores[total.any(1), lane].sum(), 1)).tolist()
        lines.append(Line(place.file, place.line, LANE_NAMES[lane], busy, stall, place.callers))
    return sorted(lines, key=lambda line: -line.busy_us)


def critical_path_of(model: Model, sites: list[Site]) -> list[Step]:
    """The longest first. The path's time in issuing goes to the lines as the scalar unit's whole time does."""
    times = _into_functions(model, model.costs["critical"], sites)
    issuing, scalar = times[0, :, Pipe.S].copy(), model.costs["busy"][:, :, Pipe.S]
    times[0, :, Pipe.S] = 0
    times[:, :, Pipe.S] += issuing * scalar / np.maximum(scalar.sum(0), 1)
    sums: dict[tuple[Site, str, str], float] = defaultdict(float)
    for site, kind, lane in np.argwhere(times).tolist():
        pipe = RESTART if (site, lane) == (0, state.LINK) else LANE_NAMES[lane]
        sums[sites[site]._replace(call=""), CoreKind(kind).name, pipe] += float(times[site, kind, lane])
    steps = [Step(at.file, at.line, core, pipe, time, at.callers) for (at, core, pipe), time in sums.items()]
    return sorted(steps, key=lambda step: -step.time_us)


def maps_of(model: Model, executable: Executable) -> list[MemoryMap]:
    """Of the memories that the first block uses. Variables that reach the same bytes are one buffer."""
    chip, maps = model.shape.chip, []
    for which, memory in enumerate(state.MAPPED_MEMORIES):
        capacity, mapped = chip.memory_bytes[memory.name], model.mapped[:, which]
        uses: dict[tuple[str, int, str], np.ndarray] = {}
        spans: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
        for site, row in np.argwhere(mapped["operand"]).tolist():
            operand, low, high = mapped[site, row].tolist()
            name, location = (
                executable.buffer_at(site, ctypes.string_at(operand).decode()),
                executable.sites[site].location,
            )
            key = location.file, location.line, name
            uses[key] = model.maps[site, which, row, : capacity // cell_bytes(chip, memory)] | uses.get(key, 0)
            if name:
                spans[low, high][name] = None
        if uses:
            maps.append(MemoryMap(memory.name, capacity, uses, _buffers(memory.name, spans)))
    return maps


def _buffers(memory: str, spans: dict[tuple[int, int], dict[str, None]]) -> list[Buffer]:
    """A span inside another of the same name is a part of that buffer."""
    buffers: list[Buffer] = []
    for (low, high), names in sorted(spans.items(), key=lambda item: (item[0][0], -item[0][1])):
        outer = {name for each in buffers if each.start <= low and high <= each.end for name in each.names}
        if own := [name for name in names if name not in outer]:
            buffers.append(Buffer(memory, own, low, high))
    return buffers
