"""Predicts the gain of a change, by timing the first block's events again with and without it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from jumar.chips import Pipe
from jumar.isa.records import Trait
from jumar.sim.events import Kind
from jumar.timeline.engine.model import PS_PER_US, Model

_COMPUTING = [Pipe.V, Pipe.M, Pipe.MTE1]
"""Their work takes as long whatever else goes on."""


class WhatIf:
    def __init__(self, model: Model) -> None:
        self._model, self.events = model, model.sample

    def _timed(self, events: np.ndarray) -> Model:
        alone = Model(replace(self._model.shape, blocks=1), self._model.rates)
        alone.feed(events)
        alone.close()
        return alone

    @cached_property
    def _as_it_is(self) -> tuple[int, float]:
        """The sample's time, and how many such samples a core runs in the whole launch."""
        alone, whole = self._timed(self.events), self._model
        return alone.reached, whole.totals["dispatched"] / whole.shape.slots / max(alone.totals["dispatched"], 1)

    def gain_without(self, dropped: np.ndarray) -> float:
        """In microseconds, if the chosen waits and barriers held nothing back. A chosen ISSUE loses its auto-sync.

        No change takes a launch below the time for which it keeps global memory, L2 or a computing pipe busy.
        """
        if not dropped.any():
            return 0.0
        is_issue, events = self.events["kind"] == Kind.ISSUE, self.events.copy()
        events["flags"][dropped & is_issue] &= ~int(Trait.AUTO_SYNCED)
        (before, samples), totals = self._as_it_is, self._model.totals
        saved = (before - self._timed(events[~dropped | is_issue]).reached) * samples
        floor = max(totals["gm_busy"], totals["l2_busy"], self._model.busy[..., _COMPUTING].max())
        return max(float(min(saved, totals["end"] - floor)), 0.0) / PS_PER_US
