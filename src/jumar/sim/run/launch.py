"""A launch in progress, as its observers and the handlers of its host calls see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumar.errors import Finding, Kind, Severity
from jumar.ir import Location
from jumar.library.wording import worded_for
from jumar.sim import layout, registry
from jumar.sim.executable import Executable
from jumar.sim.layout import Occupancy
from jumar.sim.run.buffers import Buffer, host_bytes
from jumar.sim.run.watch import Watch
from jumar.sim.run.workspace import Workspace
from jumar.sim.sites import finding_at


@dataclass(frozen=True)
class Pending:
    description: str
    """What the core waits for, in a deadlock report."""
    wait: Callable[[], None] | None = None
    """Called when nothing in the launch can move. It returns once something may have changed, or raises."""


class Launch:
    """`buffers[n]` is the argument whose addresses hold the allocation number n + 1."""

    def __init__(
        self,
        executable: Executable,
        workspace: Workspace,
        blocks: int,
        buffers: list[Buffer],
        rank: int,
        warn: Callable[[Finding], None],
    ) -> None:
        self.kernel, self.chip = executable.kernel, executable.chip
        self.executable, self.sites, self._warn = executable, executable.sites, warn
        self.workspace, self.blocks, self.buffers, self.rank = workspace, blocks, buffers, rank
        self.pending: dict[int, Pending] = {}
        self.watches: list[Watch] = []
        self.is_checked = False
        self.shared: dict[Any, Any] = {}
        """For handlers to keep what belongs to this launch."""
        self.on_end: list[Callable[[bool], None]] = []
        """Each is told whether the launch completed."""

    def core_name(self, core: int) -> str:
        return layout.core_name(self.kernel.kernel_type, *divmod(core, layout.CORES_PER_BLOCK))

    def location_of(self, site: int) -> Location:
        return self.sites[site].location

    def finding(self, kind: Kind, severity: Severity, message: str, hint: str, site: int, core: int) -> Finding:
        location, name = self.location_of(site), self.core_name(core)
        return finding_at(location, self.kernel.name, kind, severity, message, hint, self.rank, name)

    def resolve(self, address: int) -> tuple[Buffer | None, int]:
        """The memory that a global address belongs to, and the offset in it."""
        number = address >> registry.ID_SHIFT
        offset = address - registry.start_of(number)
        if 0 < number <= len(self.buffers):
            return self.buffers[number - 1], offset
        live = registry.allocation(number) if number >= registry.FIRST_ID else None
        if live is None:
            return None, offset
        name = next(
            (buffer.name for buffer in self.buffers if buffer.allocation is live), f"memory at {live.address:#x}"
        )
        return Buffer(name, live.host_address, live.nbytes, True, None, live), offset

    def view(self, address: int, nbytes: int) -> np.ndarray:
        """Global memory itself, cut short where its allocation ends."""
        buffer, offset = self.resolve(address)
        if buffer is None or offset < 0:
            return host_bytes(0, 0)
        view = host_bytes(buffer.address, buffer.nbytes)[offset : offset + nbytes]
        view.flags.writeable = buffer.writable
        return view

    def cores(self) -> Iterator[Any]:
        """The native state of each core of the blocks that have started and not ended."""
        state = self.workspace.state
        for slot in range(state.slot_count):
            if state.slots[slot].occupancy != Occupancy.FREE:
                for index in range(1 - state.cube_cores, 1 + state.vector_cores):
                    yield self.workspace.core(slot, index)

    def consume(self, events: np.ndarray) -> None:
        for watch in self.watches:
            watch.consume(events)

    def note(self, finding: Finding) -> None:
        """Something that does not stop the launch: a finding under the sanitizer, and otherwise a warning."""
        finding = worded_for(self.kernel, finding)
        if self.is_checked:
            for watch in self.watches:
                watch.note(finding)
        elif not self.executable.mode.checking or finding.kind == "out-of-bounds":
            # The debugger runs the sanitizer's code, and shows none of its findings but the overruns.
            self._warn(finding)
