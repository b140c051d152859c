"""The 950's forms of the basic calls on a vector core, from C++, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
#include "c_api/asc_simd.h"
using namespace AscendC;

static_assert(GetVecLen() == 256 && asc_get_vf_len() == 256 && GetUBSizeInBytes() == 248 << 10);
static_assert(AuxGetC0Size<fp4x2_e2m1_t>() == 64 && AuxGetC0Size<half>() == 16 && CeilAlign(33, 16) == 48);

template <typename T> GlobalTensor<T> global(T* data) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    return tensor;
}
template <typename T> LocalTensor<T> slot(int number) { return {TPosition::VECCALC, number * 8192u, 8192 / sizeof(T)}; }
template <typename T> LocalTensor<T> in(T* data, int number, int count = 64) {
    DataCopy(slot<T>(number), global(data), count);
    PipeBarrier<PIPE_ALL>();
    return slot<T>(number);
}
template <typename T> void out(T* data, const LocalTensor<T>& tensor, int count = 64) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(global(data), tensor, count);
}
constexpr BinaryConfig FIRST = {0};
constexpr ExpConfig GRADUAL = {ExpAlgo::PRECISION_1ULP_FTZ_FALSE};

__global__ __vector__ void scalars(float* x, float* w, float* y) {
    const auto a = in(x, 0), b = in(w, 1), r = slot<float>(2);
    const auto bits = slot<uint8_t>(3);
    Subs(r, a, 2.0, 64);
    Subs(r[64], 2, a, 64);
    Divs(r[128], a, b[3], 64u);
    Divs<BinaryDefaultType, true, FIRST>(r[192], b[3], a, 64);
    Adds(r[256], 5.0f, a, 64, 1, {1, 1, 8, 8});
    Duplicate(r[320], b[5], 64);
    Compares(bits, 0.5f, a, CMPMODE::LT, 64);
    PipeBarrier<PIPE_V>();
    Select<BinaryDefaultType, uint8_t, FIRST>(r[384], bits, b[1], a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    out(y, r, 7 * 64);
}

__global__ __vector__ void lanes(float* x, float* w, float* y, half* h) {
    const auto a = in(x, 0), b = in(w, 1), r = slot<float>(2), low = slot<float>(3);
    Neg(r, a, 64);
    Prelu(r[64], a, b, 64);
    AbsSub(r[128], a, b, 64);
    Truncate<float, RoundMode::CAST_FLOOR>(r[192], a, 64);
    FusedExpSub(r[256], a, b, 64);
    Duplicate(low, -100.0f, 64);
    PipeBarrier<PIPE_V>();
    Exp(r[320], low, 64);
    Exp<float, GRADUAL>(r[384], low, 64);
    MulsCast(slot<half>(4), a, 3.0f, 64);
    out(y, r, 7 * 64);
    out(h, slot<half>(4));
}

__global__ __vector__ void integers(int32_t* x, int32_t* w, int32_t* y, int count) {
    const auto a = in(x, 0), b = in(w, 1), r = slot<int32_t>(2);
    Mull(r, r[64], a, b, 64);
    ShiftRight(r[128], a, b, 64);
    Interleave(r[192], r[256], a, b, count);
    DeInterleave(r[320], r[384], a, b, 64);
    DeInterleave(r[448], r[480], a, 64);
    out(y, r, 8 * 64);
}

__global__ __vector__ void casts(float* x, int16_t* whole, fp8_e5m2_t* small, int64_t* seen, bool saturates) {
    SetSaturationFlag<SaturationMode::CAST>(saturates);
    SetCtrlSpr<48, 48>(!saturates);
    const auto a = in(x, 0);
    Cast(slot<int16_t>(1), a, RoundMode::CAST_RINT, 64);
    Cast(slot<fp8_e5m2_t>(2), a, RoundMode::CAST_RINT, 64);
    seen[0] = GetCtrlSpr<59, 60>();
    SetAtomicMax<int32_t>();
    seen[1] = GetCtrlSpr<6, 10>();
    ResetCtrlSpr<6, 10>();
    out(whole, slot<int16_t>(1));
    out(small, slot<fp8_e5m2_t>(2));
}

__global__ __vector__ void small_floats(float* x, fp8_e4m3fn_t* narrow, float* wide) {
    for (int i = 0; i < 8; ++i) {
        narrow[i] = x[i];
        wide[i] = global(narrow).GetValue(i) * 2;
    }
}

__global__ __vector__ void looped(int16_t* x, int16_t* y, bool resets) {
    SetLoopModePara({2, 3, 40, 32, 200, 64}, DataCopyMVType::OUT_TO_UB);
    DataCopyPad<int16_t, PaddingMode::Compact>(slot<int16_t>(0), global(x), {2, 10, 4, 0, 0}, {true, 0, 0, -1});
    if (resets) ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    out(y, slot<int16_t>(0), 96);
}

template <bool nearest> void padded(float* x, float* y) {
    static constexpr NdDmaConfig config = {nearest};
    // The rows of a transposed 3 x 4 matrix, twice.
    const NdDmaParams<float, 4> params{{{4, 1, 0, 0}, {1, 8, 0, 48}, {3, 4, 1, 2}, {2, 1}, {3, 1}}, 9};
    DataCopy<float, 4, config>(slot<float>(0), global(x), params);
    out(y, slot<float>(0), 96);
}
__global__ __vector__ void dimensions(float* x, float* y, int form) {
    if (form < 2) return form ? padded<true>(x, y) : padded<false>(x, y);
    __ubuf__ float tile[96];
    asc_set_ndim_loop0_stride(1, 4), asc_set_ndim_loop1_stride(8, 1), asc_set_ndim_loop4_stride(48, 0);
    asc_ndim_pad_count_config pads;
    pads.loop1_lp_count = pads.loop1_rp_count = 1;
    asc_set_ndim_pad_count(pads), asc_set_ndim_pad_value(9.0f);
    asc_ndim_copy_gm2ub_sync(tile, x, 3, 4, 1, 1, 2, 2, 3, true, asc_load_l2_cache_mode::NORMAL_FIRST_VICTIM);
    asc_copy_ub2gm(y, tile, sizeof(tile));
}

__global__ __vector__ void guarded(float* x, float* y, bool locks) {
    const MutexID other = AllocMutexID(), id = AllocMutexID();
    Mutex::Lock<PIPE_MTE2>(id);
    DataCopy(slot<float>(0), global(x), 64);
    Mutex::Unlock<PIPE_MTE2>(id);
    asc_lock(PIPE_MTE3, locks ? id : other);
    DataCopy(global(y), slot<float>(0), 64);
    asc_unlock(PIPE_MTE3, locks ? id : other);
    ReleaseMutexID(id);
}

__global__ __vector__ void counted(uint32_t* words) {
    AtomicAdd(words, 2);
    AtomicMax(words + 1, GetBlockIdx());
    if (AtomicCas(words + 2, 0, 7) == 0) AtomicAdd(words + 3, 1);
}

__global__ __vector__ void magic(uint32_t* narrow, uint64_t* wide, uint32_t divisor) {
    GetUintDivMagicAndShift(narrow[0], narrow[1], divisor);
    GetUintDivMagicAndShift<uint64_t>(wide[0], wide[1], divisor);
}
"""
RNG = np.random.default_rng(950)
X, W = RNG.normal(0, 2, (2, 64)).astype(np.float32)


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR")


def test_a_scalar_may_come_first_or_from_a_tensor(kernels):
    y = np.zeros((7, 64), np.float32)
    kernels.scalars[1](X, W, y)
    expected = [X - 2, 2 - X, X / W[3], W[3] / X, X + 5, np.full(64, W[5]), np.where(X > 0.5, W[1], X)]
    np.testing.assert_array_equal(y, expected)


def test_calls_that_work_lane_by_lane(kernels):
    y, h = np.zeros((7, 64), np.float32), np.zeros(64, np.float16)
    kernels.lanes[1](X, W, y, h)
    np.testing.assert_array_equal(y[:4], [-X, np.where(X < 0, X * W, X), abs(X - W), np.floor(X)])
    np.testing.assert_allclose(y[4], np.exp(X - W), rtol=1e-6)
    assert (y[5] == 0).all()
    np.testing.assert_allclose(y[6], np.exp(-100), rtol=0.05)
    np.testing.assert_array_equal(h, (X * 3).astype(np.float16))


def test_long_products_shifts_and_interleaving(kernels):
    x, w = RNG.integers(-(2**31), 2**31, 64, np.int32), RNG.integers(0, 32, 64, np.int32)
    y = np.zeros((8, 64), np.int32)
    kernels.integers[1](x, w, y, 64)
    product, both = x.astype(np.int64) * w, np.concatenate([x, w])
    np.testing.assert_array_equal(y[:3], [product.astype(np.int32), product >> 32, x >> w])
    np.testing.assert_array_equal(y[3:5].ravel(), np.stack([x, w], 1).ravel())
    np.testing.assert_array_equal(y[5:], [both[::2], both[1::2], [*x[::2], *x[1::2]]])
    with pytest.raises(jumar.KernelError, match="count is 63, but must be even"):
        kernels.integers[1](x, w, y, 63)


@pytest.mark.parametrize("saturates", [True, False])
def test_the_control_register_says_whether_casts_saturate(kernels, saturates):
    x, seen = np.rint(X * 40000), np.zeros(2, np.int64)
    whole, small = np.zeros(64, np.int16), np.zeros(64, ml_dtypes.float8_e5m2)
    kernels.casts[1](x, whole, small, seen, saturates)
    np.testing.assert_array_equal(whole, (x.clip(-32768, 32767) if saturates else x).astype(np.int64).astype(np.int16))
    expected = (x.clip(-57344, 57344) if saturates else x).astype(small.dtype)
    np.testing.assert_array_equal(small.view(np.uint8), expected.view(np.uint8))
    assert seen.tolist() == [0b10 if saturates else 0b11, 0b01_100]


def test_an_8_bit_float_converts_as_a_scalar(kernels):
    narrow, wide = np.zeros(8, ml_dtypes.float8_e4m3fn), np.zeros(8, np.float32)
    kernels.small_floats[1](X, narrow, wide)
    np.testing.assert_array_equal(wide, X[:8].astype(narrow.dtype).astype(np.float32) * 2)


def test_the_loop_mode_repeats_a_compact_copy(kernels):
    x, y = np.arange(300, dtype=np.int16), np.zeros((3, 2, 16), np.int16)
    with jumar.check() as report:
        kernels.looped[1](x, y, False)
    for outer, inner in np.ndindex(3, 2):
        first = 100 * outer + 20 * inner
        assert y[outer, inner].tolist() == [*x[first : first + 5], *x[first + 7 : first + 12], *[-1] * 6]
    (finding,) = report.findings
    assert "loop mode of copies is still on" in finding.message


@pytest.mark.parametrize("form", range(3), ids=["constant", "nearest", "C API"])
def test_a_copy_of_several_dimensions_pads_each(kernels, form):
    x, y = X[:12].reshape(3, 4), np.zeros((2, 6, 8), np.float32)
    kernels.dimensions[1](x, y, form)
    filling = {"mode": "edge"} if form == 1 else {"constant_values": 9}
    np.testing.assert_array_equal(y, [np.pad(x.T, ((1, 1), (2, 3)), **filling)] * 2)


@pytest.mark.parametrize("locks", [True, False])
def test_only_the_same_mutex_orders_two_pipes(kernels, locks):
    y = np.zeros(64, np.float32)
    with jumar.check() as report:
        kernels.guarded[1](X, y, locks)
    assert [finding.kind for finding in report.findings] == ([] if locks else ["race"])
    np.testing.assert_array_equal(y, X)


def test_scalar_atomics_count_every_core(kernels):
    words = np.zeros(4, np.uint32)
    kernels.counted[20](words)
    assert words.tolist() == [40, 19, 7, 1]


@pytest.mark.parametrize("divisor", [1, 2, 7, 1000, 2**31 - 1])
def test_a_magic_number_divides(kernels, divisor):
    narrow, wide = np.zeros(2, np.uint32), np.zeros(2, np.uint64)
    kernels.magic[1](narrow, wide, divisor)
    for bits, (magic, shift) in ((32, narrow.tolist()), (64, wide.tolist())):
        for n in (0, divisor - 1, divisor, 123456789, 2 ** (bits - 1) - 1):
            assert ((n * magic >> bits) + n) >> shift == n // divisor
