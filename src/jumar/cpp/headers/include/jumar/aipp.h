// SetAippFunctions takes nested structs, and its record takes their members one by one, in the same order.
#pragma once

namespace AscendC {

template <typename T> struct AippPaddingParams {
    uint32_t paddingMode = 0;
    T paddingValueCh0 = 0, paddingValueCh1 = 0, paddingValueCh2 = 0, paddingValueCh3 = 0;
};

struct AippSwapParams {
    bool isSwapRB = false, isSwapUV = false, isSwapAX = false;
};

struct AippSingleLineParams {
    bool isSingleLineCopy = false;
};

struct AippDataTypeConvParams {
    uint8_t dtcMeanCh0 = 0, dtcMeanCh1 = 0, dtcMeanCh2 = 0;
    half dtcMinCh0 = 0, dtcMinCh1 = 0, dtcMinCh2 = 0;
    half dtcVarCh0 = 1, dtcVarCh1 = 1, dtcVarCh2 = 1;
    uint32_t dtcRoundMode = 0;
};

template <typename T> struct AippChannelPaddingParams {
    uint32_t cPaddingMode = 0;
    T cPaddingValue = 0;
};

struct AippColorSpaceConvParams {
    bool isEnableCsc = false;
    int16_t cscMatrixR0C0 = 0, cscMatrixR0C1 = 0, cscMatrixR0C2 = 0;
    int16_t cscMatrixR1C0 = 0, cscMatrixR1C1 = 0, cscMatrixR1C2 = 0;
    int16_t cscMatrixR2C0 = 0, cscMatrixR2C1 = 0, cscMatrixR2C2 = 0;
    uint8_t cscBiasIn0 = 0, cscBiasIn1 = 0, cscBiasIn2 = 0;
    uint8_t cscBiasOut0 = 0, cscBiasOut1 = 0, cscBiasOut2 = 0;
};

template <typename T> struct AippParams {
    AippPaddingParams<T> paddingParams;
    AippSwapParams swapParams;
    AippSingleLineParams singleLineParams;
    AippDataTypeConvParams dtcParams;
    AippChannelPaddingParams<T> cPaddingParams;
    AippColorSpaceConvParams cscParams;
};

template <typename U, typename... Leading>
inline void jumar_spread_aipp(const AippParams<U>& config, const Leading&... leading)
{
    const auto& [pad, swap, line, dtc, channel, csc] = config;
    jumar_set_aipp<U>(
        leading..., pad.paddingMode, pad.paddingValueCh0, pad.paddingValueCh1, pad.paddingValueCh2, pad.paddingValueCh3,
        swap.isSwapRB, swap.isSwapUV, swap.isSwapAX, line.isSingleLineCopy, dtc.dtcMeanCh0, dtc.dtcMeanCh1,
        dtc.dtcMeanCh2, dtc.dtcMinCh0, dtc.dtcMinCh1, dtc.dtcMinCh2, dtc.dtcVarCh0, dtc.dtcVarCh1, dtc.dtcVarCh2,
        dtc.dtcRoundMode, channel.cPaddingMode, channel.cPaddingValue, csc.isEnableCsc, csc.cscMatrixR0C0,
        csc.cscMatrixR0C1, csc.cscMatrixR0C2, csc.cscMatrixR1C0, csc.cscMatrixR1C1, csc.cscMatrixR1C2, csc.cscMatrixR2C0,
        csc.cscMatrixR2C1, csc.cscMatrixR2C2, csc.cscBiasIn0, csc.cscBiasIn1, csc.cscBiasIn2, csc.cscBiasOut0,
        csc.cscBiasOut1, csc.cscBiasOut2);
}

template <typename T, typename U>
inline void SetAippFunctions(const GlobalTensor<T>& image, AippInputFormat format, const AippParams<U>& config)
{
    jumar_spread_aipp(config, image, format);
}

template <typename T, typename U>
inline void SetAippFunctions(
    const GlobalTensor<T>& luma, const GlobalTensor<T>& chroma, AippInputFormat format, const AippParams<U>& config)
{
    jumar_spread_aipp(config, luma, chroma, format);
}

}  // namespace AscendC
