"""Row softmax and RMSNorm through the vector library, against one pass of PyTorch over the same bytes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

import asc
from asc.lib import host
from benchmarks.harness import Result, best_times, cost
from examples.softmax import softmax

ROWS = WIDTH = 4096
TILE_ROWS = 2
EPSILON = 1e-6


@asc.jit
def rmsnorm_kernel(
    x: asc.GlobalAddress, gamma: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, tiling: asc.adv.RmsNormTiling
):
    width, tile = tiling.h_length, tiling.s_length * tiling.h_length
    x_gm, gamma_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    gamma_gm.set_global_buffer(gamma)
    y_gm.set_global_buffer(y)
    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    weights = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(inputs, 2, tile * 4)
    pipe.init_buffer(outputs, 2, tile * 4)
    pipe.init_buffer(weights, 1, width * 4)
    weight = weights.alloc_tensor(asc.float32)
    asc.data_copy(weight, gamma_gm, width)
    weights.enque(weight)
    weight = weights.deque(asc.float32)
    for first in range(asc.get_block_idx() * tile, rows * width, asc.get_block_num() * tile):
        source = inputs.alloc_tensor(asc.float32)
        asc.data_copy(source, x_gm[first:], tile)
        inputs.enque(source)
        source, result = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
        asc.adv.rmsnorm(result, source, weight, EPSILON, tiling)
        inputs.free_tensor(source)
        outputs.enque(result)
        result = outputs.deque(asc.float32)
        asc.data_copy(y_gm[first:], result, tile)
        outputs.free_tensor(result)
    weights.free_tensor(weight)


def rmsnorm(x: np.ndarray, gamma: np.ndarray, out: np.ndarray) -> None:
    tile = (1, TILE_ROWS, x.shape[1])
    tiling = host.get_rms_norm_tiling_info(tile, tile, host.get_rms_norm_max_min_tmp_size(tile, 4)[0], 4)
    rmsnorm_kernel[host.get_ascendc_platform().get_core_num_aiv()](x, gamma, out, len(x), tiling)


def run() -> Iterator[Result]:
    x, other, out, gamma = *(torch.randn(ROWS, WIDTH) for _ in range(3)), torch.randn(WIDTH)
    cases = {
        "softmax": (lambda: softmax(x.numpy(), out.numpy()), lambda: torch.softmax(x, -1)),
        "RMSNorm": (
            lambda: rmsnorm(x.numpy(), gamma.numpy(), out.numpy()),
            lambda: torch.nn.functional.rms_norm(x, (WIDTH,), gamma, EPSILON),
        ),
    }
    for name, (ours, theirs) in cases.items():
        ours()
        torch.testing.assert_close(out, theirs(), rtol=1e-5, atol=0)
        simulated, native, add = best_times(ours, theirs, lambda: torch.add(x, other, out=out))
        yield cost(f"fp32 {name}, {ROWS} x {WIDTH}, against torch.add(out=)", simulated, add, at_most=4)
        yield cost(f"PyTorch's own {name}, against torch.add(out=)", native, add)
