"""Ascend C's helpers, constants and macros. Python works out what each result must be."""

import ml_dtypes
import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
using namespace AscendC;
#define KERNEL(name, ...) extern "C" __global__ __aicore__ void name(__VA_ARGS__)

static_assert(TOTAL_UB_SIZE == 192 * 1024 && TOTAL_L0C_SIZE == 128 * 1024 && DEFAULT_REPEAT_STRIDE == 8);
static_assert(TPosition::LCM == QuePosition::VECCALC && SupportType<half, float, half>());

// Row 19 is row 3 of the second fractal down, and column 18 is column 2 of the second across.
constexpr auto FRACTALS = MakeLayout(MakeShape(MakeShape(16, 2), MakeShape(16, 3)),
                                     MakeStride(MakeStride(16, 256), MakeStride(1, 512)));
static_assert(FRACTALS(MakeCoord(19, 18)) == 3 * 16 + 256 + 2 + 512 && FRACTALS.GetShape<1, 1>() == 3);

KERNEL(rounding, __gm__ int64_t* out, int32_t n) {
    auto two = Std::make_tuple(Std::min(n, 10), Std::max(n, 10));
    int64_t results[] = {Ceil(n, 8), AlignUp(n, ONE_BLK_SIZE), CeilDivision(n, 0), Std::get<0>(two), Std::get<1>(two)};
    for (int64_t result : results) *out++ = result;
}

KERNEL(blocks, __gm__ int64_t* out) {
    out[block_idx * 8] = block_idx * 100 + block_num;
}

KERNEL(narrow, __gm__ float* x) {
    for (int i = 0; i < 64; ++i) x[i] = ToFloat(Cast(x[i]));
}

KERNEL(asserts, int32_t n) {
    ASSERT(only_a_debugging_build_has_this);
    ascendc_assert(n < 3, "n is %d\n", n);
}

struct Tiling { int32_t rows; int64_t columns; };
KERNEL(tiled, __gm__ int64_t* out, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Tiling);
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_MEMBER(Tiling, columns, columns, tiling);
    uint32_t dims[] = {uint32_t(data.rows), uint32_t(columns)};
    if (TILING_KEY_IS(7)) *out = GetShapeSize(ShapeInfo(2, dims));
}
"""


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp("#define TILING_KEY_VAR 7\n" + SOURCE)


@pytest.mark.parametrize("n", [0, 1, 32, 33])
def test_rounding(kernels, n):
    out = np.zeros(5, np.int64)
    kernels.rounding[1](out, n)
    assert out.tolist() == [-(-n // 8), -(-n // 32) * 32, 0, min(n, 10), max(n, 10)]


def test_built_in_variables(kernels):
    out = np.zeros((3, 8), np.int64)
    kernels.blocks[3](out)
    assert out[:, 0].tolist() == [3, 103, 203]


def test_scalar_casts_round_to_even(kernels):
    x = np.random.default_rng(0).normal(size=64).astype(np.float32)
    expected = x.astype(ml_dtypes.bfloat16).astype(np.float32)
    kernels.narrow[1](x)
    np.testing.assert_array_equal(x, expected)


def test_a_failed_assertion_prints_its_message(kernels, capsys):
    kernels.asserts[1](2)
    with pytest.raises(jumar.KernelError, match="n < 3"):
        kernels.asserts[1](5)
    assert capsys.readouterr().out == "n is 5\n"


def test_tiling_macros(kernels):
    out = np.zeros(1, np.int64)
    kernels.tiled[1](out, np.array([6, 7], np.int64))
    assert out[0] == 42
