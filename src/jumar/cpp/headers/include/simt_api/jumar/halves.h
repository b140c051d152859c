// A thread's `half` and `bfloat16_t`, alone and in pairs. Arithmetic is in float32, rounded once.
#pragma once

namespace jumar {
template <typename T> using IfHalf = char (*)[__is_same(T, half) || __is_same(T, bfloat16_t) ? 1 : -1];
template <typename T> using IfPair = char (*)[is_pair<T> ? 1 : -1];
}  // namespace jumar

#define JUMAR_OF_HALVES template <typename T, jumar::IfHalf<T> = nullptr> inline
#define JUMAR_OF_PAIRS template <typename T, jumar::IfPair<T> = nullptr> inline

#define JUMAR_UNARY(name, of_pairs, expression)                                                                       \
    JUMAR_OF_HALVES T name(T value) { return [](float x) { return expression; }(value); }                             \
    JUMAR_OF_PAIRS T of_pairs(T x) { return {name(x.x), name(x.y)}; }
#define JUMAR_FUNCTION(name) JUMAR_UNARY(h##name, h2##name, name##f(x))
JUMAR_FUNCTION(ceil) JUMAR_FUNCTION(floor) JUMAR_FUNCTION(rint) JUMAR_FUNCTION(trunc) JUMAR_FUNCTION(sqrt)
JUMAR_FUNCTION(rsqrt) JUMAR_FUNCTION(exp) JUMAR_FUNCTION(exp2) JUMAR_FUNCTION(exp10) JUMAR_FUNCTION(log)
JUMAR_FUNCTION(log2) JUMAR_FUNCTION(log10) JUMAR_FUNCTION(sin) JUMAR_FUNCTION(cos) JUMAR_FUNCTION(tanh)
JUMAR_UNARY(hrcp, h2rcp, 1 / x)
JUMAR_UNARY(__habs, __habsx2, fabsf(x))
JUMAR_UNARY(__hneg, __hnegx2, -x)

#define JUMAR_BINARY(name, of_pairs, expression)                                                                      \
    JUMAR_OF_HALVES T name(T a, jumar::Same<T> b) { return [](float x, float y) { return expression; }(a, b); }       \
    JUMAR_OF_PAIRS T of_pairs(T x, T y) { return {name(x.x, y.x), name(x.y, y.y)}; }
JUMAR_BINARY(__hadd, __haddx2, x + y)
JUMAR_BINARY(__hsub, __hsubx2, x - y)
JUMAR_BINARY(__hmul, __hmulx2, x * y)
JUMAR_BINARY(__hdiv, __hdivx2, x / y)
JUMAR_BINARY(__hmax, __hmaxx2, fmaxf(x, y))
JUMAR_BINARY(__hmin, __hminx2, fminf(x, y))
JUMAR_BINARY(__hmax_nan, __hmaxx2_nan, x != x || y != y ? x + y : fmaxf(x, y))
JUMAR_BINARY(__hmin_nan, __hminx2_nan, x != x || y != y ? x + y : fminf(x, y))

JUMAR_OF_HALVES T __hfma(T x, T y, T z) { return fmaf(x, y, z); }
JUMAR_OF_HALVES T __hfma_relu(T x, T y, T z) { return __hmax_nan(__hfma(x, y, z), T(0)); }
JUMAR_OF_PAIRS T __hfmax2(T x, T y, T z) { return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}; }
JUMAR_OF_PAIRS T __hfmax2_relu(T x, T y, T z) { return __hmaxx2_nan(__hfmax2(x, y, z), T{}); }
// Each pair is a complex number.
JUMAR_OF_PAIRS T __hcmadd(T x, T y, T z) { return __hfmax2(T{__hneg(x.y), x.y}, y.yx, __hfmax2(x.xx, y, z)); }

// A comparison that ends in `u` holds for a NaN.
#define JUMAR_COMPARISON(word, expression)                                                                            \
    JUMAR_OF_HALVES bool __h##word(T x, jumar::Same<T> y) { return expression; }                                      \
    JUMAR_OF_PAIRS bool __hb##word##x2(T x, T y) { return __h##word(x.x, y.x) && __h##word(x.y, y.y); }               \
    JUMAR_OF_PAIRS T __h##word##x2(T x, T y)                                                                          \
    {                                                                                                                 \
        return __builtin_convertvector(int2{__h##word(x.x, y.x), __h##word(x.y, y.y)}, T);                            \
    }                                                                                                                 \
    JUMAR_OF_PAIRS unsigned __h##word##x2_mask(T x, T y)                                                              \
    {                                                                                                                 \
        return __h##word(x.x, y.x) * 0xFFFFu | __h##word(x.y, y.y) * 0xFFFF0000u;                                     \
    }
JUMAR_COMPARISON(eq, x == y) JUMAR_COMPARISON(ne, x < y || x > y) JUMAR_COMPARISON(lt, x < y)
JUMAR_COMPARISON(le, x <= y) JUMAR_COMPARISON(gt, x > y) JUMAR_COMPARISON(ge, x >= y)
JUMAR_COMPARISON(equ, !(x < y || x > y)) JUMAR_COMPARISON(neu, x != y) JUMAR_COMPARISON(ltu, !(x >= y))
JUMAR_COMPARISON(leu, !(x > y)) JUMAR_COMPARISON(gtu, !(x <= y)) JUMAR_COMPARISON(geu, !(x < y))
JUMAR_OF_HALVES bool __hisnan(T x) { return x != x; }
JUMAR_OF_HALVES bool __hisinf(T x) { return __builtin_isinf(float(x)); }
JUMAR_OF_PAIRS T __isnanx2(T x) { return __hneux2(x, x); }

JUMAR_OF_PAIRS float __low2float(T x) { return x.x; }
JUMAR_OF_PAIRS float __high2float(T x) { return x.y; }
JUMAR_OF_PAIRS T __lowhigh2highlow(T x) { return x.yx; }

#define JUMAR_PAIR_CONVERSION(name, Pair, To, rounding, saturation)                                                   \
    template <typename T = float2> inline Pair name(jumar::Same<T> x)                                                 \
    {                                                                                                                 \
        constexpr auto saturates = RoundingSaturation::RS_##saturation##_VALUE;                                       \
        return {__cvt_##To<ROUND::rounding, saturates>(x.x), __cvt_##To<ROUND::rounding, saturates>(x.y)};            \
    }
#define JUMAR_HALF_TYPE(word, T, Pair)                                                                                \
    JUMAR_WITH_INTEGERS(word, T) JUMAR_CONVERSIONS(__float2##word, float, T)                                          \
    JUMAR_SATURATING(__float2##word, float, T)                                                                        \
    JUMAR_ROUNDINGS(JUMAR_PAIR_CONVERSION, __float22##word##2, , Pair, T, DISABLE)                                    \
    JUMAR_ROUNDINGS(JUMAR_PAIR_CONVERSION, __float22##word##2, _sat, Pair, T, ENABLE)                                 \
    inline T __float2##word(float x) { return x; }                                                                    \
    inline float __##word##2float(T x) { return x; }                                                                  \
    inline float2 __##word##22float2(Pair x) { return {x.x, x.y}; }                                                   \
    inline T __ushort_as_##word(unsigned short bits) { return __builtin_bit_cast(T, bits); }                          \
    inline Pair make_##word##2(T x, T y) { return {x, y}; }                                                           \
    inline Pair __halves2##word##2(T x, T y) { return {x, y}; }                                                       \
    inline Pair __##word##2##word##2(T x) { return {x, x}; }                                                          \
    inline Pair __float2##word##2_rn(float x) { return {T(x), T(x)}; }                                                \
    inline Pair __floats2##word##2_rn(float x, float y) { return {T(x), T(y)}; }                                      \
    inline T __low2##word(Pair x) { return x.x; }                                                                     \
    inline T __high2##word(Pair x) { return x.y; }                                                                    \
    inline Pair __low2##word##2(Pair x) { return x.xx; }                                                              \
    inline Pair __high2##word##2(Pair x) { return x.yy; }                                                             \
    inline Pair __lows2##word##2(Pair x, Pair y) { return {x.x, y.x}; }                                               \
    inline Pair __highs2##word##2(Pair x, Pair y) { return {x.y, y.y}; }
JUMAR_HALF_TYPE(half, half, half2)
JUMAR_HALF_TYPE(bfloat16, bfloat16_t, bfloat16x2_t)
JUMAR_SATURATING(__int2half, int32_t, half)
JUMAR_SATURATING(__uint2half, uint32_t, half)
JUMAR_CONVERSIONS(__half2bfloat16, half, bfloat16_t)
JUMAR_CONVERSIONS(__bfloat162half, bfloat16_t, half)
JUMAR_SATURATING(__bfloat162half, bfloat16_t, half)
JUMAR_CONVERSION(__float2half_ro, float, half, O, DISABLE)
JUMAR_CONVERSION(__float2half_ro_sat, float, half, O, ENABLE)
JUMAR_PAIR_CONVERSION(__float22half2_ro, half2, half, O, DISABLE)
JUMAR_PAIR_CONVERSION(__float22half2_ro_sat, half2, half, O, ENABLE)

#define ASCRT_ZERO_FP16 half(0)
#define ASCRT_NEG_ZERO_FP16 half(-0.0f)
#define ASCRT_ONE_FP16 half(1)
#define ASCRT_INF_FP16 half(ASCRT_INF_F)
#define ASCRT_NAN_FP16 __ushort_as_half(0x7FFF)
#define ASCRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define ASCRT_MAX_NORMAL_FP16 half(65504)
#define ASCRT_ZERO_BF16 bfloat16_t(0)
#define ASCRT_NEG_ZERO_BF16 bfloat16_t(-0.0f)
#define ASCRT_ONE_BF16 bfloat16_t(1)
#define ASCRT_INF_BF16 bfloat16_t(ASCRT_INF_F)
#define ASCRT_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define ASCRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define ASCRT_MAX_NORMAL_BF16 bfloat16_t(0x1.fep127f)
