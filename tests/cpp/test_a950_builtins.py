"""The 950's built-ins as the toolkit's library calls them, against a tiny stand-in for that library."""

import subprocess
import sys

import numpy as np
import pytest

import jumar

LIBRARY = r"""
#pragma once
namespace __asc_aicore { __aicore__ inline uint64_t clock(void) { return get_sys_cnt(); } }
inline void asc_enable_hf32() { set_ctrl(sbitset1(get_ctrl(), 46)); }

inline bool KfcMsgGetState(uint32_t word) { return word > 0; }
struct Inbox {
    __ssbuf__ uint32_t* RcvMessage(uint32_t& word) { return (word = *first) ? first : nullptr; }
    uint32_t Await()
    {
        for (uint32_t word, tries = 0; tries < 3; ++tries) {
            auto letter = RcvMessage(word);
            if (letter == nullptr) continue;
            return word;
        }
        return 0;
    }
    __ssbuf__ uint32_t* first = 0;
};
"""
KERNELS = r"""
#include <time.h>
#include "kernel_operator.h"
#define SETTLED(...) __VA_ARGS__, pipe_barrier(PIPE_ALL)

__global__ __vector__ void padded(int16_t* x, int16_t* y, uint64_t at, uint8_t right, bool is_constant) {
    const auto tile = (__ubuf__ int16_t*)uint64_t(set_ub_addr_upper_bound(at, 32));
    set_mov_pad_val(77);
    SETTLED(copy_gm_to_ubuf_align_v2(tile, x, 0, 1, 20, 0, right, is_constant, 0, 0, 0));
    copy_ubuf_to_gm_align_v2(y, tile, 0, 1, 32, 0, 0, 0);
}
__global__ __vector__ void greedy(float* y) {
    __ubuf__ float tile[249 * 256];
    copy_ubuf_to_gm_align_v2(y, tile, 0, 1, 32, 0, 0, 0);
}

// 16 x 64 times 64 x 64, in 4 bits with scales of 1, plus a bias of halves. No register points to the scales in FB.
__global__ __cube__ void nibbles(uint8_t* data, float* c, int form, uint64_t mode) {
    const auto l1 = (__cbuf__ fp4*)0;
    const auto a = (__ca__ fp4*)0;
    const auto b = (__cb__ fp4*)0;
    SETTLED(copy_gm_to_cbuf_v2(l1, data, 0, 1, 104, 0, 0, 0, 0));
    load_cbuf_to_ca_s4(a, l1, 1ull << 32 | 1ull << 40, 1 | 1 << 16, false);
    if (form == 0) load_cbuf_to_cb_s4(b, l1, 1 | 4ull << 32 | 1ull << 40, 4 | 4 << 16, true);
    if (form == 1) load_cbuf_to_cb_transpose_s4(b, l1, 1, 1, 0, 0, inc, 0, 0);
    load_cbuf_to_ca_mx(uint64_t(0), l1 + 2560, 0, 0, 1, 1, 1, 1);
    load_cbuf_to_cb_mx(uint64_t(0), l1 + 2560, 0, 0, 4, 1, 1, 1);
    SETTLED(copy_cbuf_to_bt(0, (__cbuf__ void*)(l1 + 2688), true, 1, 4, 0, 0));
    SETTLED(mad_mx((__cc__ float*)0, a, b, 16 | 64 << 12 | 64 << 24 | 3ull << 61));
    set_loop3_para(1);
    SETTLED(copy_cbuf_to_fbuf((__fbuf__ void*)0, l1 + 2816, 1, 8, 0, 0));
    // The layout is only known at run time, as it is for the toolkit's DataCopy.
    copy_matrix_cc_to_gm(c, (__cc__ float*)0, 0, 64, 16, 64, 16, 0, 0, 0, mode, 0, false, form >= 0);
}

__global__ __mix__(1, 1) void channels(int16_t* x, int16_t* y, int form, int columns) {
    const auto l1 = (__cbuf__ int16_t*)0;
    SETTLED(copy_gm_to_cbuf_v2(l1, y, 0, 1, 16, 0, 0, 0, 0));
    set_mte2_nz_para(2 | 1 << 16 | 1ull << 32 | 8ull << 48);
    if (form == 0) copy_gm_to_cbuf_multi_nd2nz(l1, x, 0, 16, 0, 5, columns, 128, true);
    if (form == 1) copy_gm_to_cbuf_multi_dn2nz(l1, x, 0, 16, 0, 5, columns, 128, true);
    if (form > 1) copy_gm_to_cbuf_v2(l1, x, 0, 2, 3, form, 0, 4, 0);
    pipe_barrier(PIPE_ALL);
    SETTLED(copy_cbuf_to_ubuf((__ubuf__ void*)0, l1, false, 1, 16, 0, 0));
#ifdef __DAV_CUBE__
    set_intra_block(PIPE_MTE1, 0);
#else
    wait_intra_block(PIPE_MTE3, 0), copy_ubuf_to_gm_align_v2(y, (__ubuf__ int16_t*)0, 0, 1, 512, 0, 0, 0);
#endif
}
__global__ __cube__ void scalars(int64_t* out, __kfc_workspace__ uint8_t* workspace, bool drops_cache) {
    if (drops_cache) dci();
    asc_enable_hf32();
    Inbox inbox;
    *inbox.first = 12;
    out[0] = get_ctrl() >> 46 & 1, out[1] = inbox.Await(), out[2] = workspace - (uint8_t*)__get_kfc_workspace_addr();
    out[3] = clock() >= 0, out[4] = get_shmem_sz();
}
""".replace("fp4", "float4_e2m1x2_t")
PROGRAM = r"""
#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void top(int* out) {
    __ubuf__ int all[256 * 256];
    all[256 * 256 - 1] = 5, *out = all[256 * 256 - 1];
}
int main() {
    int *device, host = 0;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc((void**)&device, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    top<<<1, nullptr, nullptr>>>(device);
    aclrtSynchronizeStream(nullptr), aclrtMemcpy(&host, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%d %s", host, aclrtGetSocName());
}
"""
X = np.arange(1, 11, dtype=np.int16)
KB = 1024


@pytest.fixture(scope="module")
def kernels(compile_cpp, tmp_path_factory):
    home = tmp_path_factory.mktemp("cann")
    (home / "asc/include").mkdir(parents=True)
    (home / "asc/include/kernel_operator.h").write_text(LIBRARY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASCEND_HOME_PATH", str(home))
        yield compile_cpp(KERNELS, chip="Ascend950PR", headers="toolkit")


@pytest.mark.parametrize(("right", "is_constant", "filler"), [(0, False, 1), (0, True, 77), (6, False, 77)])
def test_padding_that_is_asked_for_comes_from_the_register(kernels, right, is_constant, filler):
    kernels.padded[1](X, y := np.zeros(16, np.int16), 0, right, is_constant)
    assert y.tolist() == [*X, *[filler] * 6]


def test_the_library_reaches_the_reserved_top_of_ub_and_arrays_do_not(kernels):
    kernels.padded[1](X, y := np.zeros(16, np.int16), 256 * KB - 32, 0, True)
    assert y[:10].tolist() == X.tolist()
    with pytest.raises(jumar.KernelError, match="out-of-bounds"):
        kernels.padded[1](X, y, 256 * KB, 0, True)
    with pytest.raises(jumar.KernelError, match=f"take {249 * KB} bytes of UB, but Ascend950PR has {248 * KB}"):
        kernels.greedy[1](np.zeros(8, np.float32))


def test_the_compilers_options_free_the_top_of_ub(tmp_path):
    (tmp_path / "top.asc").write_text(PROGRAM)
    options = ["--npu-arch=dav-3510", "--cce-disable-asc-reserved-ubuf", "--cce-disable-vf-stack-reserved-ubuf"]
    subprocess.run([sys.executable, "-m", "jumar.cli._cc", *options, "top.asc"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out") == b"5 Ascend950PR_9589"


@pytest.mark.parametrize(("form", "mode"), [(0, 0), (1, 14)], ids=["packed words", "squares and VQF322F32_PRE"])
def test_4_bit_loads_and_an_untyped_bias(kernels, form, mode):
    rng, values = np.random.default_rng(4), np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    codes, bias = rng.integers(0, 16, (80, 64), np.uint8), rng.integers(-9, 9, 64).astype(np.float16)
    parts = (codes[:, ::2] | codes[:, 1::2] << 4).ravel(), np.full(128, 127, np.uint8), bias.view(np.uint8)
    scales = np.float32(2) ** rng.integers(-3, 4, 64).astype(np.float32)
    words = scales.view(np.uint32).astype(np.uint64).view(np.uint8)
    kernels.nibbles[1](np.concatenate([*parts, words]), c := np.zeros((16, 64), np.float32), form, mode)
    numbers = np.concatenate([values, -values])[codes]
    np.testing.assert_array_equal(c, (numbers[:16] @ numbers[16:] + bias) * (scales if mode else 1))


def in_l1(kernels, form, columns=0):
    """Two matrices of 8 x 8, and what a copy of them leaves among nines."""
    x, y = np.arange(100, 228, dtype=np.int16).reshape(2, 8, 8), np.full(256, 9, np.int16)
    kernels.channels[1](x, y, form, columns)
    return x, y


@pytest.mark.parametrize("by_columns", [False, True])
def test_rows_of_a_small_c0_have_four_elements(kernels, by_columns):
    x, y = in_l1(kernels, int(by_columns), 3)
    expected = np.full((2, 32, 4), 9)
    expected[:, :8] = 0
    expected[:, :5, :3] = (x.swapaxes(1, 2) if by_columns else x)[:, :5, :3]
    np.testing.assert_array_equal(y, expected.ravel())


def test_small_c0_has_no_effect_on_longer_rows(kernels):
    x, y = in_l1(kernels, 0, 5)
    np.testing.assert_array_equal(y.reshape(2, 8, 16)[:, :5], np.pad(x[:, :5, :5], ((0, 0), (0, 0), (0, 11))))


@pytest.mark.parametrize(("mode", "kept"), [(6, 2), (7, 4), (8, 8)])
def test_a_copy_to_l1_drops_the_padding_of_each_block(kernels, mode, kept):
    x, y = in_l1(kernels, mode)
    assert y.tolist() == [*x.reshape(2, 4, 16)[:, :3, :kept].ravel(), *[9] * (256 - 6 * kept)]
    with pytest.raises(jumar.KernelError, match=r"pad_func_mode(?s:.*)not simulated"):
        in_l1(kernels, mode - 3)


def test_what_the_library_expects_of_the_compiler(kernels):
    """Its own HF32 switch, a message at address 0, the user's part of the workspace, the clock, and all of UB."""
    kernels.scalars[1](out := np.zeros(5, np.int64), workspace := np.zeros(17 << 20, np.uint8), False)
    assert out.tolist() == [1, 12, 16 << 20, 1, 256 * KB]
    with pytest.raises(jumar.KernelError, match="the built-in dci"):
        kernels.scalars[1](out, workspace, True)


def test_a_client_whose_calls_share_its_servers_line_is_still_started(compile_cpp):
    """As with the toolkit's REGIST_MATMUL_OBJ, only the pipes tell the two kinds of core apart."""
    source = """
    #include "kernel_operator.h"
    #define SET(pipe, id) ffts_cross_core_sync(pipe, 0x21 | id << 8)
    #define MEET if ASCEND_IS_AIC wait_flag_dev(PIPE_S, 3), SET(PIPE_FIX, 4); \
                 else SET(PIPE_MTE3, 3), wait_flag_dev(PIPE_S, 4)
    __global__ __aicore__ void served(int* out) {
        MEET;
        if ASCEND_IS_AIC mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 0, 0, 0, 0, true, false, true);
        if ASCEND_IS_AIV out[get_subblockid() * 16] = 7;
    }"""
    compile_cpp(source, chip="Ascend950PR").served[1](out := np.zeros(32, np.int32))
    assert out[::16].tolist() == [7, 7]
