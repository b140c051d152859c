"""Each way to start a vector function from C++, and what may not cross its edge."""

import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
#define KERNEL(name) extern "C" __global__ __aicore__ void name(__gm__ int32_t* out, int32_t n)

__simd_vf__ inline void count(__ubuf__ int32_t* to, int32_t first, int32_t n) {
    for (int32_t i = 0; i < n; ++i) {
        if (i == 3) return;
        to[i] = first + i;
    }
}
__simt_vf__ inline void mark(__ubuf__ int32_t* to, int32_t value) { to[0] = value; }

KERNEL(forms) {
    __ubuf__ int32_t tile[16];
    for (int32_t round = 0; round < n; ++round) {
        asc_vf_call<count>(tile, 10 * round, n + 5);
        AscendC::VF_CALL<count>(tile + 3, 20, n + 1);
        count(tile + 6, 30, 3);
        __VEC_SCOPE__ { tile[9] = round ? n : -1; }
        asc_vf_call<mark>(dim3(1), tile + 10, 7);
        AscendC::Simt::VF_CALL<mark>(AscendC::Simt::Dim3{1}, tile + 11, 8);
    }
    pipe_barrier(PIPE_ALL);
    for (int32_t i = 0; i < 12; ++i) out[i] = tile[i];
}
KERNEL(leaks) {
    __VEC_SCOPE__ { n *= 3; }
    out[0] = n;  // leaks
}
KERNEL(nests) {
    __ubuf__ int32_t tile[8];
    __VEC_SCOPE__ { asc_vf_call<mark>(dim3(1), tile, n); }  // nests
}
KERNEL(flags) {
    __VEC_SCOPE__ { set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); }  // flags
}
KERNEL(outside) {
    out[0] = threadIdx.x;  // outside
}
KERNEL(unstarted) {
    __ubuf__ int32_t tile[8];
    mark(tile, n);  // unstarted
}
KERNEL(crowded) {
    __ubuf__ int32_t tile[8];
    asc_vf_call<mark>(dim3(32, 31 + n), tile, n);  // crowded
}
__simt_vf__ inline void copies(__ubuf__ int32_t* to, __gm__ int32_t* from) {
    copy_gm_to_ubuf_align_v2(to, from, 0, 1, 32, 0, 0, 0, 0, 0, 0);  // scalar_call
}
KERNEL(scalar_call) {
    __ubuf__ int32_t tile[8];
    asc_vf_call<copies>(dim3(32), tile, out);
}
__simt_vf__ inline void on_stack(int32_t* to) { to[threadIdx.x] = 1; }
KERNEL(borrowed) {
    int32_t own[4] = {};
    asc_vf_call<on_stack>(dim3(4), own);  // borrowed
    out[0] = own[n];
}
KERNEL(barrier) {
    __VEC_SCOPE__ { asc_syncthreads(); }  // barrier
}

__simt_vf__ inline void fill(__ubuf__ int32_t* to) { to[threadIdx.x] = 1; }  // fill
KERNEL(fills) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, 256);
    auto numbers = buffer.Get<int32_t>();
    asc_vf_call<fill>(dim3(n), (__ubuf__ int32_t*)numbers.GetPhyAddr());
}

struct Strides { int32_t along[3]; int32_t rank; };
__simt_vf__ __launch_bounds__(2048) inline void place(__gm__ int32_t* out, Strides strides) {
    extern __ubuf__ int32_t shared[];
    __ubuf__ int32_t own[8];
    if (threadIdx.x < 8) own[threadIdx.x] = blockIdx.x, shared[threadIdx.x] = gridDim.x;
    asc_syncthreads();
    const int32_t stride = strides.along[threadIdx.x % strides.rank];
    out[blockIdx.x * blockDim.x + threadIdx.x] = own[7] * 1000 + shared[0] * 100 + stride;
}
KERNEL(by_value) {
    Strides strides = {{}, n};
    for (int i = 0; i < n; ++i) strides.along[i] = 10 + i;
    asc_vf_call<place>(dim3(1100), out, strides);
}
"""


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR")


def test_every_form_runs(kernels):
    out = np.zeros(12, np.int32)
    kernels.forms[1](out, 2)
    assert out.tolist() == [10, 11, 12, 20, 21, 22, 30, 31, 32, 2, 7, 8]


def test_threads_get_a_struct_by_value_and_arrays_of_their_own(kernels):
    out = np.zeros((2, 1100), np.int32)
    with jumar.check() as report:
        kernels.by_value[2](out, 3)
    assert not report.findings
    np.testing.assert_array_equal(out, [[210], [1210]] + np.arange(1100) % 3)


def test_check_holds_threads_to_their_tensor(kernels):
    with jumar.check() as report:
        kernels.fills[1](np.zeros(1, np.int32), 64)
        assert not report.findings
        kernels.fills[1](np.zeros(1, np.int32), 65)
    (finding,) = report.findings
    assert "bytes 256 to 260 of numbers, which has 256" in finding.message and "// fill" in str(finding)


def test_another_chip_names_those_that_have_them(compile_cpp):
    source = "__simt_vf__ void f() {}\n__global__ __aicore__ void k() { asc_vf_call<f>(dim3(32)); }\n"
    with pytest.raises(jumar.KernelError, match=r"these chips do: .*950"):
        compile_cpp(source, chip="Ascend910B1").k[1]()
    with pytest.raises(jumar.CompileError, match=r"'threadIdx'.*950"):
        compile_cpp("__simt_vf__ int f() { return threadIdx.x; }", chip="Ascend910B1")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("leaks", "that change ends with it"),
        ("nests", "cannot start another"),
        ("flags", "cannot stand"),
        ("outside", "only in a SIMT function"),
        ("unstarted", "start it with asc_vf_call"),
        ("crowded", "1056 threads, but its launch bound is 1024"),
        ("scalar_call", "cannot stand in a SIMT function"),
        ("borrowed", "cannot change own"),
        ("barrier", "cannot stand in a SIMD function"),
    ],
)
def test_what_a_function_may_not_hold_is_refused_at_its_line(kernels, name, words):
    with pytest.raises(jumar.KernelError, match=words) as raised:
        getattr(kernels, name)[1](np.zeros(1, np.int32), 2)
    assert f"// {name}" in str(raised.value)
