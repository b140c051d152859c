// Arithmetic and shape helpers of `Ops::Base`. A divisor of zero gives the dividend, as the vendor's do.
#pragma once

#include "jumar/host/operator/tensors.h"

namespace Ops::Base {

template <typename T> T FloorDiv(T x, T y) { return y ? x / y : x; }
template <typename T> T CeilDiv(T x, T y) { return y ? x / y + (x % y != 0 && (x < 0) == (y < 0)) : x; }
template <typename T> T FloorAlign(T x, T unit) { return unit ? x / unit * unit : 0; }
template <typename T> T CeilAlign(T x, T unit) { return CeilDiv(x, unit) * unit; }

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape)
{
    return std::count(&shape[0], &shape[shape.GetDimNum()], ge::UNKNOWN_DIM);
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    for (shape.SetScalar(); rank-- > 0;) shape.AppendDim(ge::UNKNOWN_DIM);
}

std::string ToString(const gert::Shape& shape);
inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

}  // namespace Ops::Base
