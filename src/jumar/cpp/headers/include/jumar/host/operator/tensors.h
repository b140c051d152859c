// Shapes, tensors and attributes, as an operator's host code sees them.
#pragma once

#include "graph/types.h"
#include "jumar/host/operator/standard.h"
#include "jumar/host/tiling_types.h"

namespace ge {

using char_t = char;
using float32_t = float;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
// The size of a dtype that is narrower than a byte is its bits plus this.
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
    static bool GetDataTypeLength(DataType type, uint32_t& length)
    {
        length = std::max(GetSizeByDataType(type), 0);
        return length;
    }
};

}  // namespace ge

namespace gert {

struct Shape {
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& lengths)
    {
        for (int64_t length : lengths) AppendDim(length);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return !rank_; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? lengths_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t length)
    {
        if (axis >= kMaxDimNum) return;
        lengths_[axis] = length;
        rank_ = std::max(rank_, axis);  // as the vendor's does, so SetDimNum must come first
    }
    Shape& AppendDim(int64_t length)
    {
        if (rank_ < kMaxDimNum) lengths_[rank_++] = length;
        return *this;
    }
    const int64_t& operator[](size_t axis) const { return lengths_[axis]; }
    int64_t& operator[](size_t axis) { return lengths_[axis]; }
    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, GetDim(axis), &size)) return kInvalidDimValue;
        }
        return size;
    }
    bool operator==(const Shape& other) const
    {
        return rank_ == other.rank_ && std::equal(lengths_, lengths_ + std::min(rank_, kMaxDimNum), other.lengths_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t lengths_[kMaxDimNum] = {};
};

struct Stride : Shape {
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

// The origin is the tensor's own shape, and the storage is how its format lays it out.
class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage)
    {}
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    const Shape& GetShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

struct StorageFormat {
    ge::Format jumar_origin = ge::FORMAT_ND, jumar_storage = ge::FORMAT_ND;

    ge::Format GetOriginFormat() const { return jumar_origin; }
    ge::Format GetStorageFormat() const { return jumar_storage; }
};

struct CompileTimeTensorDesc {
    ge::DataType jumar_dtype = ge::DT_UNDEFINED;
    StorageFormat jumar_format;

    ge::DataType GetDataType() const { return jumar_dtype; }
    const StorageFormat& GetFormat() const { return jumar_format; }
    ge::Format GetOriginFormat() const { return jumar_format.jumar_origin; }
    ge::Format GetStorageFormat() const { return jumar_format.jumar_storage; }
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement place) { return place == kOnHost || place == kFollowing; }
    static bool IsOnDevice(TensorPlacement place) { return place == kOnDeviceHbm || place == kOnDeviceP2p; }
};

// Only an input that is declared as value-dependent has its data on the host.
struct Tensor : CompileTimeTensorDesc {
    StorageShape jumar_shape;
    Stride jumar_stride;
    void* jumar_data = nullptr;

    const StorageShape& GetShape() const { return jumar_shape; }
    const Shape& GetStorageShape() const { return jumar_shape.GetStorageShape(); }
    const Shape& GetOriginShape() const { return jumar_shape.GetOriginShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), jumar_dtype); }
    TensorPlacement GetPlacement() const { return jumar_data ? kOnHost : kOnDeviceHbm; }
    const void* GetAddr() const { return jumar_data; }
    template <typename T> const T* GetData() const { return static_cast<const T*>(jumar_data); }
};

struct ContinuousVector {
    size_t jumar_size = 0;
    const void* jumar_data = nullptr;

    size_t GetSize() const { return jumar_size; }
    size_t GetCapacity() const { return jumar_size; }
    const void* GetData() const { return jumar_data; }
};

template <typename T> struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(jumar_data); }
};

struct ContinuousVectorVector : private ContinuousVector {
    using ContinuousVector::GetSize;
    const ContinuousVector* Get(size_t index) const
    {
        return index < jumar_size ? static_cast<const ContinuousVector*>(jumar_data) + index : nullptr;
    }
};

struct RuntimeAttrs {
    std::vector<const void*> jumar_values;
    std::vector<bool> jumar_are_floats;

    size_t GetAttrNum() const { return jumar_values.size(); }
    const void* GetPointerByIndex(size_t index) const { return index < GetAttrNum() ? jumar_values[index] : nullptr; }
    // As on the card, the bytes are read as whatever type the caller names.
    template <typename T> const T* GetAttrPointer(size_t index) const
    {
        using Bare = std::remove_cv_t<T>;
        const bool may_be_right = std::is_same_v<Bare, float> || !std::is_floating_point_v<Bare>;
        if (GetPointerByIndex(index) && (!may_be_right || jumar_are_floats[index] != std::is_same_v<Bare, float>)) {
            jumar_warn_of_type(index, ::jumar::host::name_in<Bare>());
        }
        return static_cast<const T*>(GetPointerByIndex(index));
    }
    void jumar_warn_of_type(size_t index, const char* type) const;
    auto GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    auto GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    auto GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    auto GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

}  // namespace gert
