// A thread's `half` and `bfloat16_t`, alone and in pairs. Arithmetic is in float32, rounded once.
#pragma once

#include "jumar/thread_floats.h"

#define JUMAR_FUNCTION(name) JUMAR_UNARY(h##name, h2##name, name##f(x))
JUMAR_FUNCTION(ceil) JUMAR_FUNCTION(floor) JUMAR_FUNCTION(rint) JUMAR_FUNCTION(trunc) JUMAR_FUNCTION(sqrt)
JUMAR_FUNCTION(rsqrt) JUMAR_FUNCTION(exp) JUMAR_FUNCTION(exp2) JUMAR_FUNCTION(exp10) JUMAR_FUNCTION(log)
JUMAR_FUNCTION(log2) JUMAR_FUNCTION(log10) JUMAR_FUNCTION(sin) JUMAR_FUNCTION(cos) JUMAR_FUNCTION(tanh)
JUMAR_UNARY(hrcp, h2rcp, 1 / x)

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
