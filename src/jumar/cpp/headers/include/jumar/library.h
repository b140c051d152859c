// The vector library's calls that have two names.
#pragma once

namespace AscendC {

template <typename T, int32_t dim, int32_t axis, bool reuse = false, typename... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               Scratch... scratch)
{
    Broadcast<T, dim, axis, reuse>(dst, src, dstShape, srcShape, scratch...);
}

}  // namespace AscendC
