"""The 950 under `headers="toolkit"`: built-ins of its vector unit, and a stand-in for the headers for threads."""

import shutil

import ml_dtypes
import numpy as np
import pytest

import jumar
from tests.cpp.test_toolkit import command, install

CHIP = "Ascend950PR_9599"
LIBRARY = r"""
#pragma once
#include <cmath>
#include "__clang_cce_simt_fp16.h"
#define __SIMT_DEVICE_FUNCTIONS_DECL__ __simt_callee__
static __SIMT_DEVICE_FUNCTIONS_DECL__ int __mulhi(int a, int b);
static __SIMT_DEVICE_FUNCTIONS_DECL__ half __hsub(const half a,
                                                  const half b);
namespace __asc_simt_vf {
__SIMT_DEVICE_FUNCTIONS_DECL__ inline int asc_atomic_max(__gm__ int* at, int most) { return __atomic_max(at, most); }
__SIMT_DEVICE_FUNCTIONS_DECL__ inline void asc_dcci_single(__gm__ void* at) { dcci(at, 0); }
} // namespace __asc_simt_vf
#include "math.hpp"
"""
# Each differs from the C library's function, to show which one a call reached.
MATH = """
__SIMT_DEVICE_FUNCTIONS_DECL__ inline float sqrtf(float x) { return -__sqrtf(x); }
__SIMT_DEVICE_FUNCTIONS_DECL__ inline bool isnan(float x) { return x == 4; }
__SIMT_DEVICE_FUNCTIONS_DECL__ inline float modff(float x, float* whole) { return *whole = 2 * x; }
__SIMT_DEVICE_FUNCTIONS_DECL__ inline float modff(float x, __gm__ float* whole) { return *whole = 2 * x; }
#ifndef __NPU_HOST__
inline float Only() { return 0; }
#endif
"""
KERNELS = """#include "kernel_operator.h"
__simt_vf__ inline void each(__gm__ float* x, __gm__ float* y, __gm__ int* most)
{
    const int i = threadIdx.x;
    y[i] = sqrtf(x[i]), y[32 + i] = isnan(x[i]), modff(x[i], y + 64 + i), y[96 + i] = __hsub(half(x[i]), half(1));
    y[128 + i] = __mulhi(i << 20, -1 << 20) + Only();
    constexpr auto saturate = RoundingSaturation::RS_ENABLE_VALUE;
    const float2 pair = __cvt_float2<ROUND::R, saturate>(__cvt_float8_e4m3x2_t<ROUND::R, saturate>(float2{x[i], 1e3f}));
    y[160 + i] = pair.x, y[192 + i] = pair.y;
    asc_atomic_max(most, threadIdx.x), asc_dcci_single(most);
}
extern "C" __global__ __vector__ void threads(__gm__ float* x, __gm__ float* y, __gm__ int* most)
{
    cce::async_invoke<each>(dim3(32), x, y, most);
}

template <typename Work> inline void in_ub(__gm__ uint8_t* data, Work work)
{
    auto* ub = (__ubuf__ uint8_t*)get_imm(0);
    copy_gm_to_ubuf_align_v2(ub, data, 0, 1, 2048, 0, 0, false, 0, 2048, 2048), pipe_barrier(PIPE_ALL);
    work(ub), pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm_align_v2(data, ub, 0, 1, 2048, 0, 2048, 2048);
}
extern "C" __global__ __vector__ void gather(__gm__ uint8_t* data)
{
    in_ub(data, [](__ubuf__ uint8_t* ub) {
        __VEC_SCOPE__ {
            vector_u32 indices;
            vector_u16 found;
            vlds(indices, (__ubuf__ uint32_t*)ub, 0, NORM);
            vgather2_bc(found, (__ubuf__ uint16_t*)(ub + 256), indices, pset_b32(PAT_M3));
            vsts(found, (__ubuf__ uint16_t*)ub, 0, PK_B32, pset_b32(PAT_ALL));
        }
    });
}
// Rows of 8 are doubled in place, the last one first. Each load overhangs the rows that are done.
struct Rows {
    uint8_t count;  // padding follows
    uint16_t pitch;
};
__simd_vf__ inline void twice(__ubuf__ int* ub, uint32_t count, Rows rows)
{
    vector_s32 row, sum;
    vector_bool mask = plt_b32(count);
    for (uint16_t i = 0; i < rows.count; ++i) {
        vlds(row, ub, 24 - rows.pitch * i, NORM), vadd(sum, row, row, mask);
        vsts(sum, ub, 24 - rows.pitch * i, NORM_B32, mask);
    }
}
extern "C" __global__ __vector__ void rows(__gm__ uint8_t* data, uint32_t count)
{
    Rows shape;
    shape.count = 4, shape.pitch = 8;
    in_ub(data, [&](__ubuf__ uint8_t* ub) { twice((__ubuf__ int*)ub, count, shape); });
}
extern "C" __global__ __vector__ void sort(__gm__ uint8_t* data)
{
    in_ub(data, [](__ubuf__ uint8_t* ub) {
        auto* words = (__ubuf__ float*)ub;
        __ubuf__ float* queues[] = {words + 128, words + 192, words, words};
        vbs(words + 128, words, (__ubuf__ uint32_t*)words + 64, 2ull << 56), pipe_barrier(PIPE_V);
        vmrgsort4(words + 256, queues, 32 | 32 << 16, 1 | 3 << 8);
    });
}
"""
PROGRAM = """#include <cstdio>
#include <math.h>
int main(int count, char**) { std::printf("%g %d", sqrtf(3.0f + count) + Only(), isnan(3.0f + count)); }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = install(tmp_path_factory.mktemp("cann"), LIBRARY)
    (folder / "asc/impl/math.hpp").write_text(MATH)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_HOME_PATH", str(folder))
        yield folder


@pytest.fixture(scope="module")
def module(home, compile_cpp):
    return compile_cpp(KERNELS, headers="toolkit", chip=CHIP)


def test_threads_reach_the_toolkits_functions_and_the_compilers(module):
    x = np.arange(32, dtype=np.float32)
    module.threads[1](x, y := np.zeros((7, 32), np.float32), most := np.zeros(1, np.int32))
    narrow = x.astype(ml_dtypes.float8_e4m3fn).astype(np.float32)
    np.testing.assert_array_equal(y, [-np.sqrt(x), x == 4, 2 * x, x - 1, -256 * x, narrow, np.full(32, 448)])
    assert most == 31


@pytest.mark.skipif(shutil.which("g++") is None, reason="host code needs g++")
def test_the_host_keeps_the_c_librarys_functions(home, tmp_path):
    (program := tmp_path / "main.asc").write_text(f'#include "kernel_operator.h"\n{PROGRAM}')
    done = command("run", "--headers", "toolkit", "--chip", CHIP, program)
    assert done.stdout == "2 0", done.stderr


def test_halves_are_gathered_by_32_bit_indices(module):
    data = np.random.default_rng(0).integers(0, 256, 2048, np.uint8)
    data.view(np.uint32)[:64] = indices = np.arange(64) * 13
    expected = np.where(np.arange(64) % 3 == 0, data[256:].view(np.uint16)[indices], 0)
    module.gather[1](data)
    np.testing.assert_array_equal(data.view(np.uint16)[:64], expected)


def test_a_sort_and_a_merge(module):
    data = np.zeros(512, np.float32)
    data[:64] = scores = np.random.default_rng(1).standard_normal(64).astype(np.float32)
    data.view(np.uint32)[64:128] = np.arange(64)
    module.sort[1](data.view(np.uint8))
    np.testing.assert_array_equal(data[256:384:2], np.sort(scores)[::-1])
    np.testing.assert_array_equal(data.view(np.uint32)[257:384:2], np.argsort(-scores))


@pytest.mark.parametrize(("count", "kinds"), [(8, set()), (9, {"race"})])
def test_check_ignores_unused_lanes_and_the_padding_of_arguments(module, count, kinds):
    with jumar.check() as report:
        module.rows[1](np.ones(2048, np.uint8), count)
    assert {finding.kind for finding in report.findings} == kinds
