"""What the sanitizer costs: its time against a plain run's and against Pallas's race detector, and its memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import jumar
from benchmarks.bench_add import M, add_again, operands
from benchmarks.harness import Result, best_times, cost, has_pallas, peak_extra_bytes, speed, threads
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


def against_plain(case: str, launch: Callable[[], object], at_most: float = 2) -> Result:
    """The detail also gives the ratio to a plain run on one thread, since a checked one runs its cores on one."""

    def alone() -> None:
        with threads(1):
            launch()

    ours, plain, single = best_times(checked(launch), launch, alone, rounds=5)
    result = cost(f"{case}, checked against plain", ours, plain, at_most)
    return replace(result, detail=f"{result.detail}; {ours / single:.2g}x a plain run on one thread")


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


def _observed(is_checked: bool) -> str:
    return f"with {'jumar.check' if is_checked else 'contextlib.nullcontext'}():"


def peak_against_plain(case: str, setup: str, work: str) -> Result:
    """`work` is the indented body of a `with` block."""
    setup = f"{_SETUP.format(8192)}import contextlib\nb.add_again[1](x, x, z, 1, 1)\n{setup}"
    ours, plain = (peak_extra_bytes(setup, f"{_observed(is_checked)}\n{work}") for is_checked in (True, False))
    detail = f"{ours / M:.0f} MB against {plain / M:.0f} MB"
    return Result(f"{case}, extra memory checked against plain", ours / plain, detail, at_most=1.5)


def lifetimes() -> Iterator[Result]:
    fresh = f"x = np.ones({16 * M}, 'f'); b.add_again[1](x, x, x, 1, 1); del x"
    yield peak_against_plain("40 launches on fresh 64 MB arrays", "", f"  for _ in range(40): {fresh}")
    unused = f"unused = torch.empty({128 * M}, device='npu')"
    setup = "jumar.activate()\nimport torch\ntorch.zeros(1, device='npu')"
    yield peak_against_plain("one of them beside an unused 512 MB `torch.empty`", setup, f"  {unused}; {fresh}")


def unused_tensors() -> Result:
    jumar.activate()
    import torch

    x, y, z = operands(8192)
    launch = checked(lambda: add_again[1](x, y, z, 1, 1))
    [alone] = best_times(launch, calls=20)
    unused = [torch.empty(64, device="npu") for _ in range(20_000)]
    [beside] = best_times(launch, calls=20)
    return cost(f"a checked launch beside {len(unused):,} unused `torch.empty`, against none", beside, alone, 1.5)


def against_pallas() -> Result:
    from benchmarks.pallas import pallas_add

    x, y, z = operands(4 * M)
    times = best_times(checked(lambda: add(x, y, z)), pallas_add(x, y, detect_races=True), rounds=1)
    return speed("the checked add at 4M elements, speed against Pallas with race detection", *times, at_least=200)


def run() -> Iterator[Result]:
    yield from overheads()
    yield from memory()
    yield from lifetimes()
    yield unused_tensors()
    if has_pallas():
        yield against_pallas()
