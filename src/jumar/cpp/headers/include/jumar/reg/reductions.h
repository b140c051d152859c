// Reductions and histograms.
#pragma once

namespace jumar::reg {

template <AscendC::ReduceType type, typename D, typename S>
inline void reduce(D& dst, const S& src, const vector_bool& mask, Mode mode)
{
    static_assert(type != AscendC::ReduceType::NONE);
    if constexpr (sizeof(S) > sizeof(vector_bool)) {
        // The results of the two halves go side by side, and are reduced in turn.
        Halves both(src);
        reduce<type>(both.half[0], both.half[0], half_of(mask, 0), mode);
        reduce<type>(both.half[1], both.half[1], half_of(mask, 1), mode);
        vintlv(both.half[0], both.half[1], both.half[0], both.half[1]);
        reduce<type>(both.half[0], both.half[0], pset_b64(PAT_VL2), mode);
        vmov(both.half[0], both.half[0], pset_b64(PAT_VL1));
        vbr(both.half[1], 0);
        both.join(dst);
    } else if constexpr (type == AscendC::ReduceType::SUM) {
        vcadd(dst, src, mask, mode);
    } else if constexpr (type == AscendC::ReduceType::MAX) {
        vcmax(dst, src, mask, mode);
    } else {
        vcmin(dst, src, mask, mode);
    }
}

template <AscendC::ReduceType type, typename D, typename S>
inline void reduce_blocks(D& dst, const S& src, const vector_bool& mask, Mode mode)
{
    static_assert(type != AscendC::ReduceType::NONE);
    if constexpr (type == AscendC::ReduceType::SUM) {
        vcgadd(dst, src, mask, mode);
    } else if constexpr (type == AscendC::ReduceType::MAX) {
        vcgmax(dst, src, mask, mode);
    } else {
        vcgmin(dst, src, mask, mode);
    }
}

}  // namespace jumar::reg

namespace AscendC::Reg {

// The last arguments are the template's first parameters.
#define JUMAR_REDUCE(Name, call, ...)                                                                                  \
    template <__VA_ARGS__, JUMAR_MODE, JUMAR_REGISTERS(D), typename S>                                                 \
    inline void Name(D& dst, const S& src, const MaskReg& mask)                                                        \
    {                                                                                                                  \
        call(dst, src, mask, Mode(mode));                                                                              \
    }
JUMAR_REDUCE(Reduce, jumar::reg::reduce<type>, ReduceType type = ReduceType::SUM, JUMAR_ELEMENT,
             typename U = DefaultType)
JUMAR_REDUCE(ReduceSum, jumar::reg::reduce<ReduceType::SUM>, JUMAR_ELEMENT, typename U = DefaultType)
JUMAR_REDUCE(ReduceMax, jumar::reg::reduce<ReduceType::MAX>, JUMAR_ELEMENT)
JUMAR_REDUCE(ReduceMin, jumar::reg::reduce<ReduceType::MIN>, JUMAR_ELEMENT)
JUMAR_REDUCE(ReduceDataBlock, jumar::reg::reduce_blocks<type>, ReduceType type = ReduceType::SUM, JUMAR_ELEMENT,
             typename U = DefaultType)
template <ReduceType type, typename T, MaskMergeMode mode, typename R>
inline void ReduceDataBlock(R& dst, const R& src, const MaskReg& mask)
{
    jumar::reg::reduce_blocks<type>(dst, src, mask, Mode(mode));
}
JUMAR_REDUCE(ReduceSumWithDataBlock, vcgadd, JUMAR_ELEMENT)
JUMAR_REDUCE(ReduceMaxWithDataBlock, vcgmax, JUMAR_ELEMENT)
JUMAR_REDUCE(ReduceMinWithDataBlock, vcgmin, JUMAR_ELEMENT)
JUMAR_REDUCE(PairReduceElem, vcpadd, PairReduce = PairReduce::SUM, JUMAR_ELEMENT)
JUMAR_REDUCE(PairReduceSum, vcpadd, JUMAR_ELEMENT)

template <JUMAR_ELEMENT, typename U = DefaultType, HistogramsBinType bins, HistogramsType type, typename S, typename D>
inline void Histograms(D& dst, const S& src, const MaskReg& mask)
{
    if constexpr (type == HistogramsType::FREQUENCY) {
        dhistv2(dst, src, mask, Bin(bins));
    } else {
        chistv2(dst, src, mask, Bin(bins));
    }
}

}  // namespace AscendC::Reg
