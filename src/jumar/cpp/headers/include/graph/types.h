// The graph engine's shapes and dtypes, in which the tilers take their arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ge {

using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;

enum DataType {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
    DT_BOOL, DT_COMPLEX64 = 16, DT_COMPLEX128, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_UINT1, DT_COMPLEX32 = 33,
    DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0, DT_FLOAT4_E2M1 = 40, DT_FLOAT4_E1M2
};

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    std::vector<int64_t> GetDims() const { return dims_; }
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
    graphStatus SetDim(size_t index, int64_t length)
    {
        if (index >= dims_.size()) return GRAPH_FAILED;
        dims_[index] = length;
        return GRAPH_SUCCESS;
    }
    int64_t GetShapeSize() const
    {
        int64_t size = !dims_.empty();
        for (int64_t length : dims_) size = length < 0 || size < 0 ? -1 : size * length;
        return size;
    }

    // For the simulator: the address of the lengths, and their number.
    const int64_t* jumar_view() const
    {
        view_[0] = reinterpret_cast<int64_t>(dims_.data());
        view_[1] = dims_.size();
        return view_;
    }

private:
    std::vector<int64_t> dims_;
    mutable int64_t view_[2] = {};
};

}  // namespace ge
