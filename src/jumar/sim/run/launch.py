"""One launch, from its arguments to its end. Python runs between slices of native work, never per instruction."""

from __future__ import annotations

import contextlib
import copy
import ctypes
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from jumar import settings
from jumar.errors import Finding, KernelError, Kind, Severity
from jumar.ir import Location
from jumar.sim import events, layout, registry
from jumar.sim.layout import Occupancy, Outcome, State
from jumar.sim.run import faults, services, threads
from jumar.sim.run.buffers import Buffer
from jumar.sim.run.observers import Observer, Watch
from jumar.sim.run.workspace import Workspace
from jumar.sim.sites import finding_at

if TYPE_CHECKING:
    from jumar.sim.program import Executable, Program

SLICE_NS = 50_000_000
"""Python sees Ctrl-C between slices."""
_DENSE_NS = 1_500_000
"""Cores that fill the buffer of events within this time gain less from more threads than they lose by sharing it."""
_SLICES_AFTER_FAULT = 8
"""Lower blocks get this long to reach a fault of their own, so that the report does not depend on the threads."""


class Launch:
    """`buffers[n]` is the argument whose addresses hold the allocation number n + 1."""

    def __init__(
        self,
        program: Program,
        executable: Executable,
        workspace: Workspace,
        blocks: int,
        buffers: list[Buffer],
        rank: int,
    ) -> None:
        self.kernel, self.chip = program.kernel, program.chip
        self.program, self.executable, self.sites = program, executable, executable.sites
        self.workspace, self.blocks, self.buffers, self.rank = workspace, blocks, buffers, rank
        self.pending: dict[int, services.Pending] = {}
        self.watches: list[Watch] = []
        self.shared: dict[Any, Any] = {}
        """For handlers to keep what belongs to this launch."""
        self.on_end: list[Callable[[bool], None]] = []
        """Each is told whether the launch completed."""
        self._notes: dict[tuple[int, int], Any] = {}
        """By site and message."""
        self._is_dense = executable.mode.brief
        self._unread: np.ndarray | None = None
        """Events that the watches consume while the next slice runs."""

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
            return services.host_bytes(0, 0)
        view = services.host_bytes(buffer.address, buffer.nbytes)[offset : offset + nbytes]
        view.flags.writeable = buffer.writable
        return view

    def cores(self) -> Iterator[Any]:
        """The native state of each core of the blocks that have started and not ended."""
        state = self.workspace.state
        for slot in range(state.slot_count):
            if state.slots[slot].occupancy != Occupancy.FREE:
                for index in range(1 - state.cube_cores, 1 + state.vector_cores):
                    yield self.workspace.core(slot, index)

    def run(self, observers: list[Observer], started: bool) -> None:
        """`started` says that the native side has begun already, in the hope of ending without Python."""
        completed = False
        try:
            if not started:
                self.executable.work(self.workspace.address, -1, -1)
            for observer in observers:
                self.watches.append(observer.begin(self))
            self._run_slices()
            completed = True
        except KernelError as error:
            for watch in self.watches:
                watch.fault(error.finding)
            raise error.with_traceback(None) from None
        finally:
            with contextlib.ExitStack() as endings:
                endings.callback(self._deliver_notes)
                for ending in (*self.on_end, *(watch.end for watch in self.watches)):
                    endings.callback(ending, completed)

    def _slice(self) -> bool:
        """Run until something needs Python. Tells whether nothing could move."""
        state, work, address = self.workspace.state, self.executable.work, self.workspace.address
        count = 1 if self._is_dense else min(settings.threads(), state.slot_count, self.blocks - state.finished)
        nanoseconds = _DENSE_NS if self._is_dense else SLICE_NS
        state.attention, state.is_alone = 0, count == 1
        # The timeline needs all blocks to advance together, or it has to keep the events of those that are ahead.
        turn = state.cursor if self.executable.mode.timing else 0
        firsts = [(index * state.slot_count // count + turn) % state.slot_count for index in range(count)]
        aside, began = None if self._unread is None else self._consume, time.perf_counter_ns()
        outcomes = threads.run_together(lambda index: work(address, firsts[index], nanoseconds), count, aside)
        if self.watches:
            self._collect_events(time.perf_counter_ns() - began)
        if state.note_count == layout.MAX_NOTES:
            self._collect_notes()
        return Outcome.STALLED in outcomes and not state.attention

    def _collect_events(self, nanoseconds: int) -> None:
        """They may wait for the next slice only if Python has nothing else to do before it."""
        state = self.workspace.state
        is_full = state.event_count > events.CAPACITY
        self._unread, state.event_count = self.workspace.events[: state.event_count], 0
        self._is_dense = self.executable.mode.brief and is_full and (self._is_dense or nanoseconds < _DENSE_NS)
        if self._is_dense and settings.threads() > 1 and not (state.calls or state.faults or self.pending):
            self.workspace.swap_events()
        else:
            self._consume()

    def _consume(self) -> None:
        batch, self._unread = self._unread, None
        assert batch is not None
        for watch in self.watches:
            watch.consume(batch)

    def _run_slices(self) -> None:
        state, slices_after_fault = self.workspace.state, 0
        while state.finished < self.blocks:
            stalled = self._slice()
            if state.finished == self.blocks:
                return
            if state.faults:
                slices_after_fault += 1
                first = min((core for core in self.cores() if core.state == State.FAULTED), key=lambda core: core.id)
                lowest = all(core.block >= first.block for core in self.cores())
                if lowest or stalled or slices_after_fault > _SLICES_AFTER_FAULT:
                    raise KernelError(faults.finding_of(self, first.note, first.id))
            elif not self._serve() and stalled:
                waits = [pending.wait for pending in self.pending.values() if pending.wait is not None]
                if not waits:
                    raise KernelError(faults.deadlock(self))
                waits[0]()
                self._serve()

    def _serve(self) -> bool:
        """Answer the cores that are calling. Tells whether any got its reply."""
        replied = False
        if not (self.workspace.state.calls or self.pending):
            return False
        self.workspace.state.calls = 0
        for core in sorted((core for core in self.cores() if core.handler), key=lambda core: core.id):
            context = services.Context(self, core.id, core.site, ctypes.addressof(core), core.arena)
            reply = services.handlers[core.handler](context, *core.request[: core.request_count])
            if isinstance(reply, services.Pending):
                self.pending[core.id] = reply
            else:
                self.pending.pop(core.id, None)
                core.reply, core.handler, replied = reply or 0, 0, True
                self.workspace.state.epoch += 1
        return replied

    def _collect_notes(self) -> None:
        """Empty the native table, and fold its notes as `runtime.report` does."""
        state = self.workspace.state
        for note in state.notes[: state.note_count]:
            key = note.site, note.message
            kept = self._notes.get(key)
            count = note.count + (kept.count if kept else 0)
            if kept is None or note.core < kept.core:
                kept = self._notes[key] = copy.copy(note)
            kept.count = count
        state.note_count = 0

    def _deliver_notes(self) -> None:
        self._collect_notes()
        for note in sorted(self._notes.values(), key=lambda note: note.site):
            finding = faults.finding_of(self, note, note.core)
            finding.count = note.count
            self.note(finding)

    def note(self, finding: Finding) -> None:
        """Something that does not stop the launch: a finding under the sanitizer, and otherwise a warning."""
        if self.executable.mode.checking:
            for watch in self.watches:
                watch.note(finding)
        else:
            self.program.warn(finding)
