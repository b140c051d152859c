"""Runs a case for its events alone, and times them under any constants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np

from benchmarks.calibration.cases import Case
from jumar import settings
from jumar.ir import Memory
from jumar.isa.copy import dma
from jumar.isa.cube import fixpipe, loads, mmad, nd2nz
from jumar.isa.vector import engine
from jumar.sim import events
from jumar.sim.run import observers
from jumar.timeline.engine.model import Model, Shape
from jumar.timeline.rates import Rates

_HEAVY = (
    *(mmad.Mmad, loads.FractalLoad, nd2nz.Nd2Nz, fixpipe.Fixpipe),
    *(dma.BlockCopy, dma.PaddedCopy, engine.Contiguous),
)


@contextmanager
def without_arithmetic() -> Iterator[None]:
    """No case branches on its data, so its events are the same if nothing moves or multiplies it.

    What is compiled meanwhile stays in the process, which must therefore compute no results afterwards.
    """
    with ExitStack() as patches:
        for instruction in _HEAVY:
            patches.enter_context(mock.patch.object(instruction, "meaning", lambda self, m: None))
        yield


class _Listener(observers.Observer, observers.Watch):
    is_timing = True

    def listen(self, case: Case, sample: bool) -> None:
        with mock.patch.object(settings, "chip", lambda default: case.chip), observers.observing(self):
            case.launch(sample)

    def begin(self, launch):
        self.shape = Shape(
            launch.chip, launch.kernel.kernel_type, launch.blocks, len(launch.sites), launch.kernel.auto_sync
        )
        return self


class Recording(_Listener):
    def __init__(self, case: Case) -> None:
        self._batches: list[np.ndarray] = []
        self.listen(case, sample=True)

    def consume(self, batch):
        """Of the local accesses, only an elementwise instruction's take time, and those are as long as a tile."""
        is_local = (batch["kind"] == events.Kind.ACCESS) & (batch["memory"] != Memory.GM)
        self._batches.append(batch[~is_local | ((batch["memory"] == Memory.UB) & (batch["nbytes"] > 256))])

    def time_us(self, rates: Rates) -> float:
        """Without the launch overhead."""
        model = Model(self.shape, rates)
        for batch in self._batches:
            model.feed(batch)
        return model.close() - model.overhead_us


class WholeRun(_Listener):
    """`times_us` has an estimate for each set of constants."""

    def __init__(self, case: Case, rates: Sequence[Rates]) -> None:
        self._rates = rates
        self.listen(case, sample=False)
        self.times_us = [model.close() for model in self.models]

    def begin(self, launch):
        super().begin(launch)
        self.models = [Model(self.shape, rates) for rates in self._rates]
        return self

    def consume(self, batch):
        for model in self.models:
            model.feed(batch)
