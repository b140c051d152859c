// The 950's elementary functions on tensors, with a config. Of what it says, only the fate of subnormals matters here.
#pragma once

#include "jumar/precision.h"

namespace jumar {

template <typename Algo> constexpr bool keeps_subnormals(Algo algo)
{
    if constexpr (AscendC::Std::is_one_of_v<Algo, AscendC::DivAlgo, AscendC::SqrtAlgo, AscendC::RsqrtAlgo>) {
        if (algo == Algo::PRECISION_0ULP_FTZ_FALSE) return true;
    }
    return algo == Algo::PRECISION_1ULP_FTZ_FALSE;
}

}  // namespace jumar

namespace AscendC {

#define JUMAR_ALL(...) __VA_ARGS__
#define JUMAR_BY_CONFIG(name, ...)                                                                                    \
    if constexpr (jumar::keeps_subnormals(config.algo)) {                                                             \
        jumar_##name##_gradual __VA_ARGS__;                                                                           \
    } else {                                                                                                          \
        name __VA_ARGS__;                                                                                             \
    }
#define JUMAR_WITH_CONFIG(name, Strides, sources, ...)                                                                \
    template <typename T, const name##Config& config>                                                                 \
    inline void name(const LocalTensor<T>& dst, JUMAR_ALL sources, int32_t count)                                     \
    {                                                                                                                 \
        JUMAR_BY_CONFIG(name, (dst, __VA_ARGS__, count))                                                              \
    }                                                                                                                 \
    template <typename T, bool set_mask, const name##Config& config, typename Mask>                                   \
    inline void name(const LocalTensor<T>& dst, JUMAR_ALL sources, const Mask& mask, uint8_t repeats,                 \
                     const Strides& strides)                                                                          \
    {                                                                                                                 \
        JUMAR_BY_CONFIG(name, <T, set_mask>(dst, __VA_ARGS__, jumar::as_mask(mask), repeats, strides))                \
    }
#define JUMAR_OF_ONE(name) JUMAR_WITH_CONFIG(name, UnaryRepeatParams, (const LocalTensor<T>& src), src)
JUMAR_OF_ONE(Exp) JUMAR_OF_ONE(Ln) JUMAR_OF_ONE(Sqrt) JUMAR_OF_ONE(Rsqrt) JUMAR_OF_ONE(Reciprocal)
JUMAR_WITH_CONFIG(Div, BinaryRepeatParams, (const LocalTensor<T>& a, const LocalTensor<T>& b), a, b)
#undef JUMAR_ALL
#undef JUMAR_BY_CONFIG
#undef JUMAR_WITH_CONFIG
#undef JUMAR_OF_ONE

}  // namespace AscendC
