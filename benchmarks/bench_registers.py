"""SIMD functions in Ascend C, against TileLang twins with the same tiles and instructions."""

from pathlib import Path

import tilelang
import tilelang.ascend.language as T
import torch

import jumar
from benchmarks.harness import best_times, cost
from examples.cpp_rms_norm import EPSILON, SOURCE

jumar.activate()

S = T.simd
CHIP, CORES, LANES = "Ascend950PR_9599", 64, 64
COUNT, TILE = 16 << 20, 8192
ROWS, WIDTH, TILE_ROWS = 8192, 1024, 8


def tile_add():
    @T.prim_func
    def add(x: T.Tensor((COUNT,), "float32"), y: T.Tensor((COUNT,), "float32"), z: T.Tensor((COUNT,), "float32")):
        with T.Kernel(CORES) as core:
            left = T.alloc_shared((TILE,), "float32")
            right = T.alloc_shared((TILE,), "float32")
            sums = T.alloc_shared((TILE,), "float32")
            for turn in T.Pipelined(COUNT // TILE // CORES, num_stages=2):
                first = (turn * CORES + core) * TILE
                T.copy(x[first : first + TILE], left)
                T.copy(y[first : first + TILE], right)
                with T.SimdVF():
                    for i in range(0, TILE, LANES):
                        S.vsts(sums[i], S.vadd(S.vld(left[i]), S.vld(right[i])))
                T.copy(sums, z[first : first + TILE])

    return tilelang.compile(add, target="ascend")


@T.macro
def normalize(result, source, scales, row, width):
    squares = S.alloc_var("float32")
    squares = S.vdup(0.0, "float32")
    for i in range(T.ceildiv(width, LANES)):
        mask = S.update_mask(width - i * LANES)
        values = S.vld(source[row, i * LANES])
        squares = S.vadd(squares, S.vmul(values, values, mask))
    root = S.vsqrt(S.vadds(S.vmuls(S.vdupv(S.vcadd(squares)), 1.0 / WIDTH), EPSILON))
    for i in range(T.ceildiv(width, LANES)):
        mask = S.update_mask(width - i * LANES)
        values = S.vdiv(S.vld(source[row, i * LANES]), root, mask)
        S.vsts(result[row, i * LANES], S.vmul(values, S.vld(scales[i * LANES]), mask), mask)


def tile_rms_norm():
    shape = ROWS, WIDTH

    @T.prim_func
    def rms_norm(
        x: T.Tensor(shape, "float32"),
        gamma: T.Tensor((WIDTH,), "float32"),
        y: T.Tensor(shape, "float32"),
        width: T.int32,
    ):
        with T.Kernel(CORES) as core:
            source = T.alloc_shared((TILE_ROWS, WIDTH), "float32")
            result = T.alloc_shared((TILE_ROWS, WIDTH), "float32")
            scales = T.alloc_shared((WIDTH,), "float32")
            T.copy(gamma, scales)
            for turn in T.Pipelined(ROWS // TILE_ROWS // CORES, num_stages=2):
                first = (turn * CORES + core) * TILE_ROWS
                T.copy(x[first : first + TILE_ROWS, :], source)
                with T.SimdVF():
                    for row in range(TILE_ROWS):
                        normalize(result, source, scales, row, width)
                T.copy(result, y[first : first + TILE_ROWS, :])

    return tilelang.compile(rms_norm, target="ascend")


def compare(case, ours, theirs, *inputs):
    """Both take the inputs, and then an output like the first."""
    inputs = [each.npu() for each in inputs]
    outputs = [torch.empty_like(inputs[0]) for _ in range(2)]
    times = best_times(lambda: ours(*inputs, outputs[0]), lambda: theirs(*inputs, outputs[1]))
    torch.testing.assert_close(outputs[0].cpu(), outputs[1].cpu(), rtol=0, atol=0)
    return cost(f"{case} in Ascend C, against TileLang", *times, at_most=1.3)


def run():
    add = jumar.load(Path(__file__).with_name("simd_add.cpp"), defines={"TILE": TILE}, chip=CHIP).add[CORES]
    yield compare("SIMD add of 16M elements", lambda *each: add(*each, COUNT), tile_add(), *torch.randn(2, COUNT))
    ours, theirs = jumar.load(SOURCE, chip=CHIP).rms_norm[CORES], tile_rms_norm()
    yield compare(
        f"SIMD RMSNorm of {ROWS} x {WIDTH}",
        lambda *each: ours(*each, ROWS, WIDTH, EPSILON),
        lambda *each: theirs(*each, WIDTH),
        torch.randn(ROWS, WIDTH),
        torch.randn(WIDTH),
    )
