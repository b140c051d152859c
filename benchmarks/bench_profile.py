"""What estimating costs beside a plain run, and how it grows with the events."""

import numpy as np

import asc
import jumar
from benchmarks.harness import Result, best_times, cost, peak_extra_bytes
from examples.add import add
from examples.matmul_basic import matmul
from examples.softmax import softmax


def profiled(function):
    def call():
        with jumar.profile():
            function()

    return call


def tile_rows():
    import torch

    from benchmarks import bench_simd

    kernel = bench_simd.by_rows(bench_simd.softmax, "float32")
    x = torch.randn(bench_simd.ROWS, bench_simd.WIDTH).npu()
    y = torch.empty_like(x)
    return lambda: kernel(x, y)


@asc.jit
def long_loops(count, unevenness):
    """The blocks' instructions differ in length, so the simulator and the model favour different blocks."""
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 4096)
    for _ in range(count):
        asc.adds(tile, tile, 1.0, 64 + 64 * unevenness * asc.get_block_idx())
    asc.sync_all()


def memory(unevenness):
    setup = "from benchmarks.bench_profile import long_loops, profiled"
    run = f"profiled(lambda: long_loops[8]({{}}, {unevenness}))()".format
    long, short = (peak_extra_bytes(setup, run(count)) for count in (2_000_000, 200_000))
    case = f"peak memory of profiling {'uneven' if unevenness else 'even'} blocks, 10 times the instructions"
    return Result(case, long / short, f"{long / 1e6:.0f} MB against {short / 1e6:.0f} MB", at_most=1.25)


def run():
    yield from map(memory, (0, 4))
    x, y, z = (np.ones(8192 * 8192, np.float16) for _ in range(3))
    square, rows = np.ones((1024, 1024), np.float16), np.ones((4096, 1024), np.float32)
    weights = np.empty_like(rows)
    cases = {
        "add, 8192 x 8192 float16": lambda: add(x, y, z, tile=16384),
        "add, 8192 x 8192 float16, tiles of 2048": lambda: add(x, y, z, tile=2048),
        "matmul, 1024 cubed": lambda: matmul(square, square),
        "library softmax, 4096 x 1024": lambda: softmax(rows, weights),
        "TileLang SIMD softmax, 4096 x 1024": tile_rows(),
    }
    for name, plain in cases.items():
        yield cost(f"profile {name} / plain run", *best_times(profiled(plain), plain, rounds=3), at_most=5)

    def first(count):
        return profiled(lambda: add(x[:count], y[:count], z[:count], tile=256))

    many, few = best_times(first(1 << 26), first(1 << 23), rounds=3)
    yield cost("profile 8 times the events / 8 runs", many, 8 * few, at_most=1.25)
