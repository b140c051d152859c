"""What a profile says about one launch. Every time is an estimate, in microseconds."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from jumar.chips import KernelType

DISCLAIMER = "Estimated by a model of the chip, not measured on one."


@dataclass(frozen=True)
class PipeLoad:
    busy_us: float
    """The mean over the cores that used the pipe."""
    by_core_us: dict[str, float]
    """Likewise, for the cube cores (AIC) and the vector cores (AIV) apart."""
    load: float
    """The larger of those, as a share of the launch's time."""


@dataclass(frozen=True)
class Line:
    """One source line on one pipe, as a mean over the cores of its kind that used the pipe."""

    file: str
    line: int
    pipe: str
    busy_us: float
    stall_us: float
    """The pipe was idle here, waiting for another pipe, core or rank."""


@dataclass(frozen=True)
class Traffic:
    read_bytes: int
    written_bytes: int
    """What the copies ask for."""
    gm_bytes: int
    """What reaches global memory itself, past L2."""
    l2_hit_rate: float
    """Of the bytes read."""
    bandwidth_share: float
    """The bytes read and written per second, over the chip's published bandwidth. L2 can lift it above 1."""


@dataclass(frozen=True)
class Roofline:
    time_us: float
    """The least time for this traffic and arithmetic, at the published peak of the whole chip."""
    limit: str
    """GM, L2, cube or vector."""
    share: float
    """That time over the estimate; 1 is on the roof."""


@dataclass(frozen=True)
class Advice:
    message: str
    file: str = ""
    line: int = 0


class Site(NamedTuple):
    file: str
    line: int
    call: str
    """Empty for scalar code."""


@dataclass(frozen=True, eq=False)
class MemoryMap:
    """What the first block does with one local memory."""

    name: str
    capacity: int
    uses: dict[tuple[str, int], np.ndarray]
    """The `Use` of each cell, by file and line."""


@dataclass(frozen=True, eq=False)
class Detail:
    """What the trace and the page draw. It is no part of the public interface."""

    kernel_type: KernelType
    sites: list[Site]
    spans: np.ndarray
    maps: list[MemoryMap]


@dataclass(frozen=True)
class Launch:
    kernel: str
    chip: str
    blocks: int
    rank: int
    time_us: float
    overhead_us: float
    """The part of that time before the cores start."""
    bound: str
    """The busiest pipe."""
    pipes: dict[str, PipeLoad]
    lines: list[Line]
    traffic: Traffic
    roofline: Roofline
    advice: list[Advice]
    calibrated: bool
    notes: list[str]
    """Why this estimate deserves less trust than others."""
    left_out: str
    """What the trace omits; the figures always cover the whole launch."""
    detail: Detail = field(repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        return _plain({name: value for name, value in vars(self).items() if name != "detail"})


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return _plain(vars(value))
    return round(value, 4) if isinstance(value, float) else value


def place_of(where: Site | Line | Advice) -> str:
    return f"{os.path.basename(where.file)}:{where.line}"
