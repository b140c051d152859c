// Cast and its traits, and rounding to whole numbers.
#pragma once

namespace AscendC::Reg {

// A conversion ignores the members that it has no switch for.
struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait{};

}  // namespace AscendC::Reg

namespace jumar::reg {

constexpr ROUND rounding(AscendC::RoundMode mode)
{
    constexpr ROUND by_mode[] = {ROUND_R, ROUND_R, ROUND_F, ROUND_C, ROUND_A, ROUND_Z, ROUND_O, ROUND_H};
    return mode <= AscendC::RoundMode::CAST_HYBRID ? by_mode[int(mode)] : ROUND_R;
}

template <typename T, typename... Any> inline constexpr bool is_among = (__is_same(T, Any) || ...);
#define JUMAR_FROM(Source, ...) (__is_same(S, Source) && is_among<D, __VA_ARGS__>)
template <typename D, typename S> inline constexpr bool converts =
    JUMAR_FROM(float, half, bfloat16_t, int16_t, int32_t, int64_t, hifloat8_t, fp8_e4m3fn_t, fp8_e5m2_t) ||
    JUMAR_FROM(half, float, bfloat16_t, int4x2_t, int8_t, uint8_t, int16_t, int32_t, hifloat8_t) ||
    JUMAR_FROM(bfloat16_t, float, half, int32_t, fp4x2_e2m1_t, fp4x2_e1m2_t, fp8_e8m0_t) ||
    JUMAR_FROM(hifloat8_t, half, float) || JUMAR_FROM(fp8_e4m3fn_t, float) || JUMAR_FROM(fp8_e5m2_t, float) ||
    JUMAR_FROM(fp8_e8m0_t, bfloat16_t) || JUMAR_FROM(fp4x2_e2m1_t, bfloat16_t) ||
    JUMAR_FROM(fp4x2_e1m2_t, bfloat16_t) || JUMAR_FROM(int4x2_t, half, bfloat16_t, int16_t) ||
    JUMAR_FROM(int8_t, half, int16_t, int32_t) || JUMAR_FROM(uint8_t, half, uint16_t, uint32_t) ||
    JUMAR_FROM(int16_t, half, float, int4x2_t, uint8_t, int32_t, uint32_t) || JUMAR_FROM(uint16_t, uint8_t, uint32_t) ||
    JUMAR_FROM(int32_t, float, uint8_t, int16_t, uint16_t, int64_t) ||
    JUMAR_FROM(uint32_t, uint8_t, int16_t, uint16_t) || JUMAR_FROM(int64_t, float, int32_t);
#undef JUMAR_FROM

template <const AscendC::Reg::CastTrait& trait, typename D, typename S>
inline void convert(Register<D>& dst, const Register<S>& src, const vector_bool& mask, int layout)
{
    const Part_T part = Part_T(sizeof(D) == sizeof(S) || layout < 0 ? 0 : layout);
    if constexpr (!converts<D, S>) {
        // The vendor's header compiles this to nothing, so it is only a fault where it is reached.
        __assert_fail("the Ascend 950 has no Cast between these two types; go by way of a third", "", 0, "");
    } else if constexpr (__is_same(D, fp8_e8m0_t)) {
        // The code is a bfloat16's exponent.
        vector_u16 exponents;
        vshls(exponents, as<uint16_t>(src), 1, mask);
        vshrs(exponents, exponents, 8, mask);
        vcvt(as<uint8_t>(dst), exponents, mask, part);
    } else if constexpr (__is_same(S, fp8_e8m0_t)) {
        vector_u16& bits = as<uint16_t>(dst);
        vector_bool is_nan;
        vcvt(bits, as<uint8_t>(src), mask, part);
        vcmps_eq(is_nan, bits, 0xFF, mask);
        vshls(bits, bits, 7, mask);
        vadds(bits, bits, 0x40, is_nan, MODE_MERGING);
    } else if constexpr (sizeof(D) > sizeof(S) && !__is_integral(D)) {
        vcvt(dst, src, mask, part);
    } else {
        vcvt(dst, src, mask, rounding(trait.roundMode), RoundingSaturation(trait.satMode == AscendC::Reg::SatMode::SAT),
             part);
    }
}

}  // namespace jumar::reg

namespace AscendC::Reg {

template <JUMAR_ELEMENT, typename U = DefaultType, const CastTrait& trait = castTrait, JUMAR_REGISTERS(D), typename S>
inline void Cast(D& dst, const S& src, const MaskReg& mask)
{
    using namespace jumar::reg;
    D result;
    // Beside a pair, the narrower elements lie side by side.
    if constexpr (is_pair<D>) {
        typename S::RegType low, high;
        Halves<typename D::ActualT> wide;
        vintlv(low, high, src, src);
        convert<trait>(wide.half[0], low, half_of(mask, 0), 0);
        convert<trait>(wide.half[1], high, half_of(mask, 1), 0);
        wide.join(result);
    } else if constexpr (is_pair<S>) {
        typename D::RegType low, high;
        convert<trait>(low, Halves(src).half[0], half_of(mask, 0), 0);
        convert<trait>(high, Halves(src).half[1], half_of(mask, 1), 0);
        vdintlv(result, high, low, high);
    } else {
        convert<trait>(result.reg[0], src.reg[0], mask, int(trait.layoutMode));
    }
    if constexpr (trait.mrgMode == MaskMergeMode::MERGING) {
        Move(dst, result, mask);
    } else {
        dst = result;
    }
}

template <JUMAR_ELEMENT, RoundMode round = RoundMode::CAST_NONE, JUMAR_MODE, typename R>
inline void Truncate(R& dst, const R& src, const MaskReg& mask)
{
    vtrc(dst, src, jumar::reg::rounding(round), mask, Mode(mode));
}

}  // namespace AscendC::Reg

namespace AscendC {

// The vendor's own calls use these traits, and so does some other code.
#define JUMAR_TRAIT(name, saturation, round)                                                                           \
    inline constexpr Reg::CastTrait name{Reg::RegLayout::ZERO, Reg::SatMode::saturation, Reg::MaskMergeMode::ZEROING,  \
                                         RoundMode::round};
JUMAR_TRAIT(layoutZMrgZ, UNKNOWN, UNKNOWN)
JUMAR_TRAIT(LayoutZMrgZRndRSatNS, NO_SAT, CAST_RINT)
JUMAR_TRAIT(LayoutZMrgZRndRSatS, SAT, CAST_RINT)
JUMAR_TRAIT(LayoutZMrgZRndASatNS, NO_SAT, CAST_ROUND)
JUMAR_TRAIT(LayoutZMrgZRndASatS, SAT, CAST_ROUND)
#undef JUMAR_TRAIT

}  // namespace AscendC
