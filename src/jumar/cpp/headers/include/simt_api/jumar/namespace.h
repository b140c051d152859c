// The same calls as `AscendC::Simt` spells them.
#pragma once

namespace AscendC::Simt {

constexpr int32_t GetWarpSize() { return warpSize; }
template <int32_t axis = 0> inline uint32_t GetThreadIdx() { return jumar::jumar_index("threadIdx", axis); }
template <int32_t axis = 0> inline uint32_t GetThreadNum() { return jumar::jumar_index("blockDim", axis); }
inline uint32_t GetBlockIdx() { return blockIdx.x; }
inline uint32_t GetBlockNum() { return gridDim.x; }
inline void ThreadBarrier() { __sync_workitems(); }
inline void ThreadFence() { __threadfence(); }
using ::printf;

inline uint32_t WarpActiveMask() { return __activemask(); }
JUMAR_OF_ONE(WarpAllSync, __all) JUMAR_OF_ONE(WarpAnySync, __any) JUMAR_OF_ONE(WarpBallotSync, __ballot)
JUMAR_OF_ONE(WarpReduceAddSync, __reduce_add) JUMAR_OF_ONE(WarpReduceMaxSync, __reduce_max)
JUMAR_OF_ONE(WarpReduceMinSync, __reduce_min) JUMAR_OF_ONE(Uni, __uni)
JUMAR_SHUFFLE(WarpShflSync, __shfl) JUMAR_SHUFFLE(WarpShflUpSync, __shfl_up)
JUMAR_SHUFFLE(WarpShflDownSync, __shfl_down) JUMAR_SHUFFLE(WarpShflXorSync, __shfl_xor)

JUMAR_ON_ADDRESS(AtomicAdd, atomicAdd) JUMAR_ON_ADDRESS(AtomicSub, atomicSub) JUMAR_ON_ADDRESS(AtomicMax, atomicMax)
JUMAR_ON_ADDRESS(AtomicMin, atomicMin) JUMAR_ON_ADDRESS(AtomicAnd, atomicAnd) JUMAR_ON_ADDRESS(AtomicOr, atomicOr)
JUMAR_ON_ADDRESS(AtomicXor, atomicXOr) JUMAR_ON_ADDRESS(AtomicInc, atomicInc) JUMAR_ON_ADDRESS(AtomicDec, atomicDec)
JUMAR_ON_ADDRESS(AtomicExch, atomicExch)
template <typename P, typename C, typename V> inline auto AtomicCas(P* address, C expected, V value)
{
    return atomicCAS(address, expected, value);
}

#define JUMAR_TITLED_OF_ONE(Title, name)                                                                              \
    template <typename T> inline T Title(T x) { return name(x); }
#define JUMAR_TITLED_OF_TWO(Title, name)                                                                              \
    template <typename T> inline T Title(T x, T y) { return name(x, y); }
JUMAR_FUNCTIONS_OF_ONE(JUMAR_TITLED_OF_ONE)
JUMAR_FUNCTIONS_OF_TWO(JUMAR_TITLED_OF_TWO)
JUMAR_OF_ONE(IsNan, isnan) JUMAR_OF_ONE(IsInf, isinf) JUMAR_OF_ONE(IsFinite, isfinite) JUMAR_OF_ONE(Ilogb, ilogbf)
JUMAR_OF_ONE(Brev, __brev) JUMAR_OF_ONE(Clz, __clz) JUMAR_OF_ONE(Popc, __popc) JUMAR_OF_ONE(Ffs, __ffs)

template <typename T> inline T Abs(T x) { return jumar::magnitude(x); }
template <typename T> inline T Max(T x, T y) { return x != x ? y : jumar::larger(x, y); }
template <typename T> inline T Min(T x, T y) { return x != x ? y : jumar::smaller(x, y); }
template <typename T> inline T Fma(T x, T y, T z) { return fmaf(x, y, z); }
template <typename T> inline T Norm3d(T x, T y, T z) { return norm3df(x, y, z); }
template <typename T> inline T Rnorm3d(T x, T y, T z) { return rnorm3df(x, y, z); }
template <typename T> inline T Norm4d(T x, T y, T z, T w) { return norm4df(x, y, z, w); }
template <typename T> inline T Rnorm4d(T x, T y, T z, T w) { return rnorm4df(x, y, z, w); }
template <typename N, typename T> inline float Norm(N count, T* values) { return normf(count, values); }
template <typename N, typename T> inline float Rnorm(N count, T* values) { return rnormf(count, values); }
template <typename N, typename T> inline T Jn(N order, T x) { return jnf(order, x); }
template <typename N, typename T> inline T Yn(N order, T x) { return ynf(order, x); }
template <typename T, typename N> inline T Ldexp(T x, N exponent) { return scalblnf(x, exponent); }
template <typename T, typename N> inline T ScaLbn(T x, N exponent) { return scalblnf(x, exponent); }
template <typename T, typename N> inline T Frexp(T x, N& exponent) { return frexpf(x, &exponent); }
template <typename T, typename N> inline T RemQuo(T x, T y, N* quotient) { return remquof(x, y, quotient); }
template <typename T> inline void Sincos(T x, T& sine, T& cosine) { sincosf(x, &sine, &cosine); }
template <typename T> inline void Sincospi(T x, T& sine, T& cosine) { sincospif(x, &sine, &cosine); }
template <typename T> inline T BytePerm(T low, T high, T picks) { return __byte_perm(low, high, picks); }

template <typename T> inline T MulHi(T x, T y)
{
    if constexpr (sizeof(T) == 8) {
        return T(-1) < 0 ? T(__mul64hi(x, y)) : T(__umul64hi(x, y));
    } else {
        return T(-1) < 0 ? T(__mulhi(x, y)) : T(__umulhi(x, y));
    }
}
// `GetUintDivMagicAndShift` gives the last two for a divisor. The dividend's top bit must be 0.
template <typename T> inline T UintDiv(T dividend, T magic, T shift)
{
    return (MulHi(dividend, magic) + dividend) >> shift;
}

enum class SatMode { NO_SAT, SAT };
template <typename T, typename U, RoundMode mode, SatMode saturation = SatMode::NO_SAT> inline T Cast(U x)
{
    constexpr ROUND rounding = mode == RoundMode::CAST_FLOOR   ? ROUND::F
                               : mode == RoundMode::CAST_CEIL  ? ROUND::C
                               : mode == RoundMode::CAST_ROUND ? ROUND::A
                               : mode == RoundMode::CAST_TRUNC ? ROUND::Z
                               : mode == RoundMode::CAST_ODD   ? ROUND::O
                                                               : ROUND::R;
#define JUMAR_CAST_TO(To)                                                                                             \
    if constexpr (jumar::code<T> == jumar::code<To>) return __cvt_##To<rounding, RoundingSaturation(saturation)>(x);  \
    else
    JUMAR_CAST_TO(float) JUMAR_CAST_TO(half) JUMAR_CAST_TO(bfloat16_t) JUMAR_CAST_TO(int32_t) JUMAR_CAST_TO(uint32_t)
    JUMAR_CAST_TO(int64_t) JUMAR_CAST_TO(uint64_t) static_assert(sizeof(T) == 0, "threads have no Cast to this type");
}

}  // namespace AscendC::Simt
