// A thread's mathematical functions. They are declared as C's library declares them, and the importer knows their names.
#pragma once

#define JUMAR_FUNCTIONS_OF_ONE(X)                                                                                     \
    X(Sin, sinf) X(Cos, cosf) X(Tan, tanf) X(Asin, asinf) X(Acos, acosf) X(Atan, atanf) X(Sinh, sinhf)                \
    X(Cosh, coshf) X(Tanh, tanhf) X(Asinh, asinhf) X(Acosh, acoshf) X(Atanh, atanhf) X(Sinpi, sinpif)                 \
    X(Cospi, cospif) X(Tanpi, tanpif) X(Exp, expf) X(Exp2, exp2f) X(Exp10, exp10f) X(Expm1, expm1f) X(Log, logf)      \
    X(Log2, log2f) X(Log10, log10f) X(Log1p, log1pf) X(Logb, logbf) X(Sqrt, sqrtf) X(Rsqrt, rsqrtf) X(Cbrt, cbrtf)    \
    X(Rcbrt, rcbrtf) X(Erf, erff) X(Erfc, erfcf) X(Erfinv, erfinvf) X(Erfcinv, erfcinvf) X(Erfcx, erfcxf)             \
    X(Tgamma, tgammaf) X(Lgamma, lgammaf) X(Normcdf, normcdff) X(J0, j0f) X(J1, j1f) X(Y0, y0f) X(Y1, y1f)            \
    X(CylBesselI0, cyl_bessel_i0f) X(CylBesselI1, cyl_bessel_i1f) X(Floor, floorf) X(Ceil, ceilf) X(Trunc, truncf)    \
    X(Round, roundf) X(Rint, rintf) X(NearbyInt, nearbyintf)
#define JUMAR_FUNCTIONS_OF_TWO(X)                                                                                     \
    X(Pow, powf) X(Atan2, atan2f) X(Hypot, hypotf) X(Rhypot, rhypotf) X(Mod, fmodf) X(Remainder, remainderf)          \
    X(Fdim, fdimf) X(CopySign, copysignf) X(NextAfter, nextafterf)
#define JUMAR_DECLARE_OF_ONE(Title, name) float name(float) noexcept;
#define JUMAR_DECLARE_OF_TWO(Title, name) float name(float, float) noexcept;

extern "C" {
JUMAR_FUNCTIONS_OF_ONE(JUMAR_DECLARE_OF_ONE)
JUMAR_FUNCTIONS_OF_TWO(JUMAR_DECLARE_OF_TWO)
float fabsf(float) noexcept, normcdfinvf(float) noexcept;
float fminf(float, float) noexcept, fmaxf(float, float) noexcept, fmaf(float, float, float) noexcept;
float norm3df(float, float, float) noexcept, norm4df(float, float, float, float) noexcept;
float rnorm3df(float, float, float) noexcept, rnorm4df(float, float, float, float) noexcept;
float ldexpf(float, int) noexcept, scalbnf(float, int) noexcept, scalblnf(float, long) noexcept;
float jnf(int, float) noexcept, ynf(int, float) noexcept;
float modff(float, float*) noexcept, frexpf(float, int*) noexcept, remquof(float, float, int*) noexcept;
void sincosf(float, float*, float*) noexcept;
int ilogbf(float) noexcept;
long lroundf(float) noexcept, lrintf(float) noexcept, labs(long) noexcept;
long long llroundf(float) noexcept, llrintf(float) noexcept, llabs(long long) noexcept;
}

// For results that go to UB.
template <typename S, typename C> inline void sincosf(float x, S* sine, C* cosine) { *sine = sinf(x), *cosine = cosf(x); }
template <typename S, typename C> inline void sincospif(float x, S* sine, C* cosine)
{
    *sine = sinpif(x), *cosine = cospif(x);
}
#define JUMAR_WITH_SECOND_RESULT(name, T, ...)                                                                        \
    T second;                                                                                                         \
    const float first = name(__VA_ARGS__, &second);                                                                   \
    return *target = second, first;
template <typename P> inline float modff(float x, P* target) { JUMAR_WITH_SECOND_RESULT(modff, float, x) }
template <typename P> inline float frexpf(float x, P* target) { JUMAR_WITH_SECOND_RESULT(frexpf, int, x) }
template <typename P> inline float remquof(float x, float y, P* target) { JUMAR_WITH_SECOND_RESULT(remquof, int, x, y) }

template <typename P> inline float normf(int count, P* values)
{
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += double(values[i]) * values[i];
    return __builtin_sqrt(sum);
}
template <typename P> inline float rnormf(int count, P* values) { return 1 / normf(count, values); }
inline float fdividef(float x, float y) { return x / y; }

// Parameter packs make those of C++'s library the better match.
template <typename... T> inline auto isnan(T... x) -> decltype(bool(float(x...))) { return __builtin_isnan(float(x...)); }
template <typename... T> inline auto isinf(T... x) -> decltype(bool(float(x...))) { return __builtin_isinf((x, ...)); }
template <typename... T> inline auto isfinite(T... x) -> decltype(bool(float(x...)))
{
    return __builtin_isfinite((x, ...));
}
template <typename... T> inline auto signbit(T... x) -> decltype(int(float(x...)))
{
    return __builtin_bit_cast(int, float(x...)) < 0;
}

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_bit_cast(float, 0x7FFFFFFF)
#define ASCRT_MIN_DENORM_F __FLT_DENORM_MIN__
#define ASCRT_MAX_NORMAL_F __FLT_MAX__
#define ASCRT_NORM_HUGE_F __FLT_MAX__
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_TWO_F 0x1.6a09e6p+0f
#define ASCRT_SQRT_HALF_F (ASCRT_SQRT_TWO_F / 2)
#define ASCRT_PI_F 0x1.921fb6p+1f
#define ASCRT_PIO2_F (ASCRT_PI_F / 2)
#define ASCRT_PIO4_F (ASCRT_PI_F / 4)
#define ASCRT_3PIO4_F 0x1.2d97c8p+1f
#define ASCRT_2_OVER_PI_F 0x1.45f306p-1f
#define ASCRT_SQRT_2_OVER_PI_F 0x1.988454p-1f
#define ASCRT_L2E_F 0x1.715476p+0f
#define ASCRT_L2T_F 0x1.a934fp+1f
#define ASCRT_LG2_F 0x1.344136p-2f
#define ASCRT_LGE_F 0x1.bcb7b2p-2f
#define ASCRT_LN2_F 0x1.62e43p-1f
#define ASCRT_LNT_F 0x1.26bb1cp+1f
#define ASCRT_LNPI_F 0x1.250d04p+0f
#define ASCRT_TWO_TO_M126_F 0x1p-126f
#define ASCRT_TWO_TO_126_F 0x1p126f
#define ASCRT_TWO_TO_23_F 0x1p23f
#define ASCRT_TWO_TO_24_F 0x1p24f
#define ASCRT_TWO_TO_31_F 0x1p31f
#define ASCRT_TWO_TO_32_F 0x1p32f
