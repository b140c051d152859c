// What the cube's generated structs need from C++: their irregular constructors, and members that nothing reads.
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
    constexpr FixpipeConfig(CO2Layout layout, bool) : format(layout) {}

#define JUMAR_MORE_OF_DataCopyCO12DstParams uint8_t sid = 0, clipReluPre = 0, eltWiseOp = 0;
#define JUMAR_MORE_OF_LoadImageToLocalParams uint8_t sid = 0;
#define JUMAR_MORE_OF_LoadDataRepeatParam uint8_t reserved = 0;
