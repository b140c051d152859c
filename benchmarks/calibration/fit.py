"""Least squares on the logarithms of the times, by the Levenberg-Marquardt method."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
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
    "short_request_cost": 0.5,
    "l2_latency_ns": 150,
    "gm_latency_ns": 100,
    "port_bytes_per_cycle": 100,
    "hit_ns": 1.5,
    "miss_ns": 3,
    "turn_ns": 0.2,
}
_BORROWED = {"Ascend910B1": ("short_copy_cost",), "Ascend950PR": ("gm_latency_ns", "short_request_cost")}
"""What a chip's own rows cannot tell, so that it has the other chip's."""

_PULL = 0.05
_STEP = 0.05
_DAMPINGS = (0, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_LONGEST_MOVE = 0.7
_SETTLED = 0.02
_PROGRESS = 0.97
"""A step counts if it leaves no more than this share of the squared error."""
_MOST_ROUNDS = 12


def fitted_names(chip: Chip) -> list[str]:
    return [name for name in _GUESSES if name not in _BORROWED[chip.name]]


def prior_of(chip: Chip) -> Rates:
    """Every fit is pulled gently towards this, so a constant that no row speaks of ends here.

    The first chip has guesses. Another has the first one's shipped constants, which none of its own rows has shaped.
    """
    start = _GUESSES if chip == _FIRST_CHIP else vars(rates_of(_FIRST_CHIP))
    return replace(rates_of(chip), **{name: start[name] for name in fitted_names(chip)})


class Row:
    """A case's sample, scaled to the whole kernel as the two compare under the shipped constants."""

    def __init__(self, case: Case) -> None:
        self.case, self._recording, self._times = case, Recording(case), {}
        shipped = rates_of(case.chip)
        whole = WholeRun(case, [shipped])
        self._overhead = whole.models[0].overhead_us
        self._scale = (whole.times_us[0] - self._overhead) / self._recording.time_us(shipped)

    def time_us(self, rates: Rates) -> float:
        if rates not in self._times:
            self._times[rates] = self._overhead + self._scale * self._recording.time_us(rates)
        return self._times[rates]

    def error(self, rates: Rates) -> float:
        return float(np.log(self.time_us(rates) / self.case.measured_us))


def _moves(slopes: np.ndarray, residuals: np.ndarray) -> Iterator[np.ndarray]:
    """Ever more cautious steps."""
    curvature, gradient = slopes.T @ slopes, slopes.T @ residuals
    for damping in _DAMPINGS:
        move = np.linalg.solve(curvature + damping**2 * np.eye(len(gradient)), -gradient)
        yield move * min(1, _LONGEST_MOVE / np.abs(move).max())


class Fit:
    """It begins at the shipped constants, and leaves them alone if no step improves on them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, chip = rows, rows[0].case.chip
        self._prior, self._names = prior_of(chip), fitted_names(chip)
        self._logs = self._logs_of(rates_of(chip))
        for _ in range(_MOST_ROUNDS):
            self._here = self._residuals(self._logs)
            steps = np.eye(len(self._logs)) * _STEP
            self._slopes = np.stack([(self._residuals(self._logs + step) - self._here) / _STEP for step in steps], 1)
            moves = (move for move in _moves(self._slopes, self._here) if np.abs(move).max() >= _SETTLED)
            move = next((move for move in moves if self._improves(move)), None)
            if move is None:
                break
            self._logs = self._logs_of(self._rates_at(self._logs + move))
        self.rates = self._rates_at(self._logs)

    def _logs_of(self, rates: Rates) -> np.ndarray:
        return np.log([getattr(rates, name) for name in self._names])

    def _rates_at(self, logs: np.ndarray) -> Rates:
        values = (float(f"{np.exp(log):.3g}") for log in logs)
        return replace(self._prior, **dict(zip(self._names, values, strict=True)))

    def _residuals(self, logs: np.ndarray) -> np.ndarray:
        pulls = _PULL * (logs - self._logs_of(self._prior))
        return np.array([*(row.error(self._rates_at(logs)) for row in self.rows), *pulls])

    def _improves(self, move: np.ndarray) -> bool:
        return np.square(self._residuals(self._logs + move)).sum() < _PROGRESS * self._here @ self._here

    def without(self, left_out: Collection[int]) -> Rates:
        """The constants if these rows were not there, by one Gauss-Newton step. That is exact for a linear model."""
        kept = [index for index in range(len(self._here)) if index not in left_out]
        move = np.linalg.lstsq(self._slopes[kept], -self._here[kept])[0]
        return self._rates_at(self._logs + move)
