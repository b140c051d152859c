// The constants and small functions that only the 950 has, and its forms of calls that forward to generated ones.
#pragma once

namespace jumar {

// An 8-bit float in L0A or L0B that Mmad multiplies with its block scales.
template <typename T> struct Scaled {
    uint8_t bits;
};
template <typename T> struct Code<Scaled<T>> : Code<T> {};

template <int first, int last> inline constexpr int64_t bits_between = ~uint64_t(0) >> (63 - last + first) << first;

}  // namespace jumar

using mx_fp8_e4m3_t = jumar::Scaled<fp8_e4m3fn_t>;
using mx_fp8_e5m2_t = jumar::Scaled<fp8_e5m2_t>;

namespace AscendC {

using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::mx_fp8_e4m3_t, ::mx_fp8_e5m2_t;
using MutexID = uint8_t;
inline constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];

inline constexpr uint32_t VECTOR_REG_WIDTH = ONE_REPEAT_BYTE_SIZE, VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }
inline __ssbuf__ void* GetSsbufBaseAddr() { return (__ssbuf__ void*)0; }

template <typename T, typename = decltype(T::bits)> inline float ToFloat(const T& x) { return float(x); }

// For Simt::UintDiv: n / divisor is (the high word of n * magic, plus n) >> shift.
template <typename T> inline void GetUintDivMagicAndShift(T& magic, T& shift, T divisor)
{
    static_assert(Std::is_one_of_v<T, uint32_t, uint64_t>, "the divisor is a uint32_t or a uint64_t");
    constexpr int width = 8 * sizeof(T);
    shift = divisor <= 1 ? 0 : 64 - __builtin_clzll(divisor - 1);
    // Long division of (2^shift - divisor) * 2^width.
    T rest = (shift < width ? T(1) << shift : 0) - divisor, quotient = 0;
    for (int bit = 0; bit < width; ++bit) {
        const bool fits = rest >= divisor - rest;
        rest += fits ? rest - divisor : rest;
        quotient = 2 * quotient + fits;
    }
    magic = quotient + 1;
}

// The control register.
template <int8_t first, int8_t last> inline int64_t GetCtrlSpr()
{
    return uint64_t(get_ctrl() & jumar::bits_between<first, last>) >> first;
}
template <int8_t first, int8_t last> inline void SetCtrlSpr(int64_t value)
{
    set_ctrl((get_ctrl() & ~jumar::bits_between<first, last>) | value << first);
}
template <int8_t first, int8_t last> inline void ResetCtrlSpr()
{
    SetCtrlSpr<first, last>((JUMAR_CONTROL_AT_START & jumar::bits_between<first, last>) >> first);
}

// Each member is its bit of the control register. Only the bit for integers is set to saturate.
enum class SaturationMode : uint8_t { FLOAT = 48, FLOAT8 = 50, INT = 53, CAST = 59 };
template <SaturationMode mode> inline void SetSaturationFlag(bool saturates)
{
    SetCtrlSpr<int(mode), int(mode)>(saturates == (mode == SaturationMode::INT));
}
template <SaturationMode mode> inline bool GetSaturationFlag()
{
    return GetCtrlSpr<int(mode), int(mode)>() == (mode == SaturationMode::INT);
}
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };
template <OverrideStrategy strategy> inline void SetSaturationStrategy() { SetCtrlSpr<60, 60>(int(strategy)); }
inline OverrideStrategy GetSaturationStrategy() { return OverrideStrategy(GetCtrlSpr<60, 60>()); }

template <typename T, typename A, typename B>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<jumar::Scaled<A>>& a, const LocalTensor<jumar::Scaled<B>>& b,
                 const MmadParams& params)
{
    MmadMx(dst, a, b, params);
}
template <typename T, typename A, typename B, typename Bias>
inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<jumar::Scaled<A>>& a, const LocalTensor<jumar::Scaled<B>>& b,
                 const LocalTensor<Bias>& bias, const MmadParams& params)
{
    MmadMx(dst, a, b, bias, params);
}

// Copies of up to five dimensions, the innermost first.
struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
template <uint8_t rank> struct NdDmaLoopInfo {
    uint64_t loopSrcStride[rank] = {};
    uint32_t loopDstStride[rank] = {}, loopSize[rank] = {};
    uint8_t loopLpSize[rank] = {}, loopRpSize[rank] = {};
};
template <typename T, uint8_t rank> struct NdDmaParams {
    NdDmaLoopInfo<rank> loopInfo;
    T constantValue;
};
using MultiCopyConfig = NdDmaConfig;
template <uint8_t rank> using MultiCopyLoopInfo = NdDmaLoopInfo<rank>;
template <typename T, uint8_t rank> using MultiCopyParams = NdDmaParams<T, rank>;
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

inline void NdDmaDci() { nd_dma_dci(); }
template <typename T, uint8_t rank, const NdDmaConfig& config = kDefaultNdDmaConfig>
inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, rank>& params)
{
    static_assert(1 <= rank && rank <= 5, "a copy has from one to five dimensions");
    const auto& given = params.loopInfo;
    NdDmaLoopInfo<5> all{{}, {}, {1, 1, 1, 1, 1}};
    for (int i = 0; i < rank; ++i) {
        all.loopSize[i] = given.loopSize[i];
        all.loopSrcStride[i] = given.loopSrcStride[i];
        all.loopDstStride[i] = given.loopDstStride[i];
        all.loopLpSize[i] = config.loopLpSize == config.unsetPad ? given.loopLpSize[i] : config.loopLpSize;
        all.loopRpSize[i] = config.loopRpSize == config.unsetPad ? given.loopRpSize[i] : config.loopRpSize;
    }
    jumar_copy_dimensions(dst, src, all.loopSize, all.loopSrcStride, all.loopDstStride, all.loopLpSize, all.loopRpSize,
                          GetScalarBitcodeValue(params.constantValue), config.isNearestValueMode);
}

}  // namespace AscendC
