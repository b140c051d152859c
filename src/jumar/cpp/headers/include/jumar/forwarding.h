// Forms of Ascend C's calls that only forward to a generated one.
#pragma once

namespace jumar {

// A tensor from a raw pointer to the end of its memory.
template <typename T> inline AscendC::LocalTensor<T> tensor_at(AscendC::TPosition position, uint64_t address, uint32_t end)
{
    return {position, uint32_t(address), uint32_t((end - address) / sizeof(T))};
}
template <typename T> inline auto tensor_at(__ubuf__ T* address)
{
    return tensor_at<T>(AscendC::TPosition::VECCALC, uint64_t(address), AscendC::TOTAL_UB_SIZE);
}
template <typename T> inline auto tensor_at(__cbuf__ T* address)
{
    return tensor_at<T>(AscendC::TPosition::A1, uint64_t(address), AscendC::TOTAL_L1_SIZE);
}
template <typename T> inline auto tensor_at(__cc__ T* address)
{
    return tensor_at<T>(AscendC::TPosition::CO1, uint64_t(address), AscendC::TOTAL_L0C_SIZE);
}
template <typename T> inline auto tensor_at(T* address)
{
    AscendC::GlobalTensor<std::remove_cv_t<T>> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

// A count of lanes, or two words of bits. As a constant 0, a count would also convert to a pointer.
template <typename Mask> inline std::decay_t<const Mask> as_mask(const Mask& mask) { return mask; }

}  // namespace jumar

#define JUMAR_DUMP(name, space)                                                                                       \
    template <typename T> inline void name(space T* data, uint32_t label, uint32_t count)                             \
    {                                                                                                                 \
        AscendC::DumpTensor(jumar::tensor_at(data), label, count);                                                    \
    }
JUMAR_DUMP(asc_dump_gm, __gm__) JUMAR_DUMP(asc_dump, __gm__)
JUMAR_DUMP(asc_dump_ubuf, __ubuf__) JUMAR_DUMP(asc_dump, __ubuf__)
JUMAR_DUMP(asc_dump_l1buf, __cbuf__) JUMAR_DUMP(asc_dump, __cbuf__)
JUMAR_DUMP(asc_dump_cbuf, __cc__) JUMAR_DUMP(asc_dump, __cc__)
#undef JUMAR_DUMP

namespace AscendC {

using ::GetSysWorkSpacePtr;
template <typename From, typename To, RoundMode mode> inline To Cast(From x) { return ScalarCast<From, To, mode>(x); }

template <typename T> inline T ReadGmByPassDCache(T* address) { return ::ld_dev(address, 0); }
template <typename T> inline void WriteGmByPassDCache(T* address, T value) { ::st_dev(value, address, 0); }

template <pipe_t pipe> inline void NotifyEvent(uint16_t flag) { CrossCoreSetFlag<2, pipe>(flag); }
template <pipe_t pipe = PIPE_S> inline void WaitEvent(uint16_t flag) { CrossCoreWaitFlag<2, pipe>(flag); }

struct AscendCUtils {
    template <typename T, bool set_mask = true, typename... Mask> static void SetMask(Mask... mask)
    {
        if constexpr (set_mask) SetVectorMask<T>(mask...);
    }
#if JUMAR_NPU_ARCH != 2002
    // With 1, a result that overflows is infinite. With 0 it saturates.
    static void SetOverflow(uint64_t mode) { set_ctrl((get_ctrl() & ~(1L << 48)) | int64_t(mode == 1) << 48); }
#endif
};

template <pipe_t source, pipe_t destination> struct TQueSync {
    void SetFlag(TEventID id) { ::set_flag(source, destination, event_t(id)); }
    void WaitFlag(TEventID id) { ::wait_flag(source, destination, event_t(id)); }
};

template <typename T, typename U>
inline void CastImpl(__ubuf__ T* dst, __ubuf__ U* src, const RoundMode& mode, uint32_t count)
{
    Cast(jumar::tensor_at(dst), jumar::tensor_at(src), mode, count);
}
template <typename T, typename U, bool set_mask = true, typename Mask>
inline void CastImpl(__ubuf__ T* dst, __ubuf__ U* src, const RoundMode& mode, const Mask& mask, uint8_t repeats,
                     const UnaryRepeatParams& strides)
{
    Cast<T, U, set_mask>(jumar::tensor_at(dst), jumar::tensor_at(src), mode, jumar::as_mask(mask), repeats, strides);
}

// The newer reductions take their operation as a template argument, and the mask before the repeats.
enum class ReduceType { NONE = -1, SUM, MAX, MIN };

#define JUMAR_REDUCTION(name, ...)                                                                                    \
    template <ReduceType type, typename T, typename U, bool set_mask = true, typename Mask>                           \
    inline void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const Mask& mask, int32_t repeats,         \
                     int32_t dst_step, int32_t src_block, int32_t src_step __VA_OPT__(, ) __VA_ARGS__)
JUMAR_REDUCTION(ReduceDataBlock)
{
    static_assert(type != ReduceType::NONE);
    if constexpr (type == ReduceType::SUM) {
        BlockReduceSum<U, set_mask>(dst, src, repeats, jumar::as_mask(mask), dst_step, src_block, src_step);
    } else if constexpr (type == ReduceType::MAX) {
        BlockReduceMax<U, set_mask>(dst, src, repeats, jumar::as_mask(mask), dst_step, src_block, src_step);
    } else {
        BlockReduceMin<U, set_mask>(dst, src, repeats, jumar::as_mask(mask), dst_step, src_block, src_step);
    }
}
JUMAR_REDUCTION(ReducePairElem)
{
    static_assert(type == ReduceType::SUM, "pairs can only be added");
    PairReduceSum<U, set_mask>(dst, src, repeats, jumar::as_mask(mask), dst_step, src_block, src_step);
}
JUMAR_REDUCTION(ReduceRepeat, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)
{
    static_assert(type != ReduceType::NONE);
    if constexpr (type == ReduceType::SUM) {
        WholeReduceSum<U, set_mask>(dst, src, jumar::as_mask(mask), repeats, dst_step, src_block, src_step);
    } else if constexpr (type == ReduceType::MAX) {
        WholeReduceMax<U, set_mask>(dst, src, jumar::as_mask(mask), repeats, dst_step, src_block, src_step, order);
    } else {
        WholeReduceMin<U, set_mask>(dst, src, jumar::as_mask(mask), repeats, dst_step, src_block, src_step, order);
    }
}
#undef JUMAR_REDUCTION

// A2 has only one mode of GatherMask.
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;
template <typename T, GatherMaskMode>
inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts, uint32_t mask,
                       const GatherMaskParams& params, uint64_t& kept)
{
    GatherMask(dst, src, pattern, counts, mask, params, kept);
}
template <typename T, typename U, GatherMaskMode>
inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counts,
                       uint32_t mask, const GatherMaskParams& params, uint64_t& kept)
{
    GatherMask(dst, src, pattern, counts, mask, params, kept);
}

// A queue that `validBit` leaves out is often never given memory, so the first stands in for it.
template <typename T> struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, const LocalTensor<T>& d)
        : src1(a), src2(b), src3(c), src4(d)
    {
    }
    LocalTensor<T> jumar_queue(uint16_t valid, int number) const
    {
        return valid >> (number - 1) & 1 ? (number == 3 ? src3 : src4) : src1;
    }
};
#define JUMAR_QUEUES(list, valid) list.src1, list.src2, list.jumar_queue(valid, 3), list.jumar_queue(valid, 4)
template <typename T> inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& list, const MrgSort4Info& info)
{
    jumar_MrgSort(dst, JUMAR_QUEUES(list, info.validBit), info);
}
template <typename T> inline void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& list, const MrgSort4Info& info)
{
    jumar_MrgSort4(dst, JUMAR_QUEUES(list, info.validBit), info);
}
template <typename T, bool suspends = false>
inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& list, const uint16_t lengths[], uint32_t merged[],
                    uint16_t valid, int32_t repeats)
{
    jumar_MrgSort<T, suspends>(dst, JUMAR_QUEUES(list, valid), lengths, merged, valid, repeats);
}
#undef JUMAR_QUEUES

// `dst = a + b` is the call over all of dst.
#define JUMAR_OPERATOR(symbol, ...)                                                                                   \
    template <typename T> inline auto operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b)               \
    {                                                                                                                 \
        return jumar::Pending{[a, b](const auto& dst) { __VA_ARGS__; }};                                              \
    }
#define JUMAR_ARITHMETIC(symbol, Call) JUMAR_OPERATOR(symbol, Call(dst, a, b, dst.GetSize()))
#define JUMAR_COMPARISON(symbol, MODE) JUMAR_OPERATOR(symbol, Compare(dst, a, b, CMPMODE::MODE, a.GetSize()))
JUMAR_ARITHMETIC(+, Add) JUMAR_ARITHMETIC(-, Sub) JUMAR_ARITHMETIC(*, Mul) JUMAR_ARITHMETIC(/, Div)
JUMAR_ARITHMETIC(&, And) JUMAR_ARITHMETIC(|, Or)
JUMAR_COMPARISON(<, LT) JUMAR_COMPARISON(>, GT) JUMAR_COMPARISON(<=, LE) JUMAR_COMPARISON(>=, GE)
JUMAR_COMPARISON(==, EQ) JUMAR_COMPARISON(!=, NE)
#undef JUMAR_ARITHMETIC
#undef JUMAR_COMPARISON
#undef JUMAR_OPERATOR

}  // namespace AscendC
