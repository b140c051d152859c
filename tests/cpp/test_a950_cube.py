"""The 950's cube from C++, through the basic calls and through the C API, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
#include "c_api/asc_simd.h"
using namespace AscendC;
using P = TPosition;

template <typename T> GlobalTensor<T> global(T* data) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    return tensor;
}
template <typename T> LocalTensor<T> at(P position, uint32_t address = 0) { return {position, address, 2048}; }

// 32 x 64 times 64 x 32. B comes column by column. Each pair of scales moves as one half.
template <typename T, typename InL0 = T> void scaled(T* a, T* b, half* a_scales, half* b_scales, float* c) {
    constexpr int bytes = 64 * SizeOfBits<T>::value / 8;
    const auto load = [](P position, uint32_t address, T* matrix, half* scales) {
        DataCopy(at<T>(P::A1, address), global(matrix), Nd2NzParams(1, 32, bytes, 0, bytes, 32, 1, 0));
        DataCopy(at<half>(P::A1, address + 4096), global(scales), Dn2NzParams(1, 1, 32, 0, 1, 1, 1, 0));
        PipeBarrier<PIPE_ALL>();
        LoadData(at<InL0>(position), at<T>(P::A1, address), at<fp8_e8m0_t>(P::A1, address + 4096),
                 {0, 0, 2, bytes / 32, 2, 2, false, 0}, {0, 0, 2, 1, 1, 1});
    };
    load(P::A2, 0, a, a_scales);
    load(P::B2, 8192, b, b_scales);
    PipeBarrier<PIPE_ALL>();
    if constexpr (Std::is_same_v<InL0, fp8_e4m3fn_t>) {
        MmadMx(at<float>(P::CO1), at<InL0>(P::A2), at<InL0>(P::B2), {32, 32, 64, 0, false, true});
    } else {
        Mmad(at<float>(P::CO1), at<InL0>(P::A2), at<InL0>(P::B2), {32, 32, 64, 0, false, true});
    }
    PipeBarrier<PIPE_ALL>();
    Fixpipe(global(c), at<float>(P::CO1), FixpipeParamsArch3510<>(32, 32, 32, 32));
}
__global__ __cube__ void with_scales(void* a, void* b, void* a_scales, void* b_scales, float* c, int form) {
    const auto s = (half*)a_scales, t = (half*)b_scales;
    if (form == 0) scaled((fp8_e4m3fn_t*)a, (fp8_e4m3fn_t*)b, s, t, c);
    if (form == 1) scaled<fp8_e4m3fn_t, mx_fp8_e4m3_t>((fp8_e4m3fn_t*)a, (fp8_e4m3fn_t*)b, s, t, c);
    if (form == 2) scaled((fp4x2_e2m1_t*)a, (fp4x2_e2m1_t*)b, s, t, c);
}

// 32 x 16 times 16 x 32, plus a bias.
void product(half* a, half* b, float* bias) {
    const auto l1 = (__cbuf__ half*)0;
    asc_set_gm2l1_nz_para(1 | 1 << 16 | 32ull << 32);
    asc_copy_gm2l1_nd2nz(l1, a, 32, 0, 32, 16, 0, false);
    asc_copy_gm2l1_dn2nz(l1 + 512, b, 64, 0, 32, 16, 0, false);
    asc_copy_gm2l1_sync(l1 + 1024, bias, 1, 4, 0, 0, 0);
    asc_copy_l12l0a((__ca__ half*)0, l1, 0, 0, 2, 1, 2, 2);
    asc_copy_l12l0b((__cb__ half*)0, l1 + 512, 0, 0, 2, 1, 2, 2);
    asc_copy_l12bt_sync(0, (__cbuf__ float*)(l1 + 1024), 128);
    asc_mmad_sync((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 32, 16, 32, 0, true, true, false);
}

constexpr FixpipeConfig INTO_UB = {CO2Layout::ROW_MAJOR, true};
__global__ __mix__(1, 2) void shared(half* a, half* b, float* bias, float* c, uint8_t halving, bool names_ub) {
    if ASCEND_IS_AIC {
        product(a, b, bias);
        FixpipeParamsC310<> params(32, 32, 32, halving == 2 ? 16 : 32);
        params.dualDstCtl = halving, params.subBlockId = true;
        if (names_ub) {
            Fixpipe<float, float, INTO_UB>(at<float>(P::VECIN), at<float>(P::CO1), params);
        } else {
            Fixpipe(at<float>(P::VECIN), at<float>(P::CO1), params);
        }
        CrossCoreSetFlag<2, PIPE_FIX>(1);
    } else {
        CrossCoreWaitFlag(1);
        const int core = GetSubBlockIdx();
        if (halving) DataCopy(global(c + 512 * core), at<float>(P::VECIN), 512);
        if (!halving && core) DataCopy(global(c), at<float>(P::VECIN), 1024);
    }
}

__global__ __cube__ void dumped(half* a, half* b, float* bias, void* codes) {
    DumpTensor(global((hifloat8_t*)codes), 0, 2);
    product(a, b, bias);
    DumpTensor(LocalTensor<float>(P::C2, 0, 32), 1, 2);
}

__global__ __cube__ void quantised(half* a, half* b, float* bias, fp8_e4m3fn_t* rows, half* columns, uint64_t mode) {
    product(a, b, bias);
    FixpipeParamsArch3510<> params(32, 32, 32, 32);
    params.quantPre = QF322FP8_PRE, params.deqScalar = GetScalarBitcodeValue(0.25f);
    Fixpipe(global(rows), at<float>(P::CO1), params);
    asc_set_l0c2gm_nz2nd(1, 0, 0), asc_set_l0c2gm_channel_para(1ull << 48);
    asc_copy_l0c2gm(columns, (__cc__ float*)0, 32, 32, 32, 32, 0, 0, 0, mode, 1, false, false,
                    NoConv, 0, false, 0, false, false, false, true);
}
"""
RNG = np.random.default_rng(950)
A, B = RNG.integers(-4, 5, (32, 16)).astype(np.float16), RNG.integers(-4, 5, (16, 32)).astype(np.float16)
BIAS = RNG.integers(-9, 9, 32).astype(np.float32)
SUMS = A @ B + BIAS


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR")


@pytest.mark.parametrize("form", range(3), ids=["MmadMx", "mx_fp8", "fp4"])
def test_each_32_elements_share_a_scale(kernels, form):
    numbers = RNG.integers(-4, 5, (2, 32, 64)).astype(np.float32)
    powers, c = RNG.integers(-3, 4, (2, 32, 2)), np.zeros((32, 32), np.float32)
    codes = numbers.astype(ml_dtypes.float4_e2m1fn if form == 2 else ml_dtypes.float8_e4m3fn).view(np.uint8)
    codes = codes[..., ::2] | codes[..., 1::2] << 4 if form == 2 else codes
    kernels.with_scales[1](*codes, *(powers + 127).astype(np.uint8), c, form)
    a, b = numbers * 2.0 ** powers.repeat(32, 2)
    np.testing.assert_array_equal(c, a @ b.T)


@pytest.mark.parametrize("halving", range(3), ids=["whole", "rows", "columns"])
def test_results_go_to_the_ub_of_the_vector_cores(kernels, halving):
    c = np.zeros((32, 32), np.float32)
    with jumar.check() as report:
        kernels.shared[1](A, B, BIAS, c, halving, True)
    np.testing.assert_array_equal(np.hstack(c.reshape(2, 32, 16)) if halving == 2 else c, SUMS)
    assert not report.findings


def test_hifloat8_and_the_bias_table_can_be_dumped(kernels, capsys):
    kernels.dumped[1](A, B, BIAS, np.array([0x08, 0x90], np.uint8))
    shown = capsys.readouterr().out
    assert "[1.0, -2.0]" in shown
    assert f"[{BIAS[0]}, {BIAS[1]}]" in shown and "position=BIAS" in shown


def test_a_config_must_say_that_results_go_to_ub(kernels):
    with pytest.raises(jumar.KernelError, match="dst is in UB, but the config's isToUB is false"):
        kernels.shared[1](A, B, BIAS, np.zeros(1024, np.float32), 0, False)


@pytest.mark.parametrize(("mode", "scale"), [(1, 1), (32, 0.25)], ids=["F322F16", "QF322F16_PRE"])
def test_results_are_scaled_as_the_mode_says(kernels, mode, scale):
    rows, columns = np.zeros((32, 32), ml_dtypes.float8_e4m3fn), np.zeros((32, 32), np.float16)
    kernels.quantised[1](A, B, BIAS, rows, columns, mode)
    np.testing.assert_array_equal(rows, (SUMS / 4).astype(rows.dtype))
    np.testing.assert_array_equal(columns, np.maximum(SUMS.T, 0) * scale)
    with pytest.raises(jumar.KernelError, match="quantPre must be QuantMode_t::F322F16 or "):
        kernels.quantised[1](A, B, BIAS, rows, columns, 0)


@pytest.mark.parametrize(
    "call",
    ["AscendC::GetVecLen()", "AscendC::Reg::RegTensor<float> r", "asc_copy_ub2l1(0, 0, 32)", "AscendC::AllocMutexID()"],
)
def test_another_chip_is_told_which_have_the_call(compile_cpp, call):
    source = f'#include "kernel_operator.h"\n#include "c_api/asc_simd.h"\n__global__ __vector__ void f() {{ {call}; }}'
    with pytest.raises((jumar.CompileError, jumar.KernelError), match="these chips do: Ascend 950"):
        compile_cpp(source).f[1]()


def test_the_c_api_tells_the_cores_apart(compile_cpp):
    source = """
    #include "c_api/asc_simd.h"
    __global__ __mix__(1, 2) void who(int* out) {
        if ASC_IS_AIC out[0] = 7;
        if ASC_IS_AIV out[16 + 16 * asc_get_sub_block_id()] = 9;
    }"""
    out = np.zeros((3, 16), np.int32)
    compile_cpp(source, chip="Ascend950PR").who[1](out)
    assert out[:, 0].tolist() == [7, 9, 9]
