"""The same Ascend C kernels under an installed CANN's headers, against Jumar's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import jumar
from asc.lib import host
from benchmarks.bench_add import M, operands
from benchmarks.bench_cpp import EXAMPLE
from benchmarks.bench_matmul import SIZE, tiling_for
from benchmarks.harness import Result, best_times, cost

A2, A950 = "Ascend910B1", "Ascend950PR_9599"


def compared(case: str, path: Path, chip: str, launch: Callable[..., np.ndarray]) -> Result:
    """`launch(module)` gives the result."""
    theirs, ours = (jumar.load(path, chip=chip, headers=headers) for headers in ("toolkit", "jumar"))
    np.testing.assert_array_equal(launch(theirs).copy(), launch(ours))
    times = best_times(lambda: launch(theirs), lambda: launch(ours))
    return cost(f"{case} on the {chip}, the toolkit's headers against Jumar's", *times, at_most=2)


def add(chip: str) -> Result:
    x, y, z = operands(16 * M)

    def launch(module):
        module.add_floats[32](x, y, z, x.size // 32)
        return z

    return compared("fp32 add of 16M elements", EXAMPLE, chip, launch)


def matmul() -> Result:
    platform = host.get_ascendc_platform()
    a, b = np.random.default_rng(0).integers(-4, 4, (2, SIZE, SIZE)).astype(np.float16)
    c, tiling = np.empty((SIZE, SIZE), np.float32), tiling_for(platform)
    workspace = np.zeros(platform.get_lib_api_work_space_size(), np.uint8)

    def launch(module):
        module.multiply[-(-tiling.used_core_num // 2)](a, b, c, workspace, tiling)
        return c

    return compared(f"fp16 {SIZE}³ Matmul", Path(__file__).with_name("matmul.cpp"), A2, launch)


def run() -> Iterator[Result]:
    if not os.environ.get("ASCEND_HOME_PATH"):
        print("The toolkit's cases need CANN's headers, at ASCEND_HOME_PATH.", file=sys.stderr)
        return
    yield add(A2)
    yield add(A950)
    yield matmul()
