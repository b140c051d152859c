"""What the sanitizer costs: its time against a plain run's and against Pallas's race detector, and its memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

import jumar
from benchmarks.bench_add import M, operands
from benchmarks.harness import Result, best_times, cost, has_pallas, peak_extra_bytes, speed
from examples.add import add
from examples.matmul_basic import matmul
from examples.swiglu import swiglu

_SETUP = """
import numpy as np, jumar, examples.add as e, benchmarks.bench_add as b
x = np.ones({}, 'f'); z = x.copy()
def checked(launch):
    with jumar.check() as report:
        launch()
    assert not report.errors
checked(lambda: b.add_again[1](x, x, z, 1, 1))
"""


def checked(launch: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        with jumar.check() as report:
            launch()
        assert not report.findings, report

    return run


def against_plain(case: str, launch: Callable[[], object]) -> Result:
    return cost(f"{case}, checked against plain", *best_times(checked(launch), launch, rounds=5), at_most=5)


def overheads() -> Iterator[Result]:
    random = np.random.default_rng(0)
    x, y, z = operands(16 * M)
    yield against_plain("fp32 add, 16M elements", lambda: add(x, y, z))
    gates, out = random.standard_normal((4096, 8192), np.float32).astype(np.float16), np.empty((4096, 4096), np.float16)
    yield against_plain("fp16 SwiGLU, 4096 x 4096 out", lambda: swiglu(gates, out))
    a, b = random.standard_normal((2, 2048, 2048), np.float32).astype(np.float16)
    yield against_plain("fp16 matmul, 2048 cubed", lambda: matmul(a, b))


def memory() -> Iterator[Result]:
    """On two blocks, so that the number of cores whose memories are in use stays the same."""

    def extra(count: int, passes: int) -> int:
        work = f"checked(lambda: b.add_again[2](x, x, z, {count * M // 8192}, {passes}))"
        # A peak of two megabytes varies by a quarter from run to run, so each figure is the largest of three.
        return max(peak_extra_bytes(_SETUP.format(count * M), work) for _ in range(3))

    usual = extra(16, 1)
    for case, more, at_most in (("instructions on the same bytes", extra(16, 10), 1.2), ("bytes", extra(160, 1), 10)):
        detail = f"{more / M:.1f} MB against {usual / M:.1f} MB"
        yield Result(f"the checked add, extra memory for ten times the {case}", more / usual, detail, at_most=at_most)


def against_pallas() -> Result:
    from benchmarks.pallas import pallas_add

    x, y, z = operands(4 * M)
    times = best_times(checked(lambda: add(x, y, z)), pallas_add(x, y, detect_races=True), rounds=1)
    return speed("the checked add at 4M elements, speed against Pallas with race detection", *times, at_least=200)


def run() -> Iterator[Result]:
    yield from overheads()
    yield from memory()
    if has_pallas():
        yield against_pallas()
