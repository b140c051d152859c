"""For a launch that has stopped on its synchronisation: the sets that nearly matched, and the edit that helps."""

from __future__ import annotations

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from jumar.errors import Finding, Related
from jumar.hints import flags as flag_hints
from jumar.hints.cores import Cores
from jumar.hints.outline import Outline, Role
from jumar.hints.queues import Queues
from jumar.hints.speech import Pair, Speech, event_of
from jumar.isa.machine import Register
from jumar.isa.sync import cross_core
from jumar.isa.sync.flags import FLAG_IDS, FLAGS, flag_named
from jumar.library.wording import Spelt
from jumar.sim import events, layout, stages
from jumar.sim.run.launch import Launch
from jumar.sim.sites import related_at

_AWAITED = re.compile(r"waits for (?:flag (\w+) id (\d+)|cross-core flag (\d+) of mode (\d))")


@contextmanager
def without_losing_the_finding() -> Iterator[None]:
    """Round the search for an edit, which reads the user's text. If it fails, the finding keeps its general hint."""
    try:
        yield
    except Exception:
        if stages.is_verifying():
            raise


def _read(register: Register, core: Any) -> np.ndarray:
    """It holds something only if the kernel uses it."""
    base, dtype = core.arena if register.scope == "block" else ctypes.addressof(core), events.numpy_type(register.type)
    return np.frombuffer(ctypes.string_at(base + layout.registers.placed(register), dtype.itemsize), dtype)[0]


def _near_flags(core: Any, event: str, wanted_id: int) -> Iterator[tuple[int, int, str]]:
    """The likeness, the site and the name of each set on this core for which no wait has been issued."""
    flags, wanted = _read(FLAGS, core)["all"], event.split("_")
    for number in np.flatnonzero(flags["pending"] > 0).tolist():
        source, destination, flag_id = flag_named(number)
        pipes = [source.name, destination.name]
        likeness = 2 if sorted(pipes) == sorted(wanted) else sum(a == b for a, b in zip(pipes, wanted, strict=True))
        if likeness + (flag_id == wanted_id) >= 2 and (pipes, flag_id) != (wanted, wanted_id):
            name = f"flag {event_of((source, destination))} id {flag_id}"
            yield likeness + (flag_id == wanted_id), int(flags["site"][number]), name


def _near_counters(core: Any, wanted_id: int, wanted_mode: int) -> Iterator[tuple[int, int, str]]:
    """Likewise, for the flags between the cores of its block."""
    counters = _read(cross_core.COUNTERS, core)
    untaken = counters["sets"] > counters["waits"].max(-1, keepdims=True)
    for row, flag_id, index in np.argwhere(untaken).tolist():
        mode = cross_core.mode_of_row(row)
        if (flag_id == wanted_id) != (mode == wanted_mode):
            site = int(counters["sites"][row, flag_id, index])
            yield flag_id == wanted_id, site, f"cross-core flag {flag_id} of mode {mode}"


def near_match(launch: Launch, core: Any, waiting: str) -> Related | None:
    """`waiting` says what one of the core's pipes waits for."""
    if (found := _AWAITED.search(waiting)) is None:
        return None
    event, flag_id, counter, mode = found.groups()
    near = _near_flags(core, event, int(flag_id)) if event else _near_counters(core, int(counter), int(mode))
    _, site, name = max(near, default=(0, 0, ""))
    return related_at(launch.location_of(site), f"this sets {name}, which nothing has waited for") if name else None


def _open_ids(core: Any) -> dict[Pair, set[int]]:
    """For each pair of pipes with a set or a wait that is still open, the ids that it has used."""
    flags, used, is_open = _read(FLAGS, core)["all"], defaultdict(set), set()
    for number in np.flatnonzero(flags["pending"] | flags["sets"] | flags["site"]).tolist():
        source, destination, flag_id = flag_named(number)
        if flag_id < FLAG_IDS:
            used[source, destination].add(flag_id)
            if flags["pending"][number] or core.stalled >> destination & 1:
                is_open.add((source, destination))
    return {pair: used[pair] for pair in is_open}


def remedy(launch: Launch, finding: Finding, stops: list[tuple[Any, int]]) -> str:
    """The hint for a fault of synchronisation. `stops` has the cores that stopped, each with the site where it did."""
    outline = Outline(launch.kernel)
    speech = Speech(outline, finding.file)
    cores = Cores(outline, speech, launch.chip.is_950)
    stopped = [(core, outline.step_at(launch.location_of(site), launch.sites[site].call)) for core, site in stops]

    def edits() -> Iterator[str]:
        for core, step in stopped:
            if step is not None and step.role is Role.QUEUE and finding.kind == "queue":
                yield Queues(outline, speech).mend(step)
            if step is not None and step.role in (Role.SET, Role.WAIT):
                yield flag_hints.mend_unpaired(outline, speech, _open_ids(core))
        if any(step is not None and step.role in (Role.CORE_SET, Role.CORE_WAIT) for _, step in stopped):
            yield cores.mend_unpaired()

    with without_losing_the_finding():
        return next((Spelt(edit) for edit in edits() if edit), finding.hint)
    return finding.hint


def with_collective_remedy(launch: Launch, finding: Finding) -> Finding:
    """The collective service knows what is missing, and the kernel's text says where."""
    if finding.kind != "collective" or isinstance(finding.hint, Spelt):
        return finding
    outline = Outline(launch.kernel)
    cores = Cores(outline, Speech(outline, finding.file), launch.chip.is_950)
    for step in outline.having(Role.COLLECTIVE):
        if (step.location.file, step.location.line) == (finding.file, finding.line):
            if edit := cores.mend_collective(step, finding.message):
                return replace(finding, hint=Spelt(edit))
    return finding
