// Filling registers, and moving lanes within and between them.
#pragma once

namespace AscendC::Reg {

#define JUMAR_MOVE(Name, built_in)                                                                                     \
    template <JUMAR_ELEMENT, MaskMergeMode mode = MaskMergeMode::MERGING, JUMAR_REGISTERS(R)>                          \
    inline void Name(R& dst, const R& src, const MaskReg& mask)                                                        \
    {                                                                                                                  \
        jumar::reg::wordwise([&](auto&... r) { built_in(r..., mask, Mode(mode)); }, dst, src);                         \
    }                                                                                                                  \
    template <JUMAR_ELEMENT, JUMAR_REGISTERS(R)> inline void Name(R& dst, const R& src)                                \
    {                                                                                                                  \
        jumar::reg::wordwise([](auto&... r) { built_in(r...); }, dst, src);                                            \
    }
#define JUMAR_WEAVE(Name, built_in)                                                                                    \
    template <JUMAR_ELEMENT, JUMAR_REGISTERS(R)> inline void Name(R& dst0, R& dst1, const R& a, const R& b)            \
    {                                                                                                                  \
        jumar::reg::wordwise([](auto&... r) { built_in(r...); }, dst0, dst1, a, b);                                    \
    }
#define JUMAR_SQUEEZE(Name, built_in)                                                                                  \
    template <JUMAR_ELEMENT, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename R>                          \
    inline void Name(R& dst, const R& src, const MaskReg& mask)                                                        \
    {                                                                                                                  \
        built_in(dst, src, mask, ::StoreMode(store));                                                                  \
    }
#define JUMAR_UNSQUEEZE(Name, built_in)                                                                                \
    template <JUMAR_ELEMENT, typename R> inline void Name(R& dst, const MaskReg& mask) { built_in(dst, mask); }

JUMAR_BOTH(JUMAR_MOVE, Move, Copy, vmov)
JUMAR_BOTH(JUMAR_SQUEEZE, Squeeze, GatherMask, vsqz)
JUMAR_BOTH(JUMAR_UNSQUEEZE, Unsqueeze, PrefixSum, vusqz)
JUMAR_WEAVE(Interleave, vintlv)
JUMAR_WEAVE(DeInterleave, vdintlv)

template <JUMAR_ELEMENT, JUMAR_REGISTERS(R)> inline void Select(R& dst, const R& a, const R& b, const MaskReg& mask)
{
    jumar::reg::wordwise([&](auto&... r) { vsel(r..., mask); }, dst, a, b);
}

template <JUMAR_ELEMENT, JUMAR_MODE, typename N, JUMAR_REGISTERS(R)>
inline void Duplicate(R& dst, N value, const MaskReg& mask)
{
    JUMAR_LANEWISE(vdup(d, static_cast<typename R::ActualT>(value), m, Mode(mode)));
}
template <JUMAR_ELEMENT, typename N, JUMAR_REGISTERS(R)> inline void Duplicate(R& dst, N value)
{
    Duplicate(dst, value, pset_b8(PAT_ALL));
}
template <JUMAR_ELEMENT, HighLowPart lane = HighLowPart::LOWEST, JUMAR_MODE, typename E, const RegTrait& registers>
inline void Duplicate(RegTensor<E, registers>& dst, RegTensor<E, registers>& src, const MaskReg& mask)
{
    jumar::reg::wordwise([&](auto&... r) { vdup(r..., mask, Pos(lane), Mode(mode)); }, dst, src);
}

template <JUMAR_ELEMENT, IndexOrder order = IndexOrder::INCREASE_ORDER, typename N, JUMAR_REGISTERS(R)>
inline void Arange(R& dst, N first)
{
    if constexpr (jumar::reg::is_pair<R>) {
        jumar::reg::Halves<typename R::ActualT> result;
        vci(result.half[int(order)], first, Order(order));
        vci(result.half[1 - int(order)], typename R::ActualT(first) + 32, Order(order));
        result.join(dst);
    } else {
        vci(dst, static_cast<typename R::ActualT>(first), Order(order));
    }
}

template <JUMAR_ELEMENT, typename U = DefaultType, JUMAR_REGISTERS(R), typename I>
inline void Gather(R& dst, const R& src, const I& indices)
{
    vselr(dst, src, indices);
}

template <JUMAR_ELEMENT, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, JUMAR_REGISTERS(D),
          typename S>
inline void Pack(D& dst, const S& src)
{
    if constexpr (jumar::reg::is_pair<S>) {
        vmov(jumar::as<uint32_t>(dst), jumar::reg::word(src, 0));
    } else {
        vpack(dst, src, HiloPart(part));
    }
}
template <JUMAR_ELEMENT, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, JUMAR_REGISTERS(D),
          typename S>
inline void UnPack(D& dst, const S& src)
{
    if constexpr (jumar::reg::is_pair<D>) {
        jumar::reg::Halves<typename D::ActualT> result;
        vunpack(result.half[0], src, LOWER);
        vunpack(result.half[1], src, HIGHER);
        result.join(dst);
    } else {
        vunpack(dst, src, HiloPart(part));
    }
}

}  // namespace AscendC::Reg
