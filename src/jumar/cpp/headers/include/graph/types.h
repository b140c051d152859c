// The graph engine's shapes and dtypes, in which the tilers take their arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "jumar/host/generated/graph_enums.h"

namespace ge {

using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;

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
