// What the generated structs have beyond their fields and their records.
#pragma once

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
