// What the generated structs have beyond their fields and their records.
#pragma once

namespace AscendC {
template <typename T> class GlobalTensor;
template <typename T> struct TensorDesc;
enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };
template <PipeMode> struct GroupBarrier;
inline GroupBarrier<PipeMode::MTE3_MODE> jumar_GroupBarrier(const volatile void*, uint32_t, uint32_t);
}  // namespace AscendC

// The vendor's calls read none of these.
#define JUMAR_UNREAD_BY_REPEATS                                                                                       \
    uint32_t blockNumber = DEFAULT_BLK_NUM;                                                                           \
    bool repeatStrideMode = false, strideSizeMode = false;
#define JUMAR_MORE_OF_BinaryRepeatParams JUMAR_UNREAD_BY_REPEATS
#define JUMAR_MORE_OF_BrcbRepeatParams JUMAR_UNREAD_BY_REPEATS
#define JUMAR_MORE_OF_GatherRepeatParams JUMAR_UNREAD_BY_REPEATS
#define JUMAR_MORE_OF_UnaryRepeatParams                                                                               \
    JUMAR_UNREAD_BY_REPEATS                                                                                           \
    bool halfBlock = false;                                                                                           \
    constexpr UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_step, uint8_t src_step, bool half) \
        : UnaryRepeatParams(dst_block, src_block, dst_step, src_step)                                                 \
    {                                                                                                                 \
        halfBlock = half;                                                                                             \
    }
#define JUMAR_MORE_OF_CheckLocalMemoryIAParam uint32_t reserved = 0;

// A descriptor holds its shape itself, and the caller's array gets a copy.
#define JUMAR_MORE_OF_TensorDesc                                                                                      \
    uint64_t* jumar_copy = nullptr;                                                                                   \
    void SetShapeAddr(uint64_t* dims) { jumar_copy = dims; }
#define JUMAR_MORE_OF_ListTensorDesc                                                                                  \
    ListTensorDesc() = default;                                                                                       \
    ListTensorDesc(const void* table, uint32_t bytes = ~0u, uint32_t tensors = ~0u) { Init(table, bytes, tensors); }  \
    template <typename T> void GetDesc(TensorDesc<T>& desc, uint32_t number) const                                    \
    {                                                                                                                 \
        jumar_GetDesc(desc, number);                                                                                  \
        for (uint32_t i = 0; desc.jumar_copy && i < desc.GetDim(); ++i) desc.jumar_copy[i] = desc.GetShape(i);        \
    }

#define JUMAR_MORE_OF_GroupBarrier                                                                                    \
    GroupBarrier() = default;                                                                                         \
    GroupBarrier(GM_ADDR counters, uint32_t arriving, uint32_t waiting) { *this = jumar_GroupBarrier(counters, arriving, waiting); }

#define JUMAR_MORE_OF_ShapeInfo                                                                                       \
    constexpr ShapeInfo() = default;                                                                                  \
    ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)                                \
        : ShapeInfo(rank, dims, rank, dims, format)                                                                   \
    {                                                                                                                 \
    }                                                                                                                 \
    ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t first_rank, const uint32_t first_dims[], DataFormat format) \
        : shapeDim(rank), originalShapeDim(first_rank), dataFormat(format)                                            \
    {                                                                                                                 \
        for (int i = 0; i < rank; ++i) shape[i] = dims[i];                                                            \
        for (int i = 0; i < first_rank; ++i) originalShape[i] = first_dims[i];                                        \
    }
