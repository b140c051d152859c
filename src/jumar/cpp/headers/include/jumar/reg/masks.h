// Making, combining and rearranging masks. Most calls also have an older name that starts with Mask.
#pragma once

namespace AscendC::Reg {

// `stem` is followed by the bits of a lane.
#define JUMAR_BY_WIDTH(bytes, stem, ...)                                                                               \
    if constexpr (bytes == 1) {                                                                                        \
        return stem##8(__VA_ARGS__);                                                                                   \
    } else if constexpr (bytes == 2) {                                                                                 \
        return stem##16(__VA_ARGS__);                                                                                  \
    } else if constexpr (bytes == 4) {                                                                                 \
        return stem##32(__VA_ARGS__);                                                                                  \
    } else {                                                                                                           \
        return stem##64(__VA_ARGS__);                                                                                  \
    }

template <typename T, const RegTrait& registers = RegTraitNumOne> inline MaskReg UpdateMask(uint32_t& count)
{
    JUMAR_BY_WIDTH(sizeof(T) / registers.REG_NUM, plt_b, count, POST_UPDATE)
}
template <typename T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& registers = RegTraitNumOne>
inline MaskReg CreateMask()
{
    JUMAR_BY_WIDTH(sizeof(T) / registers.REG_NUM, pset_b, Pat(pattern))
}
template <typename T> inline MaskReg MoveMask()
{
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes 16-bit and 32-bit types");
    return sizeof(T) == 2 ? movp_b16() : movp_b32();
}
template <JUMAR_ELEMENT, int16_t offset, typename R> inline void MaskGenWithRegTensor(MaskReg& dst, R& src)
{
    movvp(dst, src, offset);
}

#define JUMAR_OF_TWO_MASKS(Name, built_in)                                                                             \
    inline void Name(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask)                            \
    {                                                                                                                  \
        built_in(dst, a, b, mask);                                                                                     \
    }
#define JUMAR_OF_ONE_MASK(Name, built_in)                                                                              \
    inline void Name(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { built_in(dst, src, mask); }
#define JUMAR_MOVE_MASK(Name, built_in)                                                                                \
    JUMAR_OF_ONE_MASK(Name, built_in)                                                                                  \
    inline void Name(MaskReg& dst, const MaskReg& src) { built_in(dst, src); }
#define JUMAR_HALF_OF_MASK(Name, built_in)                                                                             \
    template <HighLowPart part = HighLowPart::LOWEST> inline void Name(MaskReg& dst, const MaskReg& src)               \
    {                                                                                                                  \
        built_in(dst, src, HiloPart(part));                                                                            \
    }
#define JUMAR_WEAVE_MASKS(Name, stem)                                                                                  \
    template <typename T> inline void Name(MaskReg& dst0, MaskReg& dst1, const MaskReg& a, const MaskReg& b)           \
    {                                                                                                                  \
        JUMAR_BY_WIDTH(sizeof(T), stem, dst0, dst1, a, b)                                                              \
    }
#define JUMAR_BOTH(FORM, Name, OlderName, ...) FORM(Name, __VA_ARGS__) FORM(OlderName, __VA_ARGS__)

JUMAR_BOTH(JUMAR_OF_TWO_MASKS, And, MaskAnd, pand)
JUMAR_BOTH(JUMAR_OF_TWO_MASKS, Or, MaskOr, por)
JUMAR_BOTH(JUMAR_OF_TWO_MASKS, Xor, MaskXor, pxor)
JUMAR_BOTH(JUMAR_OF_TWO_MASKS, Select, MaskSel, psel)
JUMAR_BOTH(JUMAR_OF_ONE_MASK, Not, MaskNot, pnot)
JUMAR_BOTH(JUMAR_MOVE_MASK, Move, MaskMov, pmov)
JUMAR_BOTH(JUMAR_HALF_OF_MASK, Pack, MaskPack, ppack)
JUMAR_BOTH(JUMAR_HALF_OF_MASK, UnPack, MaskUnPack, punpack)
JUMAR_BOTH(JUMAR_WEAVE_MASKS, Interleave, MaskInterleave, pintlv_b)
JUMAR_BOTH(JUMAR_WEAVE_MASKS, DeInterleave, MaskDeInterleave, pdintlv_b)

}  // namespace AscendC::Reg
