"""What would keep a host with many cores from using them. Shares are of CPU time, so two cores can measure them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from unittest import mock

import numpy as np

import asc
import jumar
from benchmarks.bench_add import M, operands
from benchmarks.harness import Result, best_times, duration, speed, threads
from examples.add import add
from examples.matmul_basic import matmul
from jumar.sim.run.launch import Launch

TILE = 8192
BLOCKS = 48


@asc.jit
def accumulate(total: asc.GlobalAddress, stride: int, rounds: int):
    tile, total_gm = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 0, TILE), asc.GlobalTensor()
    total_gm.set_global_buffer(total + asc.get_block_idx() * stride)
    asc.duplicate(tile, 1.0, TILE)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.set_atomic_add(asc.float32)
    for _ in range(rounds):
        asc.data_copy(total_gm, tile, TILE)
    asc.set_atomic_none()


def atomic_copies() -> Iterator[Result]:
    total = np.zeros(BLOCKS * TILE, np.float32)

    def on(count: int, stride: int) -> Callable[[], None]:
        def launch() -> None:
            with threads(count):
                accumulate[BLOCKS](total, stride, 100)

        return launch

    for case, stride, at_least in (("32 KB of each core's own", TILE, 1.6), ("the same 32 KB", 0, None)):
        times = best_times(on(2, stride), on(1, stride))
        yield speed(f"atomic copies to {case}, 2 threads against 1", *times, at_least=at_least)


def cpu_time(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def share(case: str, part: float, whole: float) -> Result:
    return Result(case, part / whole, f"{duration(part)} of {duration(whole)}")


def starting_threads(case: str, launch: Callable[[], object]) -> Result:
    """A launch with nothing to do is all Python, which one thread runs at a time."""
    total = np.zeros(TILE, np.float32)

    def idle() -> None:
        with threads(BLOCKS), mock.patch("jumar.sim.program._ALONE_NS", -1):
            accumulate[BLOCKS](total, 0, 0)

    part = min(cpu_time(idle) for _ in range(20))
    with threads(1):
        whole = min(cpu_time(launch) for _ in range(3))
    return share(f"{case}: serial share of a launch on {BLOCKS} threads", part, whole)


def consumer(case: str, observer: Callable[[], AbstractContextManager], launch: Callable[[], object]) -> Result:
    consume, parts = Launch.consume, []

    def observed() -> None:
        with observer():
            launch()

    def measure() -> tuple[float, float]:
        parts.clear()
        return cpu_time(observed), sum(parts)

    def timed(*arguments: object) -> None:
        parts.append(cpu_time(lambda: consume(*arguments)))

    with threads(1), mock.patch.object(Launch, "consume", timed):
        whole, part = min(measure() for _ in range(3))
    return share(f"{case} under `{observer.__name__}`: share of the events' one consumer", part, whole)


def run() -> Iterator[Result]:
    yield from atomic_copies()
    x, y, z = operands(16 * M)
    a, b = np.ones((2, 1024, 1024), np.float16)
    cases = {"fp32 add, 16M": lambda: add(x, y, z), "fp16 matmul, 1024³": lambda: matmul(a, b)}
    for case, launch in cases.items():
        yield starting_threads(case, launch)
    for observer in (jumar.check, jumar.profile):
        for case, launch in cases.items():
            yield consumer(case, observer, launch)
