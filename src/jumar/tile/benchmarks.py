"""What TileLang's benchmark helpers report on the simulator: the timeline's estimate, never the host's time."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jumar
from jumar import settings

_CALLER = 4
"""From a warning here, past the seam and TileLang's own frames."""


@dataclass(frozen=True)
class KernelEstimate:
    """What `do_bench` gives for `msprof_detail`, without the pipes' shares; `jumar profile` has those."""

    dur_ns: float

    @property
    def dur_us(self) -> float:
        return self.dur_ns / 1e3

    @property
    def aiv_total_cycles(self) -> float:
        return self.dur_ns / 1e9 * settings.chip(settings.TILE_CHIP).clock_hz

    aic_total_cycles = aiv_total_cycles

    def tflops(self, flops: float) -> float:
        return flops / self.dur_ns / 1e3

    def gbps(self, nbytes: float) -> float:
        return nbytes / self.dur_ns


def estimate(original: Callable[..., Any], function: Callable[[], Any], **options: Any) -> Any:
    """Milliseconds, as `do_bench` gives them. One run is enough, since an estimate does not vary."""
    with jumar.profile() as profile:
        function()
    if profile.launches:
        milliseconds = sum(launch.time_us for launch in profile.launches) / 1000
        warnings.warn("do_bench gives Jumar's estimate for the chip, not a measurement", RuntimeWarning, _CALLER)
    else:
        milliseconds = math.nan
        warnings.warn("do_bench gives NaN: only kernels have an estimate, and none ran", RuntimeWarning, _CALLER)
    if options["backend"] == "msprof_detail":
        return KernelEstimate(milliseconds * 1e6)
    quantiles = options["quantiles"]
    return [milliseconds] * len(quantiles) if quantiles and len(quantiles) > 1 else milliseconds


def wall_clock(original: Callable[..., Any], *args: Any, **options: Any) -> Any:
    message = "do_bench(backend='wall') times the simulator on this host, which says nothing about the card"
    warnings.warn(message, RuntimeWarning, _CALLER)
    return original(*args, **options)
