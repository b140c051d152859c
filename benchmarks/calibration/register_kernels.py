"""The measured kernels that use the 950's register functions, in TileLang."""

from functools import cache

import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from benchmarks.calibration.kernels import GELU_CUBIC, GELU_SCALE, SIDE
from benchmarks.calibration.unfitted_kernels import NZ_COLS, NZ_ROWS, NZ_STRIPES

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


@cache
def to_nz(size):
    """A square matrix from ND to NZ. Each register holds a row of a tile, and a strided store scatters it."""
    width, columns, bands = size // NZ_STRIPES, NZ_COLS // SIDE, CORES // NZ_STRIPES
    across, down = width // NZ_COLS, -(-size // NZ_ROWS)

    @T.prim_func
    def kernel(x: T.Tensor((size, size), "float16"), y: T.Tensor((size // SIDE, size * SIDE), "float16")):
        with T.Kernel(CORES) as core:
            plain = T.alloc_shared((NZ_ROWS, NZ_COLS), "float16")
            fractal = T.alloc_shared((columns, NZ_ROWS * SIDE), "float16")
            T.annotate_buffer_versions({plain: 2, fractal: 2})
            band = core // NZ_STRIPES
            for turn in T.Pipelined(T.ceildiv(down - band, bands) * across, num_stages=2):
                # The last tile overlaps the one above it, so that all have one height.
                top = T.min((band + turn // across * bands) * NZ_ROWS, size - NZ_ROWS)
                left = core % NZ_STRIPES * width + turn % across * NZ_COLS
                T.copy(x[top : top + NZ_ROWS, left : left + NZ_COLS], plain)
                with T.SimdVF():
                    for row in range(NZ_ROWS):
                        S.vsstb(S.vld(plain[row, 0]), fractal[0, row * SIDE], NZ_ROWS << 16)
                T.copy(fractal, y[left // SIDE, top * SIDE], l2_cache_ctrl="NORMAL_FV")

    return tilelang.compile(kernel, target="ascend")


def run_to_nz(size):
    x = torch.empty(size, size, dtype=torch.float16, device="npu")
    to_nz(size)(x, torch.empty_like(x).view(size // SIDE, -1))
