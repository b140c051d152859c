"""TileLang kernels against PyTorch on the same threads, and our compile time against TileLang's own."""

import os
import tempfile
import time

import jumar
from benchmarks.harness import best_times, cost, speed

jumar.activate()
os.environ["TILELANG_PRINT_ON_COMPILATION"] = "0"

import tilelang  # noqa: E402
import tilelang.ascend.language as T  # noqa: E402
import torch  # noqa: E402

ELEMENTS = 1 << 24
SIDE = 2048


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


def timed_compile(name, function):
    """TileLang's lowering is timed alone, and then again as part of a compilation with nothing cached."""
    with tilelang.tvm.target.Target("ascend"):
        (lowering,) = best_times(lambda: tilelang.lower(function, target="ascend"), rounds=1)
    start = time.perf_counter()
    kernel = tilelang.compile(function)
    return kernel, cost(f"{name}: our compile time / TileLang's", time.perf_counter() - start - lowering, lowering, 1)


def add_cases():
    x, y, z = (torch.randn(ELEMENTS) for _ in range(3))
    arguments = x.npu(), y.npu(), z.npu()
    for name, in_threads, target in (("TileLang SIMD add", False, 0.6), ("TileLang SIMT add", True, 0.4)):
        kernel, compiling = timed_compile(name, add(in_threads))
        arguments[2].zero_()
        times = best_times(lambda kernel=kernel: kernel(*arguments), lambda: torch.add(x, y, out=z))
        assert torch.equal(arguments[2].cpu(), z)
        yield speed(f"{name}, 16M / torch.add", *times, target)
        yield compiling


def matmul_cases():
    a, b = (torch.randn(SIDE, SIDE).bfloat16() for _ in range(2))
    wide_a, wide_b, c = a.float(), b.float(), torch.empty(SIDE, SIDE)
    arguments = a.npu(), b.npu(), c.npu()
    kernel, compiling = timed_compile("TileLang GEMM", matmul())
    times = best_times(lambda: kernel(*arguments), lambda: torch.matmul(wide_a, wide_b.T, out=c))
    torch.testing.assert_close(arguments[2].cpu(), c, atol=1e-2, rtol=1e-4)
    yield speed("TileLang bf16 GEMM, 2048³ / torch.matmul in fp32", *times, 0.5)
    yield compiling


def run():
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["JUMAR_CACHE_DIR"] = empty_cache
        yield from add_cases()
        yield from matmul_cases()
