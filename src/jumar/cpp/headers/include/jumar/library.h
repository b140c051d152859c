// The vector library's calls that have two names, and the tiling that a kernel may make at compile time.
#pragma once

namespace AscendC {

template <typename T, int32_t dim, int32_t axis, bool reuse = false, typename... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               Scratch... scratch)
{
    Broadcast<T, dim, axis, reuse>(dst, src, dstShape, srcShape, scratch...);
}

// As many rows at a time as fit the scratch, in whole groups. It is C++ so that it can be `constexpr`.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t typeSize, uint32_t sumTypeSize,
                                                 uint32_t scratchBytes, bool isUpdate = false,
                                                 bool isBasicBlock = false, bool isNz = false, bool isPacked = false)
{
    const uint32_t rows = shape.srcM, width = shape.srcK, block = ONE_BLK_SIZE / sumTypeSize;
    const uint32_t rowFloats = block + ONE_REPEAT_BYTE_SIZE / sizeof(float) + (typeSize < sizeof(float) ? width : 0);
    const uint32_t group = isPacked ? ONE_BLK_SIZE / typeSize : 8;
    uint32_t split = ::jumar::larger(::jumar::smaller(scratchBytes / 4 / rowFloats, rows), 1u);
    split -= group < split && split < rows ? split % group : 0;
    const uint32_t tail = rows % split;
    return {rows,  width, rows * width,  rows,         block, rows * block, split,        width, split * width,
            split, block, split * block, rows / split, tail,  tail * width, tail * block};
}

}  // namespace AscendC
