// What the cube's generated structs need from C++, and the one struct whose members depend on a template argument.
#pragma once

#include <type_traits>

namespace jumar {
template <typename Usual, typename Wide> using WiderOn950 = std::conditional_t<JUMAR_NPU_ARCH == 3510, Wide, Usual>;
}

#define JUMAR_SHORT_FORMS_OF_MmadParams                                                                               \
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool from_table, bool fresh)  \
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(from_table), cmatrixInitVal(fresh)             \
    {                                                                                                                 \
    }                                                                                                                 \
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool adds, int32_t offset, bool, bool, bool) \
        : m(rows), n(columns), k(depth), isBias(adds), fmOffset(offset)                                               \
    {                                                                                                                 \
    }

#define JUMAR_SHORT_FORMS_OF_InitConstValueParams                                                                     \
    constexpr InitConstValueParams(uint16_t times, T value) : repeatTimes(times), initValue(value) {}

#define JUMAR_MORE_OF_FixpipeConfig                                                                                   \
    constexpr FixpipeConfig(CO2Layout layout) : format(layout) {}

#define JUMAR_MORE_OF_DataCopyCO12DstParams uint8_t sid = 0, clipReluPre = 0, eltWiseOp = 0;
#define JUMAR_MORE_OF_LoadImageToLocalParams uint8_t sid = 0;
#define JUMAR_MORE_OF_LoadDataRepeatParam uint8_t reserved = 0;

namespace AscendC {

// How several matrices leave L0C, as rows or as columns.
struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;

    constexpr Nz2NdParams() = default;
    constexpr Nz2NdParams(uint16_t count, uint16_t src, uint32_t dst) : ndNum(count), srcNdStride(src), dstNdStride(dst) {}
};
struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;

    constexpr Nz2DnParams() = default;
    constexpr Nz2DnParams(uint16_t count, uint16_t src, uint32_t dst, uint16_t row_step)
        : dnNum(count), srcNzMatrixStride(src), dstDnMatrixStride(dst), srcNzC0Stride(row_step)
    {
    }
};

template <CO2Layout layout = CO2Layout::ROW_MAJOR> struct FixpipeParamsArch3510 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = QuantMode_t::NoQuant;
    uint64_t deqScalar = 0;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    bool reluEn = false, subBlockId = false, isChannelSplit = false;
    std::conditional_t<layout == CO2Layout::NZ, uint8_t,
                       std::conditional_t<layout == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
        params{};

    constexpr FixpipeParamsArch3510() = default;
    constexpr FixpipeParamsArch3510(uint16_t columns, uint16_t rows, uint16_t src_rows, uint32_t dst_step)
        : nSize(columns), mSize(rows), srcStride(src_rows), dstStride(dst_step)
    {
    }
};
template <CO2Layout layout = CO2Layout::ROW_MAJOR> using FixpipeParamsC310 = FixpipeParamsArch3510<layout>;

}  // namespace AscendC
