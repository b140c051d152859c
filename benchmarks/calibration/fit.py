"""Least squares on the logarithms of the times, by the Levenberg-Marquardt method."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.calibration.cases import Case
from benchmarks.calibration.replay import Recording, WholeRun
from jumar.chips import Chip, chip_named
from jumar.timeline.rates import Rates, rates_of

_FIRST_CHIP = chip_named("Ascend910B1")
_GUESSES = {
    "gm_efficiency": 0.9,
    "write_cost": 1.25,
    "short_copy_cost": 0.5,
    "l2_latency_ns": 150,
    "gm_latency_ns": 100,
    "port_bytes_per_cycle": 100,
    "hit_ns": 1.5,
    "miss_ns": 3,
    "turn_ns": 0.2,
}
_SHARED = ("gm_latency_ns",)
"""Fitted on the first chip alone. Only one row of the 950 could tell it from the latency of L2."""

_PULL = 0.05
_STEP = 0.05
_DAMPINGS = (0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_LONGEST_MOVE = 0.7
_SETTLED = 0.02
_MOST_ROUNDS = 12


def fitted_names(chip: Chip) -> list[str]:
    return [name for name in _GUESSES if chip == _FIRST_CHIP or name not in _SHARED]


def prior_of(chip: Chip) -> Rates:
    """Every fit is pulled gently towards this, so a constant that no row speaks of ends here.

    The first chip has guesses. Another has the first one's shipped constants, which none of its own rows has shaped.
    """
    inherited = {name: getattr(rates_of(_FIRST_CHIP), name) for name in _GUESSES}
    return replace(rates_of(chip), **(_GUESSES if chip == _FIRST_CHIP else inherited))


class Row:
    """A case's sample, scaled to the whole kernel as the two compare under the prior."""

    def __init__(self, case: Case) -> None:
        self.case, self._recording, self._times = case, Recording(case), {}
        prior = prior_of(case.chip)
        whole = WholeRun(case, [prior])
        self._overhead = whole.models[0].overhead_us
        self._scale = (whole.times_us[0] - self._overhead) / self._recording.time_us(prior)

    def error(self, rates: Rates) -> float:
        if rates not in self._times:
            self._times[rates] = self._overhead + self._scale * self._recording.time_us(rates)
        return float(np.log(self._times[rates] / self.case.measured_us))


def _moves(slopes: np.ndarray, residuals: np.ndarray) -> Iterator[np.ndarray]:
    """Ever more cautious steps."""
    curvature, gradient = slopes.T @ slopes, slopes.T @ residuals
    for damping in _DAMPINGS:
        move = np.linalg.solve(curvature + damping**2 * np.eye(len(gradient)), -gradient)
        yield move * min(1, _LONGEST_MOVE / np.abs(move).max())


def fit(rows: Sequence[Row], near: Rates | None = None) -> Rates:
    """From the prior. With `near`, it begins there and keeps the slopes that it finds there, which is quicker."""
    prior, names = prior_of(rows[0].case.chip), fitted_names(rows[0].case.chip)

    def logs_of(rates: Rates) -> np.ndarray:
        return np.log([getattr(rates, name) for name in names])

    def rates_at(logs: np.ndarray) -> Rates:
        return replace(prior, **{name: float(f"{np.exp(log):.3g}") for name, log in zip(names, logs, strict=True)})

    def residuals(logs: np.ndarray) -> np.ndarray:
        return np.array([*(row.error(rates_at(logs)) for row in rows), *(_PULL * (logs - logs_of(prior)))])

    logs = logs_of(near or prior)
    for round_ in range(_MOST_ROUNDS):
        here = residuals(logs)
        if round_ == 0 or near is None:
            slopes = np.stack([(residuals(logs + step) - here) / _STEP for step in np.eye(len(logs)) * _STEP], 1)
        better = (move for move in _moves(slopes, here) if np.square(residuals(logs + move)).sum() < here @ here)
        move = next(better, np.zeros(len(logs)))
        logs = logs + move
        if np.abs(move).max() < _SETTLED:
            break
    return rates_at(logs)
