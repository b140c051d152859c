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
"""


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR")


def test_every_form_runs(kernels):
    out = np.zeros(12, np.int32)
    kernels.forms[1](out, 2)
    assert out.tolist() == [10, 11, 12, 20, 21, 22, 30, 31, 32, 2, 7, 8]


@pytest.mark.parametrize(
    ("name", "words"),
    [("leaks", "that change ends with it"), ("nests", "cannot start another"), ("flags", "cannot stand")],
)
def test_what_a_function_may_not_hold_is_refused_at_its_line(kernels, name, words):
    with pytest.raises(jumar.KernelError, match=words) as raised:
        getattr(kernels, name)[1](np.zeros(1, np.int32), 2)
    assert f"// {name}" in str(raised.value)
