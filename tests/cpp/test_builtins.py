"""The compiler's built-ins on A2, called from C++."""

import numpy as np
import pytest

SOURCE = r"""
#include "kernel_operator.h"
#define KERNEL(name, ...) extern "C" __global__ __aicore__ void name(__VA_ARGS__)

KERNEL(indices, __gm__ int64_t* out) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    icache_preload(1);
    if ASCEND_IS_AIC {
        ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4 | 3 << 8);
    } else {
        wait_flag_dev(3);
        __gm__ int64_t* row = out + (get_block_idx() * get_subblockdim() + get_subblockid()) * 8;
        row[0] = get_block_idx(), row[1] = get_subblockid(), row[2] = get_block_num();
        dcci(row, SINGLE_CACHE_LINE, CACHELINE_OUT);
        dsb(DSB_ALL);
    }
    set_flag(PIPE_MTE2, PIPE_S, 0);
    wait_flag(PIPE_MTE2, PIPE_S, 0);
    pipe_barrier(PIPE_ALL);
}

KERNEL(scalars, __gm__ float* out, float x, int32_t n) {
    out[0] = min(x, 1.5f), out[1] = max(n, int64_t(-2)), out[2] = abs(n), out[3] = sqrt(x), out[4] = abs(-x);
}
"""


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE)


def test_indices_and_flags(kernels):
    out = np.zeros((6, 8), np.int64)
    kernels.indices[3](out)
    assert out[:, :3].tolist() == [[block, half, 3] for block in range(3) for half in range(2)]


def test_scalar_functions(kernels):
    out = np.zeros(5, np.float32)
    kernels.scalars[1](out, 6.25, -7)
    assert out.tolist() == [1.5, -2, 7, 2.5, 6.25]
