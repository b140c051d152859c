// The register API's types and constants, and how an operation reaches both registers of a pair.
#pragma once

namespace AscendC {

enum class SpecialPurposeReg { AR };
template <SpecialPurposeReg = SpecialPurposeReg::AR> inline int64_t GetSpr() { return get_ar(); }
template <SpecialPurposeReg = SpecialPurposeReg::AR> inline void ClearSpr() { __VEC_SCOPE__ sprclr(SPR_AR); }

namespace Reg {

using AscendC::ClearSpr;
using AscendC::GetSpr;
using AscendC::ReduceType;
using MaskReg = vector_bool;
using AddrReg = vector_address;
using UnalignReg = vector_align;
using UnalignRegForLoad = vector_align;
using UnalignRegForStore = vector_align;

// Where the compiler has a constant for a member, the two have one number.
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = int(PAT_ALLF) };
enum class MaskDist { DIST_NORM = int(NORM), DIST_US = int(US), DIST_DS = int(DS), DIST_PACK = int(PK) };

#define JUMAR_WIDTHS_2(name, tag, a, b) DIST_##name##_B##a = int(tag##_B##a), DIST_##name##_B##b = int(tag##_B##b)
#define JUMAR_WIDTHS_3(name, tag, a, b, c) JUMAR_WIDTHS_2(name, tag, a, b), DIST_##name##_B##c = int(tag##_B##c)
enum class LoadDist {
    DIST_NORM = int(NORM),
    DIST_BLK = int(BLK),
    DIST_UNPACK4_B8 = int(UNPK4_B8),
    JUMAR_WIDTHS_2(US, US, 8, 16),
    JUMAR_WIDTHS_2(DS, DS, 8, 16),
    JUMAR_WIDTHS_2(E2B, E2B, 16, 32),
    JUMAR_WIDTHS_3(BRC, BRC, 8, 16, 32),
    JUMAR_WIDTHS_3(DINTLV, DINTLV, 8, 16, 32),
    JUMAR_WIDTHS_3(UNPACK, UNPK, 8, 16, 32),
};
enum class StoreDist {
    DIST_NORM = -1,
    DIST_PACK4_B32 = int(PK4_B32),
    JUMAR_WIDTHS_3(NORM, NORM, 8, 16, 32),
    JUMAR_WIDTHS_3(FIRST_ELEMENT, ONEPT, 8, 16, 32),
    JUMAR_WIDTHS_3(PACK, PK, 16, 32, 64),
    JUMAR_WIDTHS_3(INTLV, INTLV, 8, 16, 32),
};
#undef JUMAR_WIDTHS_2
#undef JUMAR_WIDTHS_3

struct DefaultType {};
struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

// A pair holds 64 numbers of 64 bits: their low words in `reg[0]`, and their high words in `reg[1]`.
template <typename T, const RegTrait& registers = RegTraitNumOne> struct RegTensor {
    using ActualT = T;
    using RegType = jumar::Register<T>;
    static constexpr RegTrait trait = registers;
    static constexpr int REG_NUM = registers.REG_NUM;
    static_assert(REG_NUM == 1 || sizeof(T) == 8, "only 64-bit elements can take a pair of registers");

    RegTensor() {}
    operator RegType&() { return reg[0]; }
    RegType reg[REG_NUM];
};

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace jumar::reg {

template <typename R> inline constexpr bool is_pair = R::REG_NUM == 2;
template <typename R> inline vector_u32& word(const R& pair, int index) { return as<uint32_t>(pair.reg[index]); }

// The first and the last 32 numbers of a pair, each in a plain register.
template <typename T> struct Halves {
    Register<T> half[2];

    Halves() {}
    template <typename R> explicit Halves(const R& pair)
    {
        vintlv(as<uint32_t>(half[0]), as<uint32_t>(half[1]), word(pair, 0), word(pair, 1));
    }
    template <typename R> void join(R& pair) const
    {
        vdintlv(word(pair, 0), word(pair, 1), as<uint32_t>(half[0]), as<uint32_t>(half[1]));
    }
};
template <typename R> Halves(const R&) -> Halves<Lane<R>>;

// The mask for one of those halves.
inline vector_bool half_of(const vector_bool& mask, int index)
{
    vector_bool half;
    punpack(half, mask, HiloPart(index));
    return half;
}

// `operation(dst, mask, sources...)`, on a register or on each half of a pair.
template <typename F, typename D, typename... S>
inline void lanewise(F operation, D& dst, const vector_bool& mask, const S&... sources)
{
    if constexpr (is_pair<D>) {
        Halves result(dst);
        operation(result.half[0], half_of(mask, 0), Halves(sources).half[0]...);
        operation(result.half[1], half_of(mask, 1), Halves(sources).half[1]...);
        result.join(dst);
    } else {
        operation(dst, mask, sources...);
    }
}

// `operation(registers...)`, for one that only moves lanes: on registers, or on each word of pairs.
template <typename F, typename D, typename... R> inline void wordwise(F operation, D& first, R&... others)
{
    if constexpr (is_pair<D>) {
        operation(word(first, 0), word(others, 0)...);
        operation(word(first, 1), word(others, 1)...);
    } else {
        operation(first, others...);
    }
}

}  // namespace jumar::reg

// The end of a template's parameters: the type of its registers, which no mask fits.
#define JUMAR_REGISTERS(R) typename R, typename = typename R::ActualT
#define JUMAR_ELEMENT typename T = DefaultType
#define JUMAR_MODE MaskMergeMode mode = MaskMergeMode::ZEROING
// `call` has `d` for the destination, `m` for the mask, and `s...` for the sources.
#define JUMAR_LANEWISE(call, ...)                                                                                      \
    jumar::reg::lanewise([&](auto& d, const MaskReg& m, const auto&... s) { call; }, dst, mask, ##__VA_ARGS__)
