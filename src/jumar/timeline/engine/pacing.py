"""Keeps the simulator from running far ahead of the model, which has to store every operation until its time comes.

The model takes the cores in the order of estimated time, and the simulator in the order of the host's turns. Once too
many operations are waiting, the cores that they came from are held back, so that the one which the model needs runs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jumar.sim.layout import State
from jumar.timeline.engine.model import Model

if TYPE_CHECKING:
    from jumar.sim.run.launch import Launch

MAX_BACKLOG = 1 << 17
"""Operations, which take about 80 bytes each."""


class Pacer:
    def __init__(self, model: Model, launch: Launch) -> None:
        self._model, self._launch = model, launch
        self._is_holding = False
        self._received = 0
        self._dispatched_at_stall = -1

    def pace(self, stalled: bool) -> bool:
        """Choose the cores for the next slice. Tells whether the launch is stalled even with none held back."""
        model, state, was_holding = self._model, self._launch.workspace.state, self._is_holding
        if not was_holding and model.backlog <= MAX_BACKLOG:
            return stalled
        cores = [core for core in self._launch.cores() if core.state != State.DONE]
        spared = None
        if was_holding and stalled:
            model.go_on_without([core.id for core in cores if not core.is_held])
            spared = model.awaited_core
            has_helped = model.totals["dispatched"] != self._dispatched_at_stall
            self._dispatched_at_stall = model.totals["dispatched"]
        else:
            # A core can spin inside one instruction, on a word that only a held core will write.
            has_helped = not was_holding or model.totals["received"] != self._received
        self._received = model.totals["received"]
        self._is_holding = bool(has_helped and model.backlog > MAX_BACKLOG and not state.faults)
        for core in cores:
            core.is_held = self._is_holding and core.id != spared and model.has_backlog(core.id)
        state.block_limit = int(model.totals["next_block"]) if self._is_holding else 0
        state.epoch += 1
        return stalled and not was_holding
