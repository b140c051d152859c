"""Register functions that are bound by arithmetic, against PyTorch on the same threads."""

from functools import partial

import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from benchmarks.bench_check import against_plain
from benchmarks.harness import best_times, speed

jumar.activate()

S = T.simd
ROWS, WIDTH, TILE_ROWS, CORES, LANES = 4096, 1024, 8, 64, 64
FP8_MAX = 448.0


def by_rows(body, dtype):
    @T.prim_func
    def kernel(x: T.Tensor((ROWS, WIDTH), "float32"), y: T.Tensor((ROWS, WIDTH), dtype)):
        with T.Kernel(CORES) as core:
            source = T.alloc_shared((TILE_ROWS, WIDTH), "float32")
            result = T.alloc_shared((TILE_ROWS, WIDTH), dtype)
            for turn in T.Pipelined(ROWS // TILE_ROWS // CORES, num_stages=2):
                first = (turn * CORES + core) * TILE_ROWS
                T.copy(x[first : first + TILE_ROWS, :], source)
                with T.SimdVF():
                    for row in range(TILE_ROWS):
                        body(source, result, row)
                T.copy(result, y[first : first + TILE_ROWS, :])

    return tilelang.compile(kernel, target="ascend")


@T.macro
def softmax(source, result, row):
    peaks, sums = S.alloc_var("float32"), S.alloc_var("float32")
    peaks = S.vld(source[row, 0])
    for column in range(LANES, WIDTH, LANES):
        peaks = S.vmax(peaks, S.vld(source[row, column]))
    peak = S.vdupv(S.vcmax(peaks))
    sums = S.vdup(0.0, "float32")
    for column in range(0, WIDTH, LANES):
        weights = S.vexpdif(S.vld(source[row, column]), peak)
        sums = S.vadd(sums, weights)
        S.vsts(result[row, column], weights)
    scale = S.vdiv(S.vdup(1.0, "float32"), S.vdupv(S.vcadd(sums)))
    S.mem_bar("VST_VLD")
    for column in range(0, WIDTH, LANES):
        S.vsts(result[row, column], S.vmul(S.vld(result[row, column]), scale))


@T.macro
def quantize(source, result, row):
    for column in range(0, WIDTH, LANES):
        values = S.vld(source[row, column])
        scaled = S.vdiv(S.vmuls(values, FP8_MAX), S.vdupv(S.vcmax(S.vabs(values))))
        S.vsts(result[row, column], S.vcvt(scaled, "float8_e4m3fn"), dist="PK4_B32")


def torch_quantize(x):
    groups = x.view(-1, LANES)
    return (groups * FP8_MAX / groups.abs().amax(1, keepdim=True)).to(torch.float8_e4m3fn).view_as(x)


def run():
    x = torch.randn(ROWS, WIDTH)
    cases = {
        "softmax": (softmax, "float32", lambda: torch.softmax(x, -1)),
        "fp8 cast with a scale per 64": (quantize, "float8_e4m3fn", lambda: torch_quantize(x)),
    }
    for name, (body, dtype, native) in cases.items():
        kernel, expected = by_rows(body, dtype), native()
        arguments = x.npu(), torch.empty_like(expected).npu()
        times = best_times(partial(kernel, *arguments), native)
        torch.testing.assert_close(arguments[1].cpu().float(), expected.float(), rtol=1e-5, atol=0)
        yield speed(f"TileLang SIMD {name}, {ROWS} x {WIDTH} / PyTorch", *times)
        yield against_plain(f"TileLang SIMD {name}, {ROWS} x {WIDTH}", partial(kernel, *arguments), at_most=6)
