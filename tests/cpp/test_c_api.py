"""A2's C API, and through it the built-ins that it forwards to. NumPy gives each expected result."""

import ml_dtypes
import numpy as np
import pytest

import jumar

N, ROOM = 200, 2048
rng = np.random.default_rng(0)
f16, f32, bf16, i8, u8, i16, u16, i32, u32, i64 = map(np.dtype, ("f2", "f4", ml_dtypes.bfloat16, *"bBhHiIq"))
CPP = {f16: "half", f32: "float", bf16: "bfloat16_t"}
x, y = (rng.integers(-200, 200, (2, 256)) / 8).astype(f32)
hx, hy, sx, sy = x.astype(f16), y.astype(f16), (x * 8).astype(i16), (y * 8).astype(i16)
order = rng.permutation(256).astype(u32)
ranked = np.argsort(-x[:32], kind="stable")
runs = -np.sort(-x[:32].reshape(2, 16))


def bits(conditions):
    return np.packbits(conditions, bitorder="little")


def pairs(scores, indices):
    return np.stack([scores, indices.astype(u32).view(f32)], -1).ravel()


# Each has its code, the sources `a` and `b`, and the start of `dst`, which holds `b` at first.
CASES = {
    "add": ("asc_add(dst, a, b, 200)", x, y, np.r_[(x + y)[:N], y[N:]]),
    "sub_strided": (
        "asc_sub(dst, a, b, 2, 1, 2, 1, 8, 16, 0)",
        x, y, x.reshape(16, 16)[:, :8].ravel() - np.tile(y[:64], 2),
    ),
    "masked": (
        "asc_set_vector_mask(0, 0xF0); asc_mul(dst, a, b, 1, 1, 1, 1, 8, 8, 8)",
        x, y, np.r_[y[:4], (x * y)[4:8], y[8:]],
    ),
    "max": ("asc_max_sync(dst, a, b, 200)", hx, hy, np.maximum(hx, hy)[:N]),
    "and": ("asc_and(dst, a, b, 200)", sx, sy, (sx & sy)[:N]),
    "fma": ("asc_fma(dst, a, b, 200)", x, y, (x * y + y)[:N]),
    "mul_add": ("asc_mul_add(dst, a, a, 200)", x, y, (x * y + x)[:N]),
    "add_relu": ("asc_add_relu(dst, a, b, 200)", x, y, np.maximum(x + y, 0)[:N]),
    "sub_relu_narrow": ("asc_sub_relu(dst, a, b, 200)", x, y, np.maximum(x - y, 0).astype(f16)[:N]),
    "sub_scalar": ("asc_sub_scalar(dst, a, 1.5f, 200)", hx, hy, (hx - f16.type(1.5))[:N]),
    "axpy": ("asc_axpy(dst, a, 2, 200)", hx, y, (x * 2 + y)[:N]),
    "shift": ("asc_shiftright(dst, a, 2, 200)", sx, sy, (sx >> 2)[:N]),
    "shift_round": ("asc_shiftright_round(dst, a, 2, 200)", sx, sy, (sx + 2 >> 2)[:N]),
    "sqrt": ("asc_sqrt(dst, a, 200)", x * x, y, abs(x)[:N]),
    "duplicate": ("asc_duplicate(dst, 7, 3)", x, y, np.r_[f32.type(7).repeat(3), y[3:]]),
    "copy": ("asc_copy(dst, a, 200)", sx, sy, np.r_[sx[:N], sy[N:]]),
    "widen": ("asc_half2float(dst, a, 200)", hx, y, x[:N]),
    "floor": ("asc_float2int16_rd(dst, a, 200)", x, y, np.floor(x).astype(i16)[:N]),
    "away": ("asc_float2int64_rna(dst, a, 200)", x, y, np.trunc(x + np.sign(x) / 2).astype(i64)[:N]),
    "bfloat": ("asc_float2bfloat16_rn(dst, a, 200)", x / 3, y, (x / 3).astype(bf16)[:N]),
    "nibbles": (
        "asc_int42half(dst, (__ubuf__ int4b_t*)a, 256)",
        np.full(128, 0x2F, u8), y, np.tile([-1, 2], 128).astype(f16),
    ),
    "dequantize": ("asc_set_deq_scale(half(0.125)); asc_deq_int322half(dst, a, 200)", sx.astype(i32), y, hx[:N]),
    "requantize": (
        "asc_set_deq_scale(1.f, -3, true); asc_deq_int162b8_l(dst, a, 16)",
        sx // 2, y, (sx // 2 - 3).astype(i8)[:16],
    ),
    "compare": ("asc_lt(dst, a, b, 4, 1, 1, 1, 8, 8, 8)", x, y, bits(x < y)),
    "compare_scalar": ("asc_ge_scalar(dst, a, 3, 2, 1, 1, 8, 8)", hx, y, bits(x >= 3)),
    "select": ("asc_gt_sync(a, b, 1, 1, 1, 1, 8, 8, 8); asc_select(dst, a, b, 64)", x, y, np.maximum(x, y)[:64]),
    "sum": ("asc_repeat_reduce_sum(dst, a, 200)", x, y, np.add.reduceat(x[:N], range(0, N, 64))),
    "accumulator": (
        "asc_set_mask_count(), asc_set_vector_mask(0, 200); vcadd(a, a, 1, 1, 1, 8, true); asc_set_mask_norm();"
        "asc_sync(); dst[0] = __builtin_bit_cast(float, uint32_t(asc_get_acc_val()))", x, y, x[:N].sum(keepdims=True),
    ),
    "block_max": ("asc_datablock_reduce_max(dst, a, 256)", x, y, x.reshape(-1, 8).max(1)),
    "pair_sum": ("asc_pair_reduce_sum(dst, a, 256)", x, y, x[::2] + x[1::2]),
    "argmin": ("asc_repeat_reduce_min_value_index(dst, a, 64)", x, y, pairs(x[:64].min(), x[:64].argmin())),
    "broadcast": ("asc_brcb(dst, a, 1, 8, 2)", order, y, order[:16].repeat(8)),
    "gather": ("asc_gather(dst, a, b, 200)", x, order * 4, x[order][:N]),
    "gather_blocks": (
        "asc_gather_datablock(dst, a, b, 8, 1, 1)",
        order, order % 32 * 32, order.reshape(32, 8)[order[:8] % 32].ravel(),
    ),
    "compress": (
        "asc_reduce_sync(dst, a, b, 200); dst[asc_get_rsvd_count()] = 999", order, bits(x > 0).view(u32),
        np.r_[order[:N][x[:N] > 0], u32.type(999)],
    ),
    "squeeze": (
        "asc_squeeze(dst, a, b, 2, 1, 1, 1, 8, 8, 1)", order, bits(x.repeat(4) > 0).view(u32),
        order[:128][(x.repeat(4) > 0).reshape(4, 256)[:2, :64].ravel()],
    ),
    "highest": (
        "asc_repeat_reduce_max_only_value_sync(b, a, 4, 1, 1, 8); float top; uint32_t at;"
        "asc_get_reduce_max_cnt(top, at); dst[0] = top, dst[1] = at",
        x // 5, y, np.array([(x // 5).max(), (x // 5).argmax()], f32),
    ),
    "lowest": (
        "asc_repeat_reduce_min_value_index_sync(b, a, 2, 1, 1, 8); half low; uint32_t at;"
        "asc_get_reduce_min_cnt(low, at); dst[0] = low, dst[1] = at", hx, hy, np.array([hx.min(), hx.argmin()], f32),
    ),
    "control": (
        "int64_t word = asc_get_ctrl(); asc_set_ctrl(word | 1ll << 56); asc_set_vector_mask(0, 70);"
        "asc_add(dst, a, b, 1, 1, 1, 1, 8, 8, 8); asc_sync(); dst[0] = (asc_get_ctrl() ^ word) >> 55;"
        "asc_set_ctrl(word)", x, y, np.r_[f32.type(2), (x + y)[1:70], y[70:]],
    ),
    "registers": (
        "asc_set_ffts_base_addr(77); asc_set_store_atomic_config_v1(2, 0); asc_store_atomic_config now;"
        "asc_get_store_atomic_config(now); asc_set_store_atomic_config_v1(0, 0);"
        "dst[0] = asc_get_ffts_base_addr(), dst[1] = now.atomic_type, dst[2] = asc_get_core_id()",
        x, y, np.array([77, 2, 0], i32),
    ),
    "transpose": ("asc_transpose(dst, a)", sx, y, sx.reshape(16, 16).T.ravel()),
    "transpose_lists": (
        "__ubuf__ int16_t* rows[32]; for (int i = 0; i < 32; ++i) rows[i] = (i < 16 ? dst : a) + i % 16 * 16;"
        "asc_set_va_reg(VA0, rows), asc_set_va_reg(VA1, rows + 8), asc_set_va_reg(VA2, rows + 16);"
        "asc_set_va_reg(VA3, rows + 24); scatter_vnchwconv_b16(VA0, VA2, 1, 0, 0)", sx, y, sx.reshape(16, 16).T.ravel(),
    ),
    "sort": ("asc_bitsort(dst, a, b, 1)", x, order, pairs(x[ranked], order[ranked])),
    "merge": (
        "__ubuf__ float* queues[] = {a, a + 32, a, a}; asc_mrgsort4(dst, queues, 1, 16, 16, 0, 0, false, 3)",
        pairs(runs, np.zeros((2, 16))), y, pairs(x[ranked], np.zeros(32)),
    ),
    "bursts": ("asc_copy_ub2ub(dst, a, 2, 1, 2, 0)", x, y, np.r_[x[:8], x[24:32], y[16:]]),
    "padded": (
        "asc_set_copy_pad_val(9.f); asc_copy_gm2ub_align(dst, (__gm__ float*)first, 2, 20, 1, 2, 4, 0)", x, y,
        np.r_[9, x[:5], 9, 9, 9, x[6:11], 9, 9].astype(f32),
    ),
    "scalars": (
        "dst[0] = asc_popc(0xF1), dst[1] = asc_ffs(8), dst[2] = asc_clz(1), dst[3] = asc_float2int32_rna(a[0]);",
        np.full(1, -2.5, f32), y, np.array([5, 3, 63, -3], i32),
    ),
}  # fmt: skip

KERNEL = """
extern "C" __global__ __vector__ void case_{name}(GM_ADDR out, GM_ADDR first, GM_ADDR second) {{
    asc_init();
    __ubuf__ {0} dst[{room} / sizeof({0})];
    __ubuf__ {1} a[{room} / sizeof({1})];
    __ubuf__ {2} b[{room} / sizeof({2})];
    asc_copy_gm2ub(a, first, {room}), asc_copy_gm2ub(b, second, {room}), asc_copy_gm2ub_sync(dst, second, {room});
    {code};
    asc_sync();
    asc_copy_ub2gm_align(out, (__ubuf__ uint8_t*)dst, {nbytes});
}}"""


MATMUL = """
extern "C" __global__ __cube__ void matmul(__gm__ half* c, __gm__ half* a, __gm__ half* b, __gm__ float* bias) {
    constexpr int M = 16, K = 48, N = 32;
    __cbuf__ half a1[M * K], b1[K * N];
    __cbuf__ float bias1[N];
    __ca__ half a2[M * K];
    __cb__ half b2[K * N];
    __cc__ float sums[M * N];
    asc_copy_gm2l1_nd2nz(a1, a, 1, M, K, 0, K, M, 1, 0);
    asc_copy_gm2l1_nd2nz(b1, b, 1, K, N, 0, N, K, 1, 0);
    asc_copy_gm2l1_sync(bias1, bias, N * sizeof(float));
    asc_copy_l12l0a(a2, a1, 0, K / 16, 1, 0);
    for (int k = 0; k < K / 16; ++k) asc_copy_l12l0b_trans(b2 + k * 16 * N, b1, k, N / 16, K / 16, 0, false, 0);
    asc_copy_l12bt_sync(128, bias1, 0, 1, N * sizeof(float) / 64, 0, 0);
    asc_mmad_sync((__cc__ float*)((uint64_t)sums | 128ull << 32), a2, b2, M, K, N, 0, false, true, false);
    asc_mmad_sync(sums, a2, b2, M, K, N, 0, false, false, false);
    asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(c, sums, N, M, N, M, 0, QuantMode_t::F322F16, 1, false, true);
}

// A 4 by 6 image of 16 channels, padded with twos, and a 3 by 3 window. Each weight is 0.5.
extern "C" __global__ __cube__ void convolve(__gm__ float* out, __gm__ half* image) {
    __cbuf__ half image1[24 * 16];
    __ca__ half windows[32 * 144];
    __cb__ half weights[144 * 16];
    __cc__ float sums[32 * 16];
    asc_copy_gm2l1_sync(image1, image, sizeof image1);
    asc_l13d_fmatrix_config map;
    map.config = 0x01010101ull << 32 | 4 << 16 | 6;
    asc_set_l13d_fmatrix(map), asc_set_l13d_padding(half(2)), asc_set_l13d_size(0);
    asc_load3d_v2_config halves;
    halves.rpt_time = 2, halves.rpt_stride = 1;
    asc_set_l13d_rpt(halves);
    asc_copy_l12l0a(windows, image1, 144, 16, 0, 0, 1, 1, 3, 3, 1, 1, false, false, false, false, 16);
    asc_fill_value_config runs;
    runs.repeat = 3, runs.blk_num = 3;
    asc_fill_l0b_sync(weights, half(0.5), runs);
    asc_mmad_sync(sums, windows, weights, 24, 144, 16, 0, 0, 0, false, false, false, true);
    asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(out, sums, 16, 24, 16, 32, 0, QuantMode_t::NoQuant, 0, false, true);
}

extern "C" __global__ __cube__ void sparse(__gm__ half* c, __gm__ int8_t* a, __gm__ int8_t* b, __gm__ uint8_t* codes,
                                           __gm__ uint64_t* scales, __gm__ uint64_t* seen) {
    __cbuf__ int8_t a1[1024], b1[512], codes1[128];
    __cbuf__ uint64_t scales1[16];
    __ca__ int8_t a2[1024];
    __cb__ int8_t b2[512];
    __cc__ int32_t sums[256];
    asc_copy_gm2l1(a1, a, 1024), asc_copy_gm2l1(b1, b, 512), asc_copy_gm2l1(codes1, codes, 128);
    asc_copy_gm2l1_sync(scales1, scales, 128);
    asc_copy_l12l0a(a2, a1, 0, 2, 1, 0);
    asc_copy_l12fb((__fbuf__ void*)256, scales1, 1, 1, 0, 0);
    asc_copy_l12l0b_sparse_sync(b2, b1, codes1, 0, 1);
    asc_mmad_sparse_sync(sums, a2, b2, 16, 64, 16, 0, false, true);
    asc_set_l0c2gm_config(5, 2, false), asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(c, sums, 16, 16, 16, 16, 0, QuantMode_t::VDEQF16, 0, false, true);
    asc_store_dev(seen, asc_get_l0c2gm_relu() * 100 + asc_get_l0c2gm_prequant() * 10 + asc_get_l0c2gm_unitflag());
}

extern "C" __global__ __cube__ void resize(__gm__ uint8_t* out, __gm__ uint8_t* in, uint16_t length) {
    __cbuf__ uint8_t tile[256];
    asc_fill_value_config runs;
    runs.repeat = 1, runs.blk_num = 8;
    asc_fill_l1_sync((__cbuf__ half*)tile, 0x07070707u, runs);
    set_padding(0x09090909);
    asc_copy_gm2l1_pad1(tile, in, 2, length, 0, 1);
    asc_copy_gm2l1_pad4(tile + 96, in, 2, 1, 0, 0);
    asc_copy_gm2l1_pad7_sync(tile + 160, in, 2, 3, 1, 0);
    asc_copy_l12gm(out, tile, 256);
}

extern "C" __global__ __vector__ void overflow_modes(__gm__ int64_t* out)
{
    for (int i = 0; i < 3; ++i) {
        asc_set_ctrl(i == 1 ? asc_get_ctrl() & ~(1ll << 48) : asc_get_ctrl() | 1ll << 48);
        out[i] = asc_get_ctrl() >> 48 & 1;
    }
}
extern "C" __global__ __vector__ void saturating() { asc_set_ctrl(asc_get_ctrl() | 1ll << 53); }"""


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    text = '#include "c_api/asc_simd.h"' + MATMUL
    for name, (code, a, b, expected) in CASES.items():
        types = (CPP.get(each.dtype, f"{each.dtype}_t") for each in (expected, a, b))
        text += KERNEL.format(*types, name=name, code=code, room=ROOM, nbytes=expected.nbytes)
    return compile_cpp(text)


@pytest.mark.parametrize("name", CASES)
def test_function(kernels, name):
    _, *sources, expected = CASES[name]
    out = np.zeros(ROOM, u8)
    getattr(kernels, f"case_{name}")[1](out, *(np.resize(each.view(u8), ROOM) for each in sources))
    np.testing.assert_array_equal(out[: expected.nbytes], expected.view(u8))
    assert not out[expected.nbytes :].any()


def test_matmul_with_a_bias_and_relu(kernels):
    a, b, bias = (rng.integers(-3, 4, shape).astype(f16) for shape in ((16, 48), (48, 32), 32))
    c = np.zeros((16, 32), f16)
    with jumar.check() as report:
        kernels.matmul[1](c, a, b, bias.astype(f32))
    np.testing.assert_array_equal(c, np.maximum(2 * a @ b + bias, 0))
    assert not report.findings


def test_img2col_with_padding_and_repeats(kernels):
    image, out = rng.integers(-3, 4, (4, 6, 16)).astype(f16), np.zeros((24, 16), f32)
    kernels.convolve[1](out, image)
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), constant_values=2).astype(f32)
    sums = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 16)).sum((2, 3, 4, 5))
    np.testing.assert_array_equal(out, sums.reshape(24, 1).repeat(16, 1) / 2)


def test_a_sparse_product_with_a_scale_for_each_column(kernels):
    a, kept = rng.integers(-3, 4, (16, 64), i8), rng.integers(-3, 4, (16, 16, 2), i8)
    places, dense = np.sort(rng.random((16, 16, 4)).argsort()[..., :2]), np.zeros((16, 16, 4), i32)
    np.put_along_axis(dense, places, kept, axis=2)
    codes = ((places - [0, 1]).reshape(-1, 4) << [0, 2, 4, 6]).sum(1).astype(u8)
    scales, c, seen = np.arange(16, dtype=f32) / 4, np.zeros((16, 16), f16), np.zeros(1, "u8")
    kernels.sparse[1](c, a.reshape(16, 2, 32).swapaxes(0, 1).copy(), kept, codes, scales.view(u32).astype("u8"), seen)
    np.testing.assert_array_equal(c, a @ dense.reshape(16, 64).T * scales)
    assert seen == 520


def test_copies_to_l1_that_pad_or_cut_each_block(kernels):
    source, out, expected = rng.integers(10, 256, 256, u8), np.zeros(256, u8), np.full((8, 32), 7, u8)
    with jumar.check() as report:
        kernels.resize[1](out, source, 1)
    expected[[0, 2, 3, 4]] = 9
    expected[[0, 2], 0], expected[3:5, :8] = source[:2], source[:16].reshape(2, 8)
    expected.ravel()[160:208] = source.reshape(2, 4, 32)[:, :3, :8].ravel()
    np.testing.assert_array_equal(out, expected.ravel())
    assert not report.findings


def test_asking_floats_to_saturate_is_a_warning(kernels):
    with pytest.warns(jumar.KernelWarning, match="saturation is not simulated"):
        kernels.overflow_modes[1](out := np.zeros(3, np.int64))
    assert out.tolist() == [1, 0, 1]


def test_what_the_chip_or_the_simulator_lacks_is_named(kernels):
    with pytest.raises(jumar.KernelError, match="PAD_MODE1 needs bursts of 1 block"):
        kernels.resize[1](*np.zeros((2, 256), u8), 2)
    with pytest.raises(jumar.KernelError, match="changes bit 53, which is not simulated"):
        kernels.saturating[1]()
