// The compiler's own operations on a thread's floats. Those of 16 bits are computed in float32, and rounded once.
#pragma once

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return __builtin_fminf(__builtin_fmaxf(x, 0), 1); }

namespace jumar {
template <typename T> using IfHalf = char (*)[__is_same(T, half) || __is_same(T, bfloat16_t) ? 1 : -1];
template <typename T> using IfPair = char (*)[is_pair<T> ? 1 : -1];
}  // namespace jumar

#define JUMAR_OF_HALVES template <typename T, jumar::IfHalf<T> = nullptr> inline
#define JUMAR_OF_PAIRS template <typename T, jumar::IfPair<T> = nullptr> inline

#define JUMAR_UNARY(name, of_pairs, expression)                                                                       \
    JUMAR_OF_HALVES T name(T value) { return [](float x) { return expression; }(value); }                             \
    JUMAR_OF_PAIRS T of_pairs(T x) { return {name(x.x), name(x.y)}; }
JUMAR_UNARY(__habs, __habsx2, __builtin_fabsf(x))
JUMAR_UNARY(__hneg, __hnegx2, -x)

#define JUMAR_BINARY(name, of_pairs, expression)                                                                      \
    JUMAR_OF_HALVES T name(T a, jumar::Same<T> b) { return [](float x, float y) { return expression; }(a, b); }       \
    JUMAR_OF_PAIRS T of_pairs(T x, T y) { return {name(x.x, y.x), name(x.y, y.y)}; }
JUMAR_BINARY(__hadd, __haddx2, x + y)
JUMAR_BINARY(__hsub, __hsubx2, x - y)
JUMAR_BINARY(__hmul, __hmulx2, x * y)
JUMAR_BINARY(__hdiv, __hdivx2, x / y)
JUMAR_BINARY(__hmax, __hmaxx2, __builtin_fmaxf(x, y))
JUMAR_BINARY(__hmin, __hminx2, __builtin_fminf(x, y))
JUMAR_BINARY(__hmax_nan, __hmaxx2_nan, x != x || y != y ? x + y : __builtin_fmaxf(x, y))
JUMAR_BINARY(__hmin_nan, __hminx2_nan, x != x || y != y ? x + y : __builtin_fminf(x, y))

JUMAR_OF_HALVES T __hfma(T x, T y, T z) { return __builtin_fmaf(x, y, z); }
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

#define JUMAR_FLOAT8_PAIR(stem, Lane, T)                                                                              \
    struct alignas(2) stem##x2_t {                                                                                    \
        Lane x, y;                                                                                                    \
    };                                                                                                                \
    template <ROUND rounding, RoundingSaturation saturation, typename V> inline stem##x2_t __cvt_##stem##x2_t(V pair) \
    {                                                                                                                 \
        return {__cvt_##T<rounding, saturation>(pair.x), __cvt_##T<rounding, saturation>(pair.y)};                    \
    }
JUMAR_FLOAT8_PAIR(float8_e4m3, float8_e4m3_t, fp8_e4m3fn_t)
JUMAR_FLOAT8_PAIR(float8_e5m2, float8_e5m2_t, fp8_e5m2_t)
JUMAR_FLOAT8_PAIR(hifloat8, hifloat8_t, hifloat8_t)
