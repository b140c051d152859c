"""TileLang kernels against PyTorch on the same threads, and our compile time against TileLang's own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import jumar
from benchmarks.harness import best_times, cost, speed

jumar.activate()
os.environ["TILELANG_PRINT_ON_COMPILATION"] = "0"

import tilelang  # noqa: E402
import tilelang.ascend.language as T  # noqa: E402
import torch  # noqa: E402

ELEMENTS = 1 << 24
SIDE = 2048
PROCESSES = 7


def add(in_threads, chunk=8192, cores=64):
    shape = (ELEMENTS,)

    @T.prim_func
    def add(x: T.Tensor(shape, "float32"), y: T.Tensor(shape, "float32"), z: T.Tensor(shape, "float32")):
        with T.Kernel(cores) as core:
            left = T.alloc_shared((chunk,), "float32")
            right = T.alloc_shared((chunk,), "float32")
            total = T.alloc_shared((chunk,), "float32")
            for turn in T.Pipelined(ELEMENTS // cores // chunk, num_stages=2):
                first = core * (ELEMENTS // cores) + turn * chunk
                T.copy(x[first], left)
                T.copy(y[first], right)
                with T.SimtVF(threads=1024) if in_threads else T.SimdVF():
                    for i in T.Parallel(chunk):
                        total[i] = left[i] + right[i]
                T.copy(total, z[first])

    return add


def matmul(tile=256, cores=32):
    shape, across = (SIDE, SIDE), SIDE // tile

    @T.prim_func
    def matmul(a: T.Tensor(shape, "bfloat16"), b: T.Tensor(shape, "bfloat16"), c: T.Tensor(shape, "float32")):
        with T.Kernel(cores) as core:
            rows = T.alloc_l1((tile, tile), "bfloat16")
            columns = T.alloc_l1((tile, tile), "bfloat16")
            product = T.alloc_l0c((tile, tile), "float32")
            for i, j in T.Persistent([across, across], cores, core):
                for k in T.Pipelined(across, num_stages=2):
                    T.copy(a[i * tile, k * tile], rows)
                    T.copy(b[j * tile, k * tile], columns)
                    T.gemm(rows, columns, product, transpose_B=True, clear_accum=k == 0)
                T.copy(product, c[i * tile, j * tile])

    return matmul


KERNELS = {
    "TileLang SIMD add": lambda: add(in_threads=False),
    "TileLang SIMT add": lambda: add(in_threads=True),
    "TileLang GEMM": matmul,
}


def compile_seconds(function):
    """Ours and TileLang's. Its lowering is timed alone, once warm, and then again as part of a compilation."""
    with tilelang.tvm.target.Target("ascend"):
        (lowering,) = best_times(lambda: tilelang.lower(function, target="ascend"), rounds=1)
    start = time.perf_counter()
    tilelang.compile(function)
    return time.perf_counter() - start - lowering, lowering


def compile_in_new_process():
    """Every kernel, in order, from an empty cache. So the first also pays for the simulator's own code."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "JUMAR_CACHE_DIR": cache}
        output = subprocess.check_output([sys.executable, "-m", __name__], env=environment)
    return json.loads(output.splitlines()[-1])


def compile_cases():
    """A cold compilation happens once in a process, so the process with the median ratio counts."""
    runs = [compile_in_new_process() for _ in range(PROCESSES)]
    for name in KERNELS:
        results = [cost(f"{name}: our compile time / TileLang's", *run[name], at_most=1) for run in runs]
        results.sort(key=lambda result: result.ratio)
        median, spread = results[PROCESSES // 2], f"{results[0].ratio:.2f}x to {results[-1].ratio:.2f}x"
        yield replace(median, detail=f"{median.detail}; {spread} over {PROCESSES} processes")


def add_cases():
    x, y, z = (torch.randn(ELEMENTS) for _ in range(3))
    arguments = x.npu(), y.npu(), z.npu()
    for name, target in (("TileLang SIMD add", 0.7), ("TileLang SIMT add", 0.4)):
        kernel = tilelang.compile(KERNELS[name]())
        arguments[2].zero_()
        times = best_times(lambda kernel=kernel: kernel(*arguments), lambda: torch.add(x, y, out=z))
        assert torch.equal(arguments[2].cpu(), z)
        yield speed(f"{name}, 16M / torch.add", *times, target)


def matmul_case():
    a, b = (torch.randn(SIDE, SIDE).bfloat16() for _ in range(2))
    wide_a, wide_b, c = a.float(), b.float(), torch.empty(SIDE, SIDE)
    arguments, kernel = (a.npu(), b.npu(), c.npu()), tilelang.compile(matmul())
    times = best_times(lambda: kernel(*arguments), lambda: torch.matmul(wide_a, wide_b.T, out=c))
    torch.testing.assert_close(arguments[2].cpu(), c, atol=1e-2, rtol=1e-4)
    return speed("TileLang bf16 GEMM, 2048³ / torch.matmul in fp32", *times, 0.5)


def run():
    yield from add_cases()
    yield matmul_case()
    yield from compile_cases()


if __name__ == "__main__":
    print(json.dumps({name: compile_seconds(make()) for name, make in KERNELS.items()}))
