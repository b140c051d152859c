"""Least squares on the logarithms of the times, by Gauss-Newton steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.calibration.cases import Case
from benchmarks.calibration.replay import Recording, WholeRun
from jumar.timeline.rates import Rates, rates_of

START = {
    "gm_efficiency": 0.9,
    "write_cost": 1.25,
    "short_copy_cost": 0.5,
    "latency_ns": 250,
    "port_bytes_per_cycle": 100,
    "hit_ns": 1.5,
    "miss_ns": 3,
    "crowded_ns": 5,
    "vector_request_cost": 1.25,
}
"""For either chip. Every fit is pulled gently towards it, so a constant that no row speaks of ends here."""
_PULL = 0.05
_STEP = 0.05
_LONGEST_MOVE = 0.4
_SETTLED = 0.03
_ROUNDS = 4


def _rates(case: Case, logs: np.ndarray) -> Rates:
    values = {name: float(f"{value * np.exp(log):.3g}") for (name, value), log in zip(START.items(), logs, strict=True)}
    return replace(rates_of(case.chip), **values)


class Row:
    """A case's sample, scaled to the whole kernel as the two compare under the starting constants."""

    def __init__(self, case: Case) -> None:
        self.case, self._recording, self._times = case, Recording(case), {}
        start = _rates(case, np.zeros(len(START)))
        whole = WholeRun(case, [start])
        self._overhead = whole.models[0].overhead_us
        self._scale = (whole.times_us[0] - self._overhead) / self._recording.time_us(start)

    def error(self, logs: np.ndarray) -> float:
        rates = _rates(self.case, logs)
        if rates not in self._times:
            self._times[rates] = self._overhead + self._scale * self._recording.time_us(rates)
        return float(np.log(self._times[rates] / self.case.measured_us))


def fit(rows: Sequence[Row], near: Rates | None = None) -> Rates:
    """With `near`, the search begins there and keeps the slopes that it finds there, which is far quicker."""

    def residuals(logs: np.ndarray) -> np.ndarray:
        return np.array([*(row.error(logs) for row in rows), *(_PULL * logs)])

    logs = np.log([getattr(near, name) / value if near else 1.0 for name, value in START.items()])
    for round_ in range(_ROUNDS):
        here = residuals(logs)
        if round_ == 0 or near is None:
            slopes = np.stack([(residuals(logs + step) - here) / _STEP for step in np.eye(len(START)) * _STEP], 1)
        move = np.clip(np.linalg.lstsq(slopes, -here, rcond=None)[0], -_LONGEST_MOVE, _LONGEST_MOVE)
        if near and np.abs(move).max() < _SETTLED:
            break
        tried = [logs + move * part for part in (1, 0.4, 0)]
        logs = min(tried, key=lambda each: np.square(residuals(each)).sum())
    return _rates(rows[0].case, logs)
