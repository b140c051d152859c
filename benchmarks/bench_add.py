"""The simulator's own overheads, on the add example: throughput, threads, start-up, launches and scaling."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import torch

import asc
from benchmarks.harness import Result, best_times, cost, has_pallas, peak_extra_bytes, speed, threads
from examples.add import add, add_kernel

M = 1 << 20
FIRST_RESULT = "import numpy as np, examples.add as e; x = np.ones(8192, 'f'); e.add(x, x, x.copy())"


def operands(count: int) -> list[np.ndarray]:
    return [torch.rand(count).numpy() for _ in range(3)]


@asc.jit
def add_again(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiles: int, passes: int):
    for _ in range(passes):
        add_kernel(x, y, z, tiles, 8192)


def throughput() -> Result:
    x, y, z = operands(16 * M)
    a, b, c = map(torch.from_numpy, (x, y, z))
    times = best_times(lambda: add(x, y, z), lambda: torch.add(a, b, out=c))
    return speed("fp32 add, 16M elements, speed against `torch.add(out=)`", *times, at_least=0.7)


def two_threads() -> Result:
    x, y, z = operands(8 * 8192)

    def on(count: int) -> None:
        with threads(count):
            add_again[8](x, y, z, 8, 500)

    times = best_times(lambda: on(2), lambda: on(1))
    return speed("the add in cache (64K elements, 500 passes), 2 threads against 1", *times, at_least=1.6)


def cold_start() -> Result:
    def run(code: str) -> None:
        with tempfile.TemporaryDirectory() as cache:
            # Python's own bytecode is allowed, as NumPy has it and any installed package would.
            environment = {**os.environ, "JUMAR_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
            subprocess.run([sys.executable, "-c", code], env=environment, check=True)

    times = best_times(lambda: run(FIRST_RESULT), lambda: run("import numpy"), rounds=3)
    return cost("a new process to its first result, empty cache, against `import numpy`", *times, at_most=8)


def warm_launch() -> Result:
    x, y, z = operands(256)
    times = best_times(lambda: add_kernel[1](x, y, z, 1, 256), lambda: np.add(x, y, out=z), calls=2000)
    return cost("a warm launch on 256 floats, against `np.add`", *times, at_most=150)


def scaling() -> Iterator[Result]:
    small, large = operands(16 * M), operands(160 * M)
    times = best_times(lambda: add(*large), lambda: add(*small), rounds=3)
    yield cost("ten times the data (160M elements), time", *times, at_most=12)
    setup = "import numpy as np, examples.add as e; x = np.ones({}, 'f'); z = x.copy()"
    more, less = (peak_extra_bytes(setup.format(count * M), "e.add(x, x, z)") for count in (160, 16))
    yield Result(
        "ten times the data, extra memory", more / less, f"{more / M:.0f} MB against {less / M:.0f} MB", at_most=1.5
    )


def compile_time() -> Result:
    def compile_with(instructions: int) -> None:
        @asc.jit
        def chain(x: asc.GlobalAddress, count: asc.ConstExpr[int]):
            local = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, 8192)
            for step in asc.static_range(count):
                asc.adds(local[step * 8 :], local[step * 8 :], salt + step, 64)

        salt = float(np.random.default_rng().random())  # so that the disk cache has not seen it
        chain[1](np.zeros(8, np.float32), instructions)

    times = best_times(lambda: compile_with(500), lambda: compile_with(50), rounds=7)
    return cost("compiling 500 instructions, against 50", *times, at_most=12)


def against_pallas() -> Result:
    from benchmarks.pallas import pallas_add

    x, y, z = operands(4 * M)
    times = best_times(lambda: add(x, y, z), pallas_add(x, y), rounds=2)
    return speed("the add at 4M elements, speed against Pallas in TPU interpret mode", *times, at_least=500)


def run() -> Iterator[Result]:
    yield throughput()
    yield two_threads()
    yield cold_start()
    yield warm_launch()
    yield from scaling()
    yield compile_time()
    if has_pallas():
        yield against_pallas()
