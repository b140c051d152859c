"""The compiler's built-ins on A2, called from C++."""

import numpy as np
import pytest

import jumar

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

KERNEL(clamp_below, __gm__ float* out, __gm__ float* x, int32_t mode) {
    __ubuf__ float values[128], bound[128];
    __ubuf__ uint8_t chosen[32];
    __ubuf__ uint32_t address[8];
    copy_gm_to_ubuf(values, x, 0, 1, 16, 0, 0);
    vector_dup(bound, 0.5f, 2, 1, 1, 8, 8);
    address[0] = uint64_t(chosen);
    pipe_barrier(PIPE_ALL);
    vcmpvs_gt(chosen, values, 0.5f, 2, 1, 1, 8, 8);
    if (mode == 1) {
        set_cmpmask(bound);
        pipe_barrier(PIPE_V);
        vsel(values, values, chosen, 2, 1, 1, 1, 8, 8, 8, 1);
    } else {
        set_cmpmask(address);
        pipe_barrier(PIPE_V);
        vsel(values, values, bound, 2, 1, 1, 1, 8, 8, 8, 2);
    }
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm_align_b32(out, values, 0, 1, 400, 0, 0, 0, 0);
}

KERNEL(fill, int32_t repeats, int32_t index) {
    __ubuf__ float tile[64];
    __ubuf__ float next[64];
    vector_dup(tile, 1, repeats, 1, 1, 8, 8);
    next[index] = 2;
}

KERNEL(unordered, __gm__ float* x) {
    __ubuf__ float* tile = (__ubuf__ float*)get_imm(256);
    copy_gm_to_ubuf(tile, x, 0, 1, 8, 0, 0);
    vabs(tile, tile, 1, 1, 1, 8, 8);
}

KERNEL(beside_a_pipe, __gm__ uint64_t* out) {
    __ubuf__ float tile[64];
    tile[0] = 1;
    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, 64);
    *out = (uint64_t)buffer.Get<float>().GetPhyAddr() - (uint64_t)tile;
}

KERNEL(too_large) {
    __ubuf__ float tile[50000];
    tile[0] = 1;
}

KERNEL(mixed_types) {
    __ubuf__ float wide[64];
    __ubuf__ half narrow[128];
    vadd(wide, narrow, narrow, 1, 1, 1, 1, 8, 8, 8);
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


@pytest.mark.parametrize("mode", [1, 2])
def test_selection_by_bits_in_a_buffer(kernels, mode):
    x, out = np.random.default_rng(mode).random(128, np.float32), np.zeros(100, np.float32)
    kernels.clamp_below[1](out, x, mode)
    np.testing.assert_array_equal(out, np.maximum(x[:100], 0.5))


def findings_of(kernel, *arguments):
    with jumar.check() as report:
        kernel[1](*arguments)
    return [(finding.kind, finding.message) for finding in report.findings]


def test_an_instruction_is_held_to_its_static_array(kernels):
    assert not findings_of(kernels.fill, 1, 63)
    kind, message = findings_of(kernels.fill, 2, 63)[0]
    assert kind == "out-of-bounds" and "(tile)" in message and "0 to 512 of a buffer that has 256" in message


def test_an_index_is_held_to_its_static_array(kernels):
    with pytest.raises(jumar.KernelError, match="256 to 260 of a variable that has 256"):
        kernels.fill[1](1, 64)


def test_a_race_names_the_pointer(kernels):
    ((kind, message),) = findings_of(kernels.unordered, np.zeros(64, np.float32))
    assert kind == "race" and "(tile)" in message


def test_a_pipe_overlaps_static_arrays_on_a2(kernels):
    out = np.ones(1, np.uint64)
    with pytest.warns(jumar.KernelWarning, match="static arrays have the first 256 bytes"):
        kernels.beside_a_pipe[1](out)
    assert out[0] == 0


@pytest.mark.parametrize(
    ("name", "message"), [("too_large", "arrays take 200000 bytes of UB"), ("mixed_types", "vadd does not make")]
)
def test_refusals(kernels, name, message):
    with pytest.raises(jumar.KernelError, match=message):
        kernels[name][1]()
