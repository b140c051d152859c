// How exactly the Ascend 950's special functions are to be computed. FTZ says whether subnormals are flushed to zero.
#pragma once

#define JUMAR_PRECISIONS(Name, CONSTANT, ...)                                                                          \
    enum class Name##Algo{INTRINSIC, __VA_ARGS__};                                                                     \
    struct Name##Config {                                                                                              \
        Name##Algo algo = Name##Algo::INTRINSIC;                                                                       \
    };                                                                                                                 \
    inline constexpr Name##Config DEFAULT_##CONSTANT##_CONFIG{};
#define JUMAR_WITHIN_1ULP(Name, CONSTANT)                                                                              \
    JUMAR_PRECISIONS(Name, CONSTANT, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
#define JUMAR_ROOT(Name, CONSTANT)                                                                                     \
    JUMAR_PRECISIONS(Name, CONSTANT, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,                  \
                     PRECISION_1ULP_FTZ_FALSE)

namespace AscendC {

JUMAR_WITHIN_1ULP(Exp, EXP)
JUMAR_WITHIN_1ULP(Ln, LN)
JUMAR_WITHIN_1ULP(Log, Log)
JUMAR_WITHIN_1ULP(Log2, Log2)
JUMAR_WITHIN_1ULP(Log10, Log10)
JUMAR_WITHIN_1ULP(Reciprocal, RECIPROCAL)
JUMAR_ROOT(Sqrt, SQRT)
JUMAR_ROOT(Rsqrt, RSQRT)
JUMAR_PRECISIONS(Div, DIV, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                 PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)

}  // namespace AscendC

#undef JUMAR_PRECISIONS
#undef JUMAR_WITHIN_1ULP
#undef JUMAR_ROOT
