"""Tells which reads of a launch were polls: the program shows its wait loops, and the run what fed them."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from jumar.ir import nodes
from jumar.sanitizer.native.state import SITE, SiteFlag
from jumar.sanitizer.wait_loops import Access, Dependences
from jumar.sim.events import numpy_type
from jumar.sim.executable import Executable

_SITE = numpy_type(SITE)
_MAX_NUMBERS = 2048
"""Beyond this many lines in wait loops, the rest share the last number."""


@dataclass(frozen=True)
class _Loop:
    """A `WaitLoop`, by the numbers of its sites."""

    deciding: list[int]
    repeated: list[int]
    unconditional: list[int]
    has_flush: bool


_known: WeakKeyDictionary[Executable, tuple[np.ndarray, list[_Loop]]] = WeakKeyDictionary()


def _analyse(executable: Executable) -> tuple[np.ndarray, list[_Loop]]:
    dependences, table = Dependences(executable.kernel), np.zeros(len(executable.sites), _SITE)
    site_of = {site.call or site.location: index for index, site in enumerate(executable.sites)}

    def sites(accesses: set[Access]) -> list[int]:
        """The loads and stores of one line share a site."""
        keys = {each if isinstance(each, nodes.Call) else each.location for each in accesses}
        return sorted(site_of[key] for key in keys if key in site_of)

    table["flags"][sites(dependences.branching_calls())] |= SiteFlag.BRANCHES
    loops = []
    # Inside a vector function a site has no call, and any of them may compute on a polled word.
    found = list(dependences.wait_loops())
    raw = {site for loop in found for site in sites(loop.repeated)}
    has_vector_code = dependences.has_vector_code
    callless = [n for n, site in enumerate(executable.sites) if has_vector_code and site.call is None and n not in raw]
    for loop in found:
        if deciding := sites(loop.deciding):
            loops.append(_Loop(deciding, sites(loop.repeated) + callless, sites(loop.unconditional), loop.has_flush))
            table["flags"][deciding] |= SiteFlag.DECIDES
            table["flags"][loops[-1].repeated] |= SiteFlag.REPEATED
    numbered = np.setdiff1d(np.flatnonzero(table["flags"] & SiteFlag.REPEATED), callless)
    ranks = np.unique(executable.lines[numbered], return_inverse=True)[1]
    table["number"][numbered] = np.minimum(ranks + 1, _MAX_NUMBERS)
    return table, loops


class Polls:
    """`sites` is a `SITE` for each site. `feeds[a, b]` is set when number b reads local bytes that number a wrote."""

    def __init__(self, executable: Executable) -> None:
        if executable not in _known:
            _known[executable] = _analyse(executable)
        table, self._loops = _known[executable]
        self.has_wait_loops = bool(self._loops)
        self.sites = table.copy() if self._loops else table
        width = int(table["number"].max()) + 1 if self._loops else 0
        self.feeds = np.zeros((width, width), np.bool_)

    def _loops_polling_at(self, site: int) -> list[_Loop]:
        found, numbers = [], self.sites["number"]
        for loop in self._loops:
            if site not in loop.repeated or (self.sites["flags"][loop.unconditional] & SiteFlag.STORES).any():
                continue
            reached = set(numbers[loop.deciding].tolist())
            while more := set(np.flatnonzero(self.feeds[:, sorted(reached)].any(axis=1)).tolist()) - reached:
                reached |= more
            if numbers[site] in reached:
                found.append(loop)
        return found

    def is_poll(self, site: int) -> bool:
        return bool(self._loops_polling_at(site))

    def flushes(self, site: int) -> bool:
        """Whether the loop of this poll drops cache lines."""
        return any(loop.has_flush for loop in self._loops_polling_at(site))
