"""The measured kernels that use the 950's register functions, in TileLang."""

from functools import cache

import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from benchmarks.calibration.kernels import GELU_CUBIC, GELU_SCALE

jumar.activate()

S = T.simd
CORES, TILE_ROWS, TILE_COLS = 64, 2, 4096


@T.macro
def gelu(x):
    inner = S.vadd(S.vmuls(S.vmul(S.vmul(x, x), x), GELU_CUBIC), x)
    return S.vdiv(x, S.vadds(S.vexp(S.vmuls(inner, GELU_SCALE)), 1.0), precision="ftz_true")


@T.macro
def bell(x):
    shifted = S.vadds(x, 1.0)
    return S.vexp(S.vadds(S.vmuls(S.vmul(shifted, shifted), -0.5), 2.0))


@T.macro
def gelu_and_bell(x):
    activated = gelu(x)
    return bell(activated)


@T.macro
def sweep(function, source, result, lanes):
    active = S.pset(32, f"PAT_VL{lanes}")
    for row in range(TILE_ROWS):
        for column in range(0, TILE_COLS, lanes):
            x = S.vld(source[row, column])
            y = function(x)
            S.vsts(result[row, column], y, active)


@cache
def elementwise(rows, first, second=None, lanes=64):
    """`first` and then `second`, each in a loop of its own, over `rows` rows of 8192 floats."""
    core_rows = rows // (CORES // 2)

    @T.prim_func
    def kernel(x: T.Tensor((rows, 2 * TILE_COLS), "float32"), y: T.Tensor((rows, 2 * TILE_COLS), "float32")):
        with T.Kernel(CORES) as core:
            source = T.alloc_shared((TILE_ROWS, TILE_COLS), "float32")
            result = T.alloc_shared((TILE_ROWS, TILE_COLS), "float32")
            T.annotate_buffer_versions({source: 2, result: 2})
            for turn in T.Pipelined(core_rows // TILE_ROWS, num_stages=2):
                top, left = core // 2 * core_rows + turn * TILE_ROWS, core % 2 * TILE_COLS
                T.copy(x[top : top + TILE_ROWS, left : left + TILE_COLS], source)
                with T.SimdVF():
                    sweep(first, source, result, lanes)
                    if second is not None:
                        S.mem_bar("VST_VLD")
                        sweep(second, result, result, lanes)
                T.copy(result, y[top : top + TILE_ROWS, left : left + TILE_COLS], l2_cache_ctrl="NORMAL_FV")

    return tilelang.compile(kernel, target="ascend")


def run(rows, *stages, lanes=64):
    x = torch.empty(rows, 2 * TILE_COLS, device="npu")
    elementwise(rows, *stages, lanes=lanes)(x, torch.empty_like(x))
