"""Runs the blocks of a checked launch on several threads, with the same findings as on one.

In a *round*, each slot has one *turn*: its block runs for a fixed count of instructions or events. The sanitizer gets
the events in the order of the turns, whichever threads ran them. That is their true order as far as any block can
tell, so long as none reads memory that another may write.

So a block must ask for each use of each allocation, and new uses are granted between rounds. The first round has one
turn, which finds most of them. Once memory is both read and written, or anything else needs the blocks' order, the
rest of the launch runs on one thread.
"""

from __future__ import annotations

import contextlib
import itertools
import time

from jumar import settings
from jumar.isa.footprint import Use
from jumar.sim import events, layout, registry
from jumar.sim.events import TURN_EVENTS
from jumar.sim.layout import Phase
from jumar.sim.native.sharing import USE_BITS
from jumar.sim.run import threads
from jumar.sim.run.launch import Launch

_ALONE_NS = 300_000
"""A launch that ends within this time is not worth waking another thread for."""
_LEAST_RING = 8


def are_possible(launch: Launch) -> bool:
    can_take_turns = launch.executable.work_in_rounds is not None
    return can_take_turns and launch.blocks > 1 and all(watch.may_lag for watch in launch.watches)


class Rounds:
    def __init__(self, launch: Launch) -> None:
        assert launch.executable.work_in_rounds is not None
        self.launch, self._state = launch, launch.workspace.state
        self._rounds, self._work = self._state.rounds, launch.executable.work_in_rounds
        self._most_workers = min(settings.threads(), self._state.slot_count, layout.MAX_WORKERS)
        self._rounds.ring = max(_LEAST_RING, 2 * self._most_workers)
        self._consumed = self._granted = 0

    def run(self) -> None:
        """Until the launch ends, or can no longer run in rounds."""
        state, rounds = self._state, self._rounds
        state.is_alone, rounds.phase = events.ALONE_AND_CHECKED, Phase.FIRST_TURN
        began, epoch = time.perf_counter_ns(), 0
        with self.launch.workspace.ring_of_events() as self._ring:
            try:
                self._round(1, 1)
                rounds.phase = Phase.SIDE_BY_SIDE
                is_long = (time.perf_counter_ns() - began) * self.launch.blocks > _ALONE_NS
                while state.finished < self.launch.blocks and state.epoch != epoch and self._grant():
                    epoch = state.epoch
                    self._round(state.slot_count, self._most_workers if is_long else 1)
                    is_long = is_long or time.perf_counter_ns() - began > _ALONE_NS
            finally:
                rounds.phase, rounds.stop = Phase.IN_TURN, 0
                self._lead()

    def _round(self, turns: int, workers: int) -> None:
        rounds = self._rounds
        rounds.first_turn, rounds.stop = rounds.next_turn, rounds.next_turn + turns
        with contextlib.ExitStack() as held:
            for watch in self.launch.watches:
                held.enter_context(watch.turn())
            threads.run_together(self._take_turns, workers)

    def _take_turns(self, worker: int) -> int:
        try:
            if worker:
                return self._work(self.launch.workspace.address, worker, 0)
            while self._rounds.next_turn < self._rounds.stop:
                self._lead()
            return 0
        except BaseException:
            self._rounds.stop = 0  # or the others would wait for room in the ring
            raise

    def _lead(self) -> None:
        """Run some turns, and consume the events of all that are over."""
        over, size = self._work(self.launch.workspace.address, 0, self._consumed), self._rounds.ring
        while self._consumed < over:
            first = self._consumed % size
            count = min(over - self._consumed, size - first)
            self._consumed += count
            self.launch.consume(self._ring[first * TURN_EVENTS : (first + count) * TURN_EVENTS])

    def _grant(self) -> bool:
        """Tells whether another round can follow."""
        state, rounds = self._state, self._rounds
        if state.calls or state.faults or state.note_count == layout.MAX_NOTES or rounds.asked_count == layout.REQUESTS:
            return False
        if rounds.asked_count > self._granted:
            if not self._are_independent(rounds.asked[: rounds.asked_count]):
                return False
            rounds.granted, self._granted = rounds.asked, rounds.asked_count
        return True

    def _are_independent(self, requests: list[int]) -> bool:
        spans: dict[int, list[tuple[int, int]]] = {Use.READ: [], Use.WRITE: []}
        for number, use in (divmod(request, 1 << USE_BITS) for request in requests):
            buffer, _ = self.launch.resolve(registry.start_of(number))
            if buffer is None or use not in spans:
                return False
            spans[use].append((buffer.address, buffer.address + buffer.nbytes))
        pairs = itertools.product(*spans.values())
        return all(read[1] <= written[0] or written[1] <= read[0] for read, written in pairs)
