// A thread's operations on the bits of integers, and its conversions with a chosen rounding.
#pragma once

template <typename T> inline int __popc(T x) { return __builtin_popcountg(jumar::Unsigned<T>(x)); }
template <typename T> inline int __clz(T x)
{
    return __builtin_clzg(jumar::Unsigned<T>(x), int(8 * sizeof(T)));
}
template <typename T> inline int __ffs(T x) { return __builtin_ctzg(jumar::Unsigned<T>(x), -1) + 1; }
template <typename T> inline jumar::Unsigned<T> __brev(T x)
{
    using U = jumar::Unsigned<T>;
    U bits = __builtin_bswap64(U(x)) >> (64 - 8 * sizeof(T));
    bits = (bits >> 4 & U(-1) / 17) | (bits & U(-1) / 17) << 4;
    bits = (bits >> 2 & U(-1) / 5) | (bits & U(-1) / 5) << 2;
    return (bits >> 1 & U(-1) / 3) | (bits & U(-1) / 3) << 1;
}
// Each of the low four nibbles of `picks` names one of the eight bytes.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks)
{
    const auto byte = [&](int at) { return unsigned((uint64_t(high) << 32 | low) >> 8 * (picks >> 4 * at & 7) & 255); };
    return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

inline long long __mul_i32toi64(int x, int y) { return int64_t(x) * y; }
inline unsigned long long __mul_i32toi64(unsigned x, unsigned y) { return uint64_t(x) * y; }
inline int __mulhi(int x, int y) { return __mul_i32toi64(x, y) >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return __mul_i32toi64(x, y) >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y)
{
    const uint64_t x0 = uint32_t(x), x1 = x >> 32, y0 = uint32_t(y), y1 = y >> 32;
    const uint64_t middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + uint32_t(middle)) >> 32);
}
inline long long __mul64hi(long long x, long long y) { return __umul64hi(x, y) - (x < 0 ? y : 0) - (y < 0 ? x : 0); }
inline int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __hadd(int x, int y) { return (int64_t(x) + y) >> 1; }
inline int __rhadd(int x, int y) { return (int64_t(x) + y + 1) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t(x) + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t(x) + y + 1) >> 1; }
inline unsigned __sad(int x, int y, unsigned z) { return (x < y ? unsigned(y) - x : unsigned(x) - y) + z; }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x < y ? y - x : x - y) + z; }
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
// The top bits of a plain pointer name its memory.
inline unsigned __isUbuf(const void* pointer) { return uint64_t(pointer) >> 40 == jumar::ub_tag >> 40; }
inline unsigned __isLocal(const void* pointer) { return uint64_t(pointer) >> 40 == jumar::private_tag >> 40; }
inline unsigned __isGlobal(const void* pointer) { return !__isUbuf(pointer) && !__isLocal(pointer); }
inline size_t __cvta_generic_to_global(const void* pointer) { return size_t(pointer); }
inline size_t __cvta_generic_to_ubuf(const void* pointer) { return size_t(pointer) - jumar::ub_tag; }
inline size_t __cvta_generic_to_local(const void* pointer) { return size_t(pointer) - jumar::private_tag; }
inline void* __cvta_global_to_generic(size_t address) { return (void*)address; }
inline void* __cvta_ubuf_to_generic(size_t address) { return (void*)(address + jumar::ub_tag); }
inline void* __cvta_local_to_generic(size_t address) { return (void*)(address + jumar::private_tag); }
inline void asc_dcci_single(const void*) {}
inline void asc_dcci_entire(const void*) {}
#endif
