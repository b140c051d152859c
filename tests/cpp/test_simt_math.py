"""A thread's mathematical functions and conversions, against mpmath and NumPy."""

import math
from functools import partial

import ml_dtypes
import mpmath as mp
import numpy as np
import pytest

THREADS = 48
ANY, UNIT, POSITIVE = (-9, 9), (-1, 1), (0.01, 30)


def named(names, bounds):
    return {f"{name}f(x)": (getattr(mp, name), bounds) for name in names.split()}


BESSEL = {"j": mp.besselj, "y": mp.bessely, "cyl_bessel_i": mp.besseli}
FUNCTIONS = {
    **named("sin cos tan atan sinh cosh tanh asinh exp expm1", ANY),
    **named("sinpi cospi erf erfc floor ceil", ANY),
    **named("asin acos atanh erfinv", UNIT),
    **named("log log10 log1p sqrt cbrt", POSITIVE),
    **{f"{kind}{n}f(x)": (partial(function, n), POSITIVE) for kind, function in BESSEL.items() for n in (0, 1)},
    "Simt::Sin(x)": (mp.sin, ANY),
    "Simt::Acosh(x + 1)": (lambda x: mp.acosh(float(np.float32(x + 1))), POSITIVE),
    "Simt::Jn(3, x)": (lambda x: mp.besselj(3, x), POSITIVE),
    "Simt::Pow(x, 1.5f)": (lambda x: x**1.5, POSITIVE),
    "Simt::Max(Simt::Abs(x), 2.0f)": (lambda x: max(abs(x), 2), ANY),
    "exp2f(x) * exp10f(x)": (lambda x: 20**x, ANY),
    "log2f(x)": (math.log2, POSITIVE),
    "rsqrtf(x) + rcbrtf(x)": (lambda x: x**-0.5 + x ** (-1 / 3), POSITIVE),
    "tanpif(x)": (lambda x: mp.sinpi(x) / mp.cospi(x), ANY),
    "erfcinvf(x)": (lambda x: mp.erfinv(1 - x), (0, 2)),
    "erfcinvf(x * 1e-9f)": (lambda x: mp.erfinv(1 - x * 1e-9), POSITIVE),
    "erfcxf(x)": (lambda x: mp.erfc(x) * mp.exp(x * x), (-3, 40)),
    "normcdff(x)": (mp.ncdf, ANY),
    "normcdfinvf(x)": (lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1), (0, 1)),
    "tgammaf(x)": (mp.gamma, POSITIVE),
    "lgammaf(x)": (mp.loggamma, POSITIVE),
    "atan2f(x, -2)": (lambda x: math.atan2(x, -2), ANY),
    "hypotf(x, 3) + norm4df(x, 1, 2, 2)": (lambda x: 2 * math.hypot(x, 3), ANY),
    "rnorm3df(x, 3, 4)": (lambda x: 1 / math.hypot(x, 5), ANY),
    "fmodf(x, 2.5f)": (lambda x: math.fmod(x, 2.5), ANY),
    "remainderf(x, 2.5f)": (lambda x: math.remainder(x, 2.5), ANY),
    "fdimf(x, 1)": (lambda x: max(x - 1, 0), ANY),
    "fmaf(x, x, -1)": (lambda x: x * x - 1, ANY),
    "ldexpf(x, threadIdx.x * 0 - 5)": (lambda x: x / 32, ANY),
    "nextafterf(x, 0) - x": (lambda x: np.nextafter(np.float32(x), np.float32(0)) - np.float32(x), ANY),
    "ilogbf(x) + logbf(x)": (lambda x: 2 * math.frexp(x)[1] - 2, ANY),
    "lroundf(x) + llrintf(x) + roundf(x) + rintf(x)": (lambda x: 4 * round(x), ANY),
    "(sincosf(x, &part, tile), part - 9 * *tile)": (lambda x: mp.sin(x) - 9 * mp.cos(x), (-1, 1)),
    "(sincosf(x, &part, &x), part / x)": (mp.tan, ANY),
    "(x = modff(x, &part), x + 2 * part)": (lambda x: x + math.trunc(x), ANY),
    "(x = frexpf(x, &whole), x + 4 * whole)": (lambda x: math.frexp(x)[0] + 4 * math.frexp(x)[1], ANY),
    "(remquof(x, 1.5f, &whole), whole)": (lambda x: round(x / 1.5), ANY),
    "isinf(x * 1e38f) + 2 * isnan(sqrtf(x)) + 4 * signbit(x)": (lambda x: (abs(x) > 3.4028) + 6 * (x < 0), ANY),
    "hexp(half(x))": (lambda x: np.float16(math.exp(np.float16(x))), ANY),
    "__hfma(__float2bfloat16(x), ASCRT_ONE_BF16, ASCRT_ZERO_BF16)": (ml_dtypes.bfloat16, ANY),
    "__float2int_rd(x) + 100 * __float2ll_ru(x)": (lambda x: math.floor(x) + 100 * math.ceil(x), ANY),
    "__half2float(__float2half_rn_sat(x * 1e4f))": (lambda x: np.float16(np.clip(x * 1e4, -65504, 65504)), ANY),
    "__float2float_rz(x)": (math.trunc, ANY),
    "Simt::Cast<int32_t, float, RoundMode::CAST_CEIL>(x)": (math.ceil, ANY),
    "__e4m3x22float2(__builtin_bit_cast(float8_e4m3x2_t, TO_FLOAT8(x))).y": (ml_dtypes.float8_e4m3fn, ANY),
    "Simt::UintDiv(uint32_t(x), 0x24924925u, 3u)": (lambda x: int(x) // 7, (0, 2e9)),
    "__mul_i32toi64(int(x), -4)": (lambda x: -4 * int(x), (1e9, 2e9)),
}
ROWS = "\n".join(
    f"    x = in[{row * THREADS} + Simt::GetThreadIdx()], out[{row * THREADS} + threadIdx.x] = {text};"
    for row, text in enumerate(FUNCTIONS)
)
SOURCE = f"""
#include "kernel_operator.h"
#include "simt_api/asc_fp8.h"
using namespace AscendC;
#define TO_FLOAT8(x) __asc_cvt_float2_to_fp8x2(make_float2(0, x), __ASC_NOSAT, __ASC_E4M3)

__simt_vf__ LAUNCH_BOUND(64) inline void compute(__gm__ float* out, __gm__ float* in, __ubuf__ float* tile) {{
    float x, part;
    int whole;
    tile += threadIdx.x;
{ROWS}
}}
extern "C" __global__ __aicore__ void functions(__gm__ float* out, __gm__ float* in) {{
    __ubuf__ float tile[{THREADS}];
    Simt::VF_CALL<compute>(Simt::Dim3({THREADS}), out, in, tile);
}}
"""


@pytest.fixture(scope="module")
def results(compile_cpp):
    random = np.random.default_rng(1)
    x = np.float32([random.uniform(*bounds, THREADS) for _, bounds in FUNCTIONS.values()])
    out = np.zeros_like(x)
    compile_cpp(SOURCE, chip="Ascend950PR").functions[1](out, x)
    return dict(zip(FUNCTIONS, zip(x.tolist(), out, strict=True), strict=True))


@pytest.mark.parametrize("text", FUNCTIONS)
def test_a_function(results, text):
    inputs, got = results[text]
    np.testing.assert_allclose(got, [float(FUNCTIONS[text][0](x)) for x in inputs], rtol=1e-6)
