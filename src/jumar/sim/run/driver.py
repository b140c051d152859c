"""Runs a launch to its end. Python runs between slices of native work, never per instruction."""

from __future__ import annotations

import contextlib
import copy
import ctypes
import time
from typing import Any

import numpy as np

from jumar import settings
from jumar.errors import KernelError
from jumar.library.wording import worded_for
from jumar.sim import events, handlers, layout
from jumar.sim.layout import Outcome, State
from jumar.sim.run import faults, remedies, rounds, services, threads
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Observer

SLICE_NS = 50_000_000
"""A thread comes back to Python this often, which then sees Ctrl-C."""
_DENSE_NS = 1_500_000
"""Cores that fill the buffer of events within this time gain less from more threads than they lose by sharing it."""
_SLICES_AFTER_FAULT = 8
"""Lower blocks get this long to reach a fault of their own, so that the report does not depend on the threads."""


class Driver:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._notes: dict[tuple[int, int], Any] = {}
        """By site and message."""
        self._is_dense = launch.executable.mode.brief
        self._unread: np.ndarray | None = None
        """Events that the watches consume while the next slice runs."""

    def run(self, observers: list[Observer], started: bool) -> None:
        """`started` says that the native side has begun already, in the hope of ending without Python."""
        completed, self.launch.is_checked = False, any(observer.is_checking for observer in observers)
        try:
            if not started:
                self.launch.executable.work(self.launch.workspace.address, -1, -1)
            for observer in observers:
                self.launch.watches.append(observer.begin(self.launch))
            self._run_slices()
            completed = True
        except KernelError as raised:
            worded = worded_for(self.launch.kernel, remedies.with_collective_remedy(self.launch, raised.finding))
            error = raised if worded is raised.finding else KernelError(worded)
            for watch in self.launch.watches:
                watch.fault(error.finding)
            raise error.with_traceback(None) from None
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(faults.whereabouts(self.launch))
            raise interrupt.with_traceback(None) from None
        finally:
            with contextlib.ExitStack() as endings:
                # These refer back to the launch, and a cycle would keep its arguments until the next collection.
                for held in (self.launch.watches, self.launch.on_end, self.launch.shared, self.launch.pending):
                    endings.callback(held.clear)
                endings.callback(self._deliver_notes)
                for ending in (*self.launch.on_end, *(watch.end for watch in self.launch.watches)):
                    endings.callback(ending, completed)

    def _slice(self) -> bool:
        """Run until something needs Python. Tells whether nothing could move."""
        state, work, address = self.launch.workspace.state, self.launch.executable.work, self.launch.workspace.address
        count = 1 if self._is_dense else min(settings.threads(), state.slot_count, self.launch.blocks - state.finished)
        nanoseconds = _DENSE_NS if self._is_dense else SLICE_NS
        state.attention, state.is_alone = 0, count == 1
        # The timeline needs all blocks to advance together, or it has to keep the events of those that are ahead.
        turn = state.cursor if self.launch.executable.mode.timing else 0
        firsts = [(index * state.slot_count // count + turn) % state.slot_count for index in range(count)]
        aside, began = None if self._unread is None else self._consume, time.perf_counter_ns()
        outcomes = threads.run_together(
            lambda index: work(address, firsts[index], nanoseconds), count, aside, self._is_only_paused
        )
        if self.launch.watches:
            is_full, was_quick = state.event_count > events.CAPACITY, time.perf_counter_ns() - began < _DENSE_NS
            self._is_dense = self.launch.executable.mode.brief and is_full and (self._is_dense or was_quick)
            self._collect_events(self._is_dense)
        if state.note_count == layout.MAX_NOTES:
            self._collect_notes()
        return Outcome.STALLED in outcomes and not state.attention

    def _is_only_paused(self, outcome: int) -> bool:
        """Then its thread goes on by itself: to end the slice, all threads would wait for the longest turn."""
        launch, state = self.launch, self.launch.workspace.state
        needs_python = launch.watches or launch.pending or state.attention or state.calls or state.faults
        return outcome == Outcome.PAUSED and not needs_python

    def _checked_slice(self) -> bool:
        """Like `_slice`, but the cores take the same turns in every run, so that the findings are the same too.

        One thread runs them, and goes on where it stopped. The events are then in the true order of the accesses.
        """
        launch, state = self.launch, self.launch.workspace.state
        state.attention, state.is_alone = 0, events.ALONE_AND_CHECKED

        def run(_: int) -> int:
            while True:
                before = state.event_count
                outcome = launch.executable.work(launch.workspace.address, state.cursor, SLICE_NS)
                # The clock must not decide when host calls are answered, unless nothing else ever would.
                if outcome != Outcome.PAUSED or state.attention or state.event_count == before:
                    return outcome

        with contextlib.ExitStack() as turns:
            for watch in launch.watches:
                turns.enter_context(watch.turn())
            [outcome] = threads.run_together(run, 1, None if self._unread is None else self._consume)
            may_lag = all(watch.may_lag for watch in launch.watches)
            self._collect_events(may_lag and outcome == Outcome.PAUSED and state.finished < launch.blocks)
        if state.note_count == layout.MAX_NOTES:
            self._collect_notes()
        return outcome == Outcome.STALLED and not state.attention

    def _collect_events(self, may_lag: bool) -> None:
        """They may wait for the next slice only if Python has nothing else to do before it."""
        state = self.launch.workspace.state
        self._unread, state.event_count = self.launch.workspace.events[: state.event_count], 0
        if may_lag and settings.threads() > 1 and not (state.calls or state.faults or self.launch.pending):
            self.launch.workspace.swap_events()
        else:
            self._consume()

    def _consume(self) -> None:
        batch, self._unread = self._unread, None
        assert batch is not None
        self.launch.consume(batch)

    def _run_slices(self) -> None:
        state, slices_after_fault = self.launch.workspace.state, 0
        if rounds.are_possible(self.launch):
            rounds.Rounds(self.launch).run()
        while state.finished < self.launch.blocks:
            stalled = self._checked_slice() if self.launch.executable.mode.checking else self._slice()
            if state.finished == self.launch.blocks:
                return
            for watch in self.launch.watches:
                stalled = watch.pace(stalled)
            if state.faults:
                slices_after_fault += 1
                first = min(
                    (core for core in self.launch.cores() if core.state == State.FAULTED), key=lambda core: core.id
                )
                lowest = all(core.block >= first.block for core in self.launch.cores())
                if lowest or stalled or slices_after_fault > _SLICES_AFTER_FAULT:
                    raise KernelError(faults.fault_of(self.launch, first))
            elif not self._serve() and stalled:
                waits = [pending.wait for pending in self.launch.pending.values() if pending.wait is not None]
                if not waits:
                    raise KernelError(faults.deadlock(self.launch))
                waits[0]()
                self._serve()

    def _serve(self) -> bool:
        """Answer the cores that are calling. Tells whether any got its reply."""
        replied = False
        if not (self.launch.workspace.state.calls or self.launch.pending):
            return False
        self.launch.workspace.state.calls = 0
        for core in sorted((core for core in self.launch.cores() if core.handler), key=lambda core: core.id):
            context = services.Context(self.launch, core.id, core.site, ctypes.addressof(core), core.arena)
            reply = handlers.by_number[core.handler](context, *core.request[: core.request_count])
            if isinstance(reply, services.Pending):
                self.launch.pending[core.id] = reply
            else:
                self.launch.pending.pop(core.id, None)
                core.reply, core.handler, replied = reply or 0, 0, True
                self.launch.workspace.state.epoch += 1
        return replied

    def _collect_notes(self) -> None:
        """Empty the native table, and fold its notes as `runtime.report` does."""
        state = self.launch.workspace.state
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
            finding = faults.finding_of(self.launch, note, note.core)
            finding.count = note.count
            self.launch.note(finding)
