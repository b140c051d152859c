// The built-ins of the Ascend 950's threads that only the toolkit's headers call.
#pragma once

#include "jumar/thread_integers.h"

#define JUMAR_ONE_LANE(T, stem) JUMAR_VECTOR(T, stem##1, 1)
JUMAR_EACH_ELEMENT(JUMAR_ONE_LANE)
#undef JUMAR_ONE_LANE

inline uint64_t __cce_simt_get_CLOCK64() { return get_sys_cnt(); }

// A thread's arithmetic. Narrow floats are computed as float32, and pairs lane by lane.
#define JUMAR_LANEWISE(name, builtin)                                                                                 \
    template <typename T, typename... Rest> inline T name(T x, Rest... rest)                                          \
    {                                                                                                                 \
        if constexpr (jumar::is_pair<T>) {                                                                            \
            return {name(x.x, rest.x...), name(x.y, rest.y...)};                                                      \
        } else {                                                                                                      \
            return builtin(x, rest...);                                                                               \
        }                                                                                                             \
    }
#define JUMAR_FUNCTION(stem) JUMAR_LANEWISE(__##stem, __builtin_##stem##f) JUMAR_LANEWISE(__##stem##f, __##stem)
JUMAR_FUNCTION(ceil) JUMAR_FUNCTION(floor) JUMAR_FUNCTION(rint) JUMAR_FUNCTION(round) JUMAR_FUNCTION(fabs)
JUMAR_FUNCTION(exp) JUMAR_FUNCTION(log) JUMAR_FUNCTION(pow) JUMAR_FUNCTION(sqrt)
JUMAR_FUNCTION(fma) JUMAR_FUNCTION(fmax) JUMAR_FUNCTION(fmin)
#undef JUMAR_FUNCTION
#undef JUMAR_LANEWISE
template <typename T> inline bool __isnan(T x) { return x != x; }
template <typename T> inline bool __isinf(T x) { return __builtin_isinf(float(x)); }
template <typename T> inline bool __isfinite(T x) { return __builtin_isfinite(float(x)); }

#define JUMAR_OF_PAIR(Pair, Lane)                                                                                     \
    template <ROUND rounding, RoundingSaturation saturation, typename T> inline Pair __cvt_##Pair(T x)                \
    {                                                                                                                 \
        return {__cvt_##Lane<rounding, saturation>(x.x), __cvt_##Lane<rounding, saturation>(x.y)};                    \
    }
JUMAR_OF_PAIR(half2, half)
JUMAR_OF_PAIR(bfloat16x2_t, bfloat16_t)
JUMAR_OF_PAIR(float2, float)
#undef JUMAR_OF_PAIR

#define __atomic_add atomicAdd
#define __atomic_sub atomicSub
#define __atomic_max atomicMax
#define __atomic_min atomicMin
#define __atomic_and atomicAnd
#define __atomic_or atomicOr
#define __atomic_xor atomicXOr
#define __atomic_inc atomicInc
#define __atomic_dec atomicDec
#define __atomic_exch atomicExch
#define __atomic_cas atomicCAS
