"""A workload's figures on the simulator. None of them depends on the host."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import jumar
from jumar import ops
from jumar.chips import Pipe, chip_named
from jumar.ops.suite.baseline import Figures
from jumar.ops.suite.inputs import Call, moved
from jumar.sim import events
from jumar.sim.run import observers


@dataclass(frozen=True)
class Measurement:
    figures: Figures
    bandwidth_share: float
    """Of global memory's own bandwidth. Results that are still in L2 when the kernel ends do not count."""


class _Tally(observers.Observer, observers.Watch):
    is_timing = True

    def __init__(self) -> None:
        self.instructions = np.zeros(len(Pipe), np.int64)
        self.vector_millicycles = 0

    def begin(self, launch: Any) -> observers.Watch:
        return self

    def consume(self, batch: np.ndarray) -> None:
        retired = batch[batch["kind"] == events.Kind.RETIRE]
        self.instructions += np.bincount(retired["pipe"], minlength=len(Pipe))
        # A vector function is one instruction of its pipe, so the cycles of its busiest unit stand for what it holds.
        vector = retired[retired["pipe"] == Pipe.V]
        self.vector_millicycles += int(np.max([vector[unit] for unit in ("address", "host", "nbytes")], axis=0).sum())


def measure(name: str, call: Call) -> Measurement:
    args, kwargs = moved(call.arguments(), "npu")
    tally = _Tally()
    with jumar.profile() as profile, observers.observing(tally):
        getattr(ops, name)(*args, **kwargs)
    (launch,) = profile.launches
    figures = {
        "read_bytes": launch.traffic.read_bytes,
        "written_bytes": launch.traffic.written_bytes,
        "instructions": {pipe.name: int(tally.instructions[pipe]) for pipe in Pipe if tally.instructions[pipe]},
        "vector_cycles": tally.vector_millicycles // 1000,
        "estimated_time_us": round(launch.time_us, 2),
    }
    bytes_per_us = chip_named(launch.chip).gm_bytes_per_s / 1e6
    return Measurement(figures, launch.traffic.gm_bytes / launch.time_us / bytes_per_us)
