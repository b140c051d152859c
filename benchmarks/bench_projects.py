"""An operator project: what a call costs beyond its launch."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import jumar
from benchmarks.bench_add import operands
from benchmarks.harness import Result, best_times, cost
from examples.add import add_kernel


def warm_call() -> Result:
    """Every call infers its output, makes it, and runs the tiling function."""
    x, y, z = operands(256)
    scaled_add = jumar.load_op(Path(__file__).parents[1] / "examples" / "cpp" / "scaled_add")
    times = best_times(lambda: scaled_add(x, y, alpha=2.0), lambda: add_kernel[1](x, y, z, 1, 256), calls=1000)
    return cost("a warm call of an operator project, tiling included, against an `asc` launch", *times, at_most=5)


def run() -> Iterator[Result]:
    yield warm_call()
