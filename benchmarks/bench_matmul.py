"""asc.adv.Matmul in float16 against the faster of NumPy and PyTorch in float32, on the same threads."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

import asc
from asc.lib import host
from benchmarks.harness import Result, best_times, speed
from examples.matmul_activation import dense_silu

SIZE = 2048


@asc.jit
def matmul_kernel(a, b, c, workspace, tiling: asc.adv.TCubeTiling):
    pipe = asc.TPipe()
    matmul = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)
    cores_down = asc.ceildiv(tiling.m, tiling.single_core_m)
    top = asc.get_block_idx() % cores_down * tiling.single_core_m
    left = asc.get_block_idx() // cores_down * tiling.single_core_n
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a + top * tiling.k_a)
    b_gm.set_global_buffer(b + left)
    c_gm.set_global_buffer(c + top * tiling.n + left)
    if asc.get_block_idx() < tiling.used_core_num:
        matmul.set_tail(min(tiling.single_core_m, tiling.m - top), min(tiling.single_core_n, tiling.n - left))
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.iterate_all(c_gm)
    matmul.end()


def tiling_for(platform: host.PlatformAscendC) -> asc.adv.TCubeTiling:
    tiler, tiling = host.MultiCoreMatmulTiling(platform), asc.adv.TCubeTiling()
    tiler.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    tiler.set_shape(SIZE, SIZE, SIZE)
    tiler.set_dim(platform.get_core_num_aiv())
    tiler.get_tiling(tiling)
    return tiling


def run() -> Iterator[Result]:
    torch.manual_seed(0)
    platform = host.get_ascendc_platform()
    a, b = (torch.randn(2, SIZE, SIZE) / 8).half()
    wide_a, wide_b, bias = a.float(), b.float(), torch.randn(SIZE)
    c, expected = torch.empty(2, SIZE, SIZE)
    workspace = torch.zeros(platform.get_lib_api_work_space_size(), dtype=torch.uint8)
    tiling = tiling_for(platform)

    ours, *bases = best_times(
        lambda: matmul_kernel[asc.ceildiv(tiling.used_core_num, 2)](a, b, c, workspace, tiling),
        lambda: torch.matmul(wide_a, wide_b, out=expected),
        lambda: np.matmul(wide_a.numpy(), wide_b.numpy(), out=expected.numpy()),
    )
    torch.testing.assert_close(c, expected, rtol=1e-3, atol=1e-3)
    case = f"asc.adv.Matmul, float16 {SIZE}³, against the faster of NumPy and PyTorch in float32"
    yield speed(case, ours, min(bases), at_least=0.9)

    ours, base = best_times(
        lambda: dense_silu(a.numpy(), b.numpy(), bias.numpy()),
        lambda: torch.nn.functional.silu(torch.addmm(bias, wide_a, wide_b)),
        rounds=3,
    )
    yield speed("The same with a bias and SiLU fused, against PyTorch", ours, base)
