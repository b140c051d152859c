// The compiler's own operations on the bits of a thread's integers.
#pragma once

template <typename T> inline int __popc(T x) { return __builtin_popcountg(static_cast<jumar::Unsigned<T>>(x)); }
template <typename T> inline int __clz(T x)
{
    return __builtin_clzg(static_cast<jumar::Unsigned<T>>(x), int(8 * sizeof(T)));
}
template <typename T> inline int __ffs(T x) { return __builtin_ctzg(static_cast<jumar::Unsigned<T>>(x), -1) + 1; }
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
