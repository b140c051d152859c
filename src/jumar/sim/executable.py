"""All that running a kernel needs to know of its compilation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from jumar.chips import Chip
from jumar.ir import Kernel, Location, nodes
from jumar.ir.usage import statements_of
from jumar.sim.sites import Site


class Demands(Protocol):
    """What an observer asks of the compiled code."""

    is_checking: bool
    is_timing: bool
    is_brief: bool
    is_debugging: bool
    is_numeric: bool


@dataclass(frozen=True)
class Mode:
    """Which compilation of a kernel its observers need."""

    checking: bool = False
    timing: bool = False
    brief: bool = False
    debugging: bool = False
    numerics: bool = False

    @classmethod
    def serving(cls, observers: Sequence[Demands]) -> Mode:
        return cls(
            # The debugger needs to know which bytes are unwritten, and cores that take the same turns in every run.
            checking=any(observer.is_checking or observer.is_debugging for observer in observers),
            timing=any(observer.is_timing for observer in observers),
            brief=bool(observers) and all(observer.is_brief for observer in observers),
            debugging=any(observer.is_debugging for observer in observers),
            numerics=any(observer.is_numeric for observer in observers),
        )


@dataclass(frozen=True, eq=False)
class Executable:
    kernel: Kernel
    chip: Chip
    mode: Mode
    sites: list[Site]
    settings: tuple[int, ...]
    """The values of `layout.KERNEL_SETTINGS`."""
    work: Callable[[int, int, int], int]
    work_in_rounds: Callable[[int, int, int], int] | None
    """Only a kernel that is checked, and observed in no other way, can run in rounds."""
    image: object
    """Keeps the code loaded, with the messages and names that notes and events point to."""

    @cached_property
    def lines(self) -> np.ndarray:
        """For each site, the first with the same call on the same line. Unrolling makes many of those."""
        first: dict[Hashable, int] = {}
        calls = ((site.location, site.call and site.call.api) for site in self.sites)
        return np.array([first.setdefault(call, number) for number, call in enumerate(calls)], np.int32)

    @cached_property
    def _buffers_in_functions(self) -> dict[tuple[Location, str], str]:
        """By line and operand, since the site of a line in a vector function stands for all its calls."""
        names: dict[tuple[Location, str], dict[str, None]] = {}
        functions = (node for node in statements_of(self.kernel) if isinstance(node, nodes.VectorFunction))
        for call in (node for each in functions for node in nodes.walk(each.body) if isinstance(node, nodes.Call)):
            for operand, value in call.args.items():
                names.setdefault((call.location, operand), {})[getattr(value, "label", "")] = None
        return {key: " or ".join(filter(None, labels)) for key, labels in names.items()}

    def buffer_at(self, site: int, operand: str) -> str:
        """The user's name for the buffer of an access, or nothing."""
        place = self.sites[site]
        inside = (self._buffers_in_functions.get((place.location, name)) for name in (operand, "base"))
        return (None if place.call else next(filter(None, inside), None)) or place.buffer(operand)
