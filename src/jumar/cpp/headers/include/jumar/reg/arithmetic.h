// Arithmetic and comparisons, lane by lane.
#pragma once

namespace AscendC::Reg {

#define JUMAR_OF_ONE(Name, built_in)                                                                                   \
    template <JUMAR_ELEMENT, JUMAR_MODE, JUMAR_REGISTERS(R)> inline void Name(R& dst, const R& src,                    \
                                                                              const MaskReg& mask)                     \
    {                                                                                                                  \
        JUMAR_LANEWISE(built_in(d, s..., m, Mode(mode)), src);                                                         \
    }
#define JUMAR_OF_TWO(Name, built_in)                                                                                   \
    template <JUMAR_ELEMENT, JUMAR_MODE, JUMAR_REGISTERS(R)>                                                           \
    inline void Name(R& dst, const R& a, const R& b, const MaskReg& mask)                                              \
    {                                                                                                                  \
        JUMAR_LANEWISE(built_in(d, s..., m, Mode(mode)), a, b);                                                        \
    }
#define JUMAR_WITH_NUMBER(Name, built_in, Number)                                                                      \
    template <JUMAR_ELEMENT, typename N, JUMAR_MODE, JUMAR_REGISTERS(R)>                                               \
    inline void Name(R& dst, const R& src, N value, const MaskReg& mask)                                               \
    {                                                                                                                  \
        JUMAR_LANEWISE(built_in(d, s..., static_cast<Number>(value), m, Mode(mode)), src);                             \
    }
#define JUMAR_WITH_ELEMENT(Name, built_in) JUMAR_WITH_NUMBER(Name, built_in, typename R::ActualT)
#define JUMAR_SHIFT(Name, built_in)                                                                                    \
    template <JUMAR_ELEMENT, typename U = DefaultType, JUMAR_MODE, JUMAR_REGISTERS(R), typename C>                     \
    inline void Name(R& dst, const R& src, const C& counts, const MaskReg& mask)                                       \
    {                                                                                                                  \
        JUMAR_LANEWISE(built_in(d, s..., m, Mode(mode)), src, counts);                                                 \
    }                                                                                                                  \
    JUMAR_WITH_NUMBER(Name##s, built_in##s, int16_t)
#define JUMAR_CARRY_OUT(Name, built_in)                                                                                \
    template <JUMAR_ELEMENT, typename R>                                                                               \
    inline void Name(MaskReg& carry, R& dst, const R& a, const R& b, const MaskReg& mask)                              \
    {                                                                                                                  \
        built_in(carry, dst, a, b, mask);                                                                              \
    }
#define JUMAR_CARRY_THROUGH(Name, built_in)                                                                            \
    template <JUMAR_ELEMENT, typename R>                                                                               \
    inline void Name(MaskReg& carry, R& dst, const R& a, const R& b, const MaskReg& carry_in, const MaskReg& mask)     \
    {                                                                                                                  \
        built_in(carry, dst, a, b, carry_in, mask);                                                                    \
    }

JUMAR_OF_ONE(Abs, vabs)
JUMAR_OF_ONE(Neg, vneg)
JUMAR_OF_ONE(Not, vnot)
JUMAR_OF_ONE(Relu, vrelu)
JUMAR_OF_TWO(Add, vadd)
JUMAR_OF_TWO(Sub, vsub)
JUMAR_OF_TWO(Mul, vmul)
JUMAR_OF_TWO(Max, vmax)
JUMAR_OF_TWO(Min, vmin)
JUMAR_OF_TWO(And, vand)
JUMAR_OF_TWO(Or, vor)
JUMAR_OF_TWO(Xor, vxor)
JUMAR_OF_TWO(Prelu, vprelu)
JUMAR_BOTH(JUMAR_OF_TWO, MulAddDst, Mula, vmula)
JUMAR_BOTH(JUMAR_OF_TWO, MulDstAdd, FusedMulDstAdd, vmadd)
JUMAR_BOTH(JUMAR_OF_TWO, AbsSub, FusedAbsSub, vabsdif)
JUMAR_WITH_ELEMENT(Adds, vadds)
JUMAR_WITH_ELEMENT(Muls, vmuls)
JUMAR_WITH_ELEMENT(Maxs, vmaxs)
JUMAR_WITH_ELEMENT(Mins, vmins)
JUMAR_WITH_ELEMENT(LeakyRelu, vlrelu)
JUMAR_WITH_ELEMENT(Axpy, vaxpy)
JUMAR_SHIFT(ShiftLeft, vshl)
JUMAR_SHIFT(ShiftRight, vshr)
JUMAR_BOTH(JUMAR_CARRY_OUT, Add, AddCarryOut, vaddc)
JUMAR_BOTH(JUMAR_CARRY_OUT, Sub, SubCarryOut, vsubc)
JUMAR_BOTH(JUMAR_CARRY_THROUGH, AddC, AddCarryOuts, vaddcs)
JUMAR_BOTH(JUMAR_CARRY_THROUGH, SubC, SubCarryOuts, vsubcs)

template <JUMAR_ELEMENT, typename R> inline void Mull(R& low, R& high, const R& a, const R& b, const MaskReg& mask)
{
    vmull(low, high, a, b, mask);
}

#define JUMAR_EXP_SUB(Name, built_in)                                                                                  \
    template <JUMAR_ELEMENT, typename U = DefaultType, RegLayout layout = RegLayout::ZERO, JUMAR_MODE, typename D,     \
              typename S>                                                                                              \
    inline void Name(D& dst, const S& a, const S& b, const MaskReg& mask)                                              \
    {                                                                                                                  \
        built_in(dst, a, b, mask, Part(layout));                                                                       \
    }
#define JUMAR_MULS_CAST(Name, built_in)                                                                                \
    template <JUMAR_ELEMENT, typename U = DefaultType, typename N, RegLayout layout = RegLayout::ZERO, typename D,     \
              typename S>                                                                                              \
    inline void Name(D& dst, const S& src, N value, const MaskReg& mask)                                               \
    {                                                                                                                  \
        built_in(dst, src, value, mask, Part(layout));                                                                 \
    }
JUMAR_BOTH(JUMAR_EXP_SUB, ExpSub, FusedExpSub, vexpdif)
JUMAR_BOTH(JUMAR_MULS_CAST, MulsCast, FusedMulsCast, vmulscvt)

// A special function takes a MaskMergeMode, or the address of one of these.
#define JUMAR_SPECIFIC_MODE(Name, ...)                                                                                 \
    struct Name##SpecificMode {                                                                                        \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                                                                \
        __VA_ARGS__                                                                                                    \
        Name##Algo algo = Name##Algo::INTRINSIC;                                                                       \
    };
JUMAR_SPECIFIC_MODE(Exp)
JUMAR_SPECIFIC_MODE(Ln)
JUMAR_SPECIFIC_MODE(Log)
JUMAR_SPECIFIC_MODE(Log2)
JUMAR_SPECIFIC_MODE(Log10)
JUMAR_SPECIFIC_MODE(Div, bool precisionMode = false;)
JUMAR_SPECIFIC_MODE(Sqrt, bool precisionMode = false;)

}  // namespace AscendC::Reg

namespace jumar::reg {

constexpr Mode merging(AscendC::Reg::MaskMergeMode mode) { return Mode(mode); }
template <typename M> constexpr Mode merging(const M* mode) { return Mode(mode->mrgMode); }

constexpr bool keeps_subnormals(AscendC::Reg::MaskMergeMode) { return false; }
template <typename M> constexpr bool keeps_subnormals(const M* mode)
{
    return mode->algo == decltype(mode->algo)::PRECISION_1ULP_FTZ_FALSE;
}
constexpr bool keeps_subnormals(const AscendC::Reg::DivSpecificMode* mode)
{
    return mode->algo >= AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE;
}
constexpr bool keeps_subnormals(const AscendC::Reg::SqrtSpecificMode* mode)
{
    return mode->precisionMode || mode->algo >= AscendC::SqrtAlgo::PRECISION_0ULP_FTZ_FALSE;
}

constexpr bool is_exact(AscendC::Reg::MaskMergeMode) { return false; }
constexpr bool is_exact(const AscendC::Reg::DivSpecificMode* mode)
{
    return mode->precisionMode || mode->algo == AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE;
}

template <bool gradual> inline void scaled_ln(vector_f32& dst, const vector_f32& src, float scale,
                                              const vector_bool& mask)
{
    gradual ? vln_gradual(dst, src, mask) : vln(dst, src, mask);
    vmuls(dst, dst, scale, mask);
}
// It is computed in float, the even lanes and then the odd ones.
template <bool gradual> inline void scaled_ln(vector_f16& dst, const vector_f16& src, float scale, const vector_bool&)
{
    const vector_bool all = pset_b8(PAT_ALL);
    const auto part_of = [&](Part part) {
        vector_f32 wide;
        vector_f16 narrow;
        vcvt(wide, src, all, part);
        scaled_ln<gradual>(wide, wide, scale, all);
        vcvt(narrow, wide, all, ROUND_R, RS_DISABLE, part);
        return narrow;
    };
    vor(dst, part_of(PART_EVEN), part_of(PART_ODD), all);
}

template <AscendC::CMPMODE relation, typename R, typename B>
inline void compare(vector_bool& dst, const R& a, const B& b, const vector_bool& mask)
{
#define JUMAR_RELATION(NAME, name)                                                                                     \
    if constexpr (relation == AscendC::CMPMODE::NAME) {                                                                \
        if constexpr (sizeof(B) == sizeof(R)) vcmp_##name(dst, a, b, mask);                                            \
        else vcmps_##name(dst, a, b, mask);                                                                            \
    }
    if constexpr (sizeof(R) == sizeof(vector_bool)) {
        JUMAR_RELATION(EQ, eq)
        JUMAR_RELATION(NE, ne)
        JUMAR_RELATION(LT, lt)
        JUMAR_RELATION(LE, le)
        JUMAR_RELATION(GT, gt)
        JUMAR_RELATION(GE, ge)
    } else {
        const auto packed = [&](int index) {
            vector_bool half;
            if constexpr (sizeof(B) == sizeof(R)) {
                compare<relation>(half, Halves(a).half[index], Halves(b).half[index], half_of(mask, index));
            } else {
                compare<relation>(half, Halves(a).half[index], b, half_of(mask, index));
            }
            ppack(half, half, HiloPart(index));
            return half;
        };
        por(dst, packed(0), packed(1), pset_b8(PAT_ALL));
    }
#undef JUMAR_RELATION
}

}  // namespace jumar::reg

namespace AscendC::Reg {

#define JUMAR_SPECIAL(Name, built_in)                                                                                  \
    template <JUMAR_ELEMENT, auto mode = MaskMergeMode::ZEROING, JUMAR_REGISTERS(R)>                                   \
    inline void Name(R& dst, const R& src, const MaskReg& mask)                                                        \
    {                                                                                                                  \
        constexpr Mode merges = jumar::reg::merging(mode);                                                             \
        if constexpr (jumar::reg::keeps_subnormals(mode)) jumar::built_in##_gradual(dst, src, mask, merges);           \
        else built_in(dst, src, mask, merges);                                                                         \
    }
#define JUMAR_LOGARITHM(Name, scale)                                                                                   \
    template <JUMAR_ELEMENT, auto mode = MaskMergeMode::ZEROING, JUMAR_REGISTERS(R)>                                   \
    inline void Name(R& dst, const R& src, const MaskReg& mask)                                                        \
    {                                                                                                                  \
        typename R::RegType result;                                                                                    \
        jumar::reg::scaled_ln<jumar::reg::keeps_subnormals(mode)>(result, src.reg[0], scale, mask);                    \
        vmov(dst, result, mask, jumar::reg::merging(mode));                                                            \
    }
JUMAR_SPECIAL(Exp, vexp)
JUMAR_SPECIAL(Sqrt, vsqrt)
JUMAR_BOTH(JUMAR_SPECIAL, Ln, Log, vln)
JUMAR_LOGARITHM(Log2, 1.442695041f)
JUMAR_LOGARITHM(Log10, 0.434294482f)

template <JUMAR_ELEMENT, auto mode = MaskMergeMode::ZEROING, JUMAR_REGISTERS(R)>
inline void Div(R& dst, const R& a, const R& b, const MaskReg& mask)
{
    constexpr Mode merges = jumar::reg::merging(mode);
    if constexpr (__is_integral(typename R::ActualT)) {
        JUMAR_LANEWISE(vdiv(d, s..., m, merges), a, b);
    } else if constexpr (jumar::reg::keeps_subnormals(mode)) {
        jumar::vdiv_gradual(dst, a, b, mask, merges);
    } else if constexpr (jumar::reg::is_exact(mode)) {
        jumar::vdiv_exact(dst, a, b, mask, merges);
    } else {
        vdiv(dst, a, b, mask, merges);
    }
}

template <JUMAR_ELEMENT, CMPMODE relation = CMPMODE::EQ, JUMAR_REGISTERS(R)>
inline void Compare(MaskReg& dst, const R& a, const R& b, const MaskReg& mask)
{
    jumar::reg::compare<relation>(dst, a, b, mask);
}
#define JUMAR_COMPARE_WITH_NUMBER(Name, ...)                                                                           \
    template <JUMAR_ELEMENT, CMPMODE relation = CMPMODE::EQ, typename R, typename N, typename E = typename R::ActualT> \
    inline void Name(MaskReg& dst, const R& src, N value, const MaskReg& mask)                                         \
    {                                                                                                                  \
        jumar::reg::compare<relation>(dst, src, static_cast<E>(value), mask);                                          \
    }
JUMAR_BOTH(JUMAR_COMPARE_WITH_NUMBER, Compares, CompareScalar)

}  // namespace AscendC::Reg
