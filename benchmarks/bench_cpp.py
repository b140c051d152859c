"""Ascend C against `asc`: the same kernels' run times, a first and a second run, and how compile time grows."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import jumar
from asc.lib import host
from benchmarks.bench_add import FIRST_RESULT, M, operands
from benchmarks.bench_matmul import SIZE, matmul_kernel, tiling_for
from benchmarks.harness import Result, best_times, cost
from examples.add import add

EXAMPLE = Path(__file__).parents[1] / "examples" / "cpp" / "add.cpp"
_FIRST_RESULT = f"""
import jumar, numpy as np
x = np.ones(8192, 'f')
jumar.load({str(EXAMPLE)!r}).add_floats[1](x, x, x.copy(), 8192)
"""
_COUNT_PROCESSES = """
import sys
started = []
sys.addaudithook(lambda event, args: event == 'subprocess.Popen' and started.append(args))
"""
_CHAIN = """
#include "kernel_operator.h"
template <int N> __aicore__ inline void step(const AscendC::LocalTensor<float>& tile, int count) {
    if constexpr (N == 1) {
        if (count > 0) AscendC::Adds(tile[count * 8], tile, SALT, 64);
    } else {
        step<N / 2>(tile, count);
        step<N - N / 2>(tile, count + N / 2);
    }
}
extern "C" __global__ __aicore__ void chain(int count) {
    step<STEPS>(AscendC::LocalTensor<float>(AscendC::TPosition::VECCALC, 0, 32768), count);
}
"""


def throughput() -> Result:
    x, y, z = operands(16 * M)
    kernel = jumar.load(EXAMPLE).add_floats[32]
    times = best_times(lambda: kernel(x, y, z, x.size // 32), lambda: add(x, y, z))
    return cost("fp32 add of 16M elements in Ascend C, against `asc`", *times, at_most=1.2)


def matmul() -> Result:
    platform = host.get_ascendc_platform()
    a, b = (np.random.default_rng(0).standard_normal((2, SIZE, SIZE), np.float32) / 8).astype(np.float16)
    ours, theirs = np.empty((2, SIZE, SIZE), np.float32)
    workspace, tiling = np.zeros(platform.get_lib_api_work_space_size(), np.uint8), tiling_for(platform)
    blocks = -(-tiling.used_core_num // 2)
    kernel = jumar.load(Path(__file__).with_name("matmul.cpp")).multiply[blocks]
    times = best_times(
        lambda: kernel(a, b, ours, workspace, tiling), lambda: matmul_kernel[blocks](a, b, theirs, workspace, tiling)
    )
    np.testing.assert_array_equal(ours, theirs)
    return cost(f"fp16 {SIZE}³ Matmul in Ascend C, against `asc`", *times, at_most=1.2)


def _python(code: str, cache: str) -> str:
    environment = {**os.environ, "JUMAR_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def start_up() -> Iterator[Result]:
    def first_run(code: str) -> None:
        with tempfile.TemporaryDirectory() as cache:
            _python(code, cache)

    times = best_times(lambda: first_run(_FIRST_RESULT), lambda: first_run(FIRST_RESULT), rounds=3)
    yield cost("a first run of the Ascend C add, empty cache, against `asc`'s", *times, at_most=4)
    with tempfile.TemporaryDirectory() as cache:
        first, second = (int(_python(f"{_COUNT_PROCESSES}{_FIRST_RESULT}print(len(started))", cache)) for _ in range(2))
    yield Result(
        "processes that a second run starts, against the first", second / first, f"{second} of {first}", None, 0
    )


def compile_time() -> Result:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "chain.cpp")).write_text(_CHAIN)

        def compile_with(steps: int) -> None:
            salt = f"{np.random.default_rng().random():.8f}f"  # so that the disk cache has not seen it
            jumar.load(path, defines={"STEPS": steps, "SALT": salt}).chain[1](0)

        times = best_times(lambda: compile_with(2000), lambda: compile_with(200), rounds=2)
    return cost("compiling 2,000 inlined Ascend C calls, against 200", *times, at_most=12)


def run() -> Iterator[Result]:
    yield throughput()
    yield matmul()
    yield from start_up()
    yield compile_time()
