"""What a profile says about one launch. Every time is an estimate, in microseconds."""

from __future__ import annotations

from dataclasses import dataclass, field, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from jumar import sources
from jumar.chips import KernelType

DISCLAIMER = "Estimated by a model of the chip, not measured on one."
VERSION = 1
"""Of the JSON."""


@dataclass(frozen=True)
class Caller:
    file: str
    line: int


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
    callers: tuple[Caller, ...] = ()
    """For a line in a helper: the calls that led to it, innermost first. Each such chain has a `Line` of its own."""


@dataclass(frozen=True)
class Step:
    """The time that the critical path spends on one source line and pipe."""

    file: str
    line: int
    core: str
    """AIC or AIV."""
    pipe: str
    time_us: float
    callers: tuple[Caller, ...] = ()


@dataclass(frozen=True)
class Buffer:
    """Bytes `start` to `end` of a local memory, which the first block reaches under these names."""

    memory: str
    names: list[str]
    start: int
    end: int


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
    gain_us: float | None = None
    """The time that the model predicts it would save, if it can tell."""


class Site(NamedTuple):
    file: str
    line: int
    call: str
    """Empty for scalar code."""
    callers: tuple[Caller, ...] = ()


@dataclass(frozen=True, eq=False)
class MemoryMap:
    """What the first block does with one local memory."""

    name: str
    capacity: int
    uses: dict[tuple[str, int, str], np.ndarray]
    """The `Use` of each cell, by file, line and buffer."""
    buffers: list[Buffer]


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
    critical_path: list[Step] = field(default_factory=list)
    """The chain of work that ends last, summed by line, longest first. With `overhead_us`, it adds up to the time."""
    buffers: list[Buffer] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        texts: dict[str, dict[str, str]] = {}
        for each in self.lines:
            texts.setdefault(each.file, {})[str(each.line)] = sources.line(each.file, each.line).strip()
        return _plain({name: value for name, value in vars(self).items() if name != "detail"}) | {"sources": texts}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return _plain({name: item for name, item in vars(value).items() if (name, item) != ("callers", ())})
    return round(value, 4) if isinstance(value, float) else value


def place_of(where: Site | Line | Step | Advice | Caller) -> str:
    return sources.place(where.file, where.line, is_short=True)
