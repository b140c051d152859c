"""The two accesses of a conflict, as its finding and its hint speak of them."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

from jumar.chips import Pipe
from jumar.ir import Location
from jumar.sanitizer.detector import Run
from jumar.sanitizer.native.state import Mark, Role
from jumar.sim.events import IN_UNISON
from jumar.sim.layout import core_name


class Party:
    """One side of a conflict."""

    def __init__(self, record: Any, runs: Mapping[int, Run]) -> None:
        self.run = runs[int(record["launch"])]
        self.block, self.core = int(record["block"]) - self.run.first_block, int(record["core"])
        self.pipe, self.role = Pipe(record["pipe"]), Role(record["role"])
        self.order, self.warp = int(record["order"]), int(record["warp"])
        self.is_late = bool(record["marks"] & Mark.LATE)
        self.is_cached = bool(record["marks"] & Mark.CACHED)
        self.site_number = int(record["site"])
        self.site = self.run.sites[self.site_number]
        self.operand = ctypes.string_at(int(record["operand"])).decode() if record["operand"] else ""

    @property
    def is_server(self) -> bool:
        return self.block >= self.run.blocks

    @property
    def location(self) -> Location:
        return self.site.location

    @property
    def line(self) -> str:
        return f"line {self.location.line}"

    @property
    def subject(self) -> str:
        if self.is_server:
            return "the collective"
        return self.site.operand(self.operand)

    @property
    def core_name(self) -> str:
        if self.is_server:
            return "server"
        return core_name(self.run.kernel_type, self.block, self.core)

    @property
    def is_poll(self) -> bool:
        return self.role in (Role.READ, Role.ATOMIC, Role.STALE) and self.run.polls.is_poll(self.site_number)

    def shares_core_with(self, other: Party) -> bool:
        return (self.run, self.block, self.core) == (other.run, other.block, other.core)

    def where(self, other: Party) -> str:
        """As much as tells it from the other side."""
        rank = f" of rank {self.run.rank}" if self.run.rank != other.run.rank else ""
        if self.is_server:
            return f"on the server{rank}"
        if not self.shares_core_with(other):
            return f"on {self.pipe.name} of {self.core_name}{rank}"
        return (
            f"in warp {self.warp % IN_UNISON - 1}" if self.warp and self.pipe is other.pipe else f"on {self.pipe.name}"
        )
