// A thread's operations on the bits of integers, and its conversions with a chosen rounding.
#pragma once

#include "jumar/thread_floats.h"
#include "jumar/thread_integers.h"

inline unsigned umin(unsigned x, unsigned y) { return jumar::smaller(x, y); }
inline unsigned umax(unsigned x, unsigned y) { return jumar::larger(x, y); }
inline long long llmin(long long x, long long y) { return jumar::smaller(x, y); }
inline long long llmax(long long x, long long y) { return jumar::larger(x, y); }
inline unsigned long long ullmin(unsigned long long x, unsigned long long y) { return jumar::smaller(x, y); }
inline unsigned long long ullmax(unsigned long long x, unsigned long long y) { return jumar::larger(x, y); }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

// These are templates only so that a conversion costs no compile time until it is used.
#define JUMAR_CONVERSION(name, From, To, rounding, saturation)                                                        \
    template <typename T = From> inline auto name(jumar::Same<T> x)                                                   \
    {                                                                                                                 \
        return __cvt_##To<ROUND::rounding, RoundingSaturation::RS_##saturation##_VALUE>(x);                           \
    }
#define JUMAR_ROUNDINGS(X, stem, suffix, From, To, saturation)                                                        \
    X(stem##_rn##suffix, From, To, R, saturation) X(stem##_rna##suffix, From, To, A, saturation)                      \
    X(stem##_rd##suffix, From, To, F, saturation) X(stem##_ru##suffix, From, To, C, saturation)                       \
    X(stem##_rz##suffix, From, To, Z, saturation)
#define JUMAR_CONVERSIONS(stem, From, To) JUMAR_ROUNDINGS(JUMAR_CONVERSION, stem, , From, To, DISABLE)
#define JUMAR_SATURATING(stem, From, To) JUMAR_ROUNDINGS(JUMAR_CONVERSION, stem, _sat, From, To, ENABLE)
// A float to and from each integer, and to a whole number of its own type.
#define JUMAR_WITH_INTEGERS(word, T)                                                                                  \
    JUMAR_CONVERSIONS(__##word##2int, T, int32_t) JUMAR_CONVERSIONS(__int2##word, int32_t, T)                         \
    JUMAR_CONVERSIONS(__##word##2uint, T, uint32_t) JUMAR_CONVERSIONS(__uint2##word, uint32_t, T)                     \
    JUMAR_CONVERSIONS(__##word##2ll, T, int64_t) JUMAR_CONVERSIONS(__ll2##word, int64_t, T)                           \
    JUMAR_CONVERSIONS(__##word##2ull, T, uint64_t) JUMAR_CONVERSIONS(__ull2##word, uint64_t, T)                       \
    JUMAR_CONVERSIONS(__##word##2##word, T, T)
JUMAR_WITH_INTEGERS(float, float)

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
inline void asc_dcci_single(const void*) {}
inline void asc_dcci_entire(const void*) {}
#endif
