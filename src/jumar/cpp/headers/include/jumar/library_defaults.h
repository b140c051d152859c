// The configs that the vector library's templates take by default.
#pragma once

namespace AscendC {
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
}  // namespace AscendC
