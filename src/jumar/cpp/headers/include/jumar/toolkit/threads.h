// The built-ins of the Ascend 950's threads that only the toolkit's headers call.
#pragma once

#include "jumar/thread_floats.h"
#include "jumar/thread_integers.h"
#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
#include "jumar/toolkit/registers.h"
#endif

// The vendor's compiler tells a thread's `sinf` from the host's by where it is called. Here one of the two is the better
// match throughout a pass. `cpp/vendor_threads.py` puts these into the toolkit's headers.
#define JUMAR_FIRST_CHOICE __attribute__((enable_if(true, "")))
#define JUMAR_LAST_CHOICE template <int...>
#define JUMAR_NO_MEMORY __attribute__((address_space(99)))
namespace __asc_simt_vf {
inline namespace jumar_everywhere {}
}
using namespace __asc_simt_vf::jumar_everywhere;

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
JUMAR_LANEWISE(__max, __fmax) JUMAR_LANEWISE(__min, __fmin)
// The C library declares these names too, and defines none of them.
#define JUMAR_OF_FLOATS(stem) JUMAR_FIRST_CHOICE inline float __##stem##f
#define JUMAR_OF_FLOAT(stem) JUMAR_OF_FLOATS(stem)(float x) { return __##stem(x); }
JUMAR_OF_FLOAT(ceil) JUMAR_OF_FLOAT(floor) JUMAR_OF_FLOAT(rint) JUMAR_OF_FLOAT(round) JUMAR_OF_FLOAT(fabs)
JUMAR_OF_FLOAT(exp) JUMAR_OF_FLOAT(log) JUMAR_OF_FLOAT(sqrt)
JUMAR_OF_FLOATS(pow)(float x, float y) { return __pow(x, y); }
JUMAR_OF_FLOATS(fmax)(float x, float y) { return __fmax(x, y); }
JUMAR_OF_FLOATS(fmin)(float x, float y) { return __fmin(x, y); }
JUMAR_OF_FLOATS(fma)(float x, float y, float z) { return __fma(x, y, z); }
#undef JUMAR_OF_FLOAT
#undef JUMAR_OF_FLOATS
#undef JUMAR_FUNCTION
#undef JUMAR_LANEWISE
inline int signbitf(float x) { return __builtin_bit_cast(int, x) < 0; }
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

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
// The toolkit's own forms of these write records for the runtime to print. The simulator prints directly.
extern "C" int printf(const char* format, ...);
inline void __trap() { __builtin_trap(); }
#endif
