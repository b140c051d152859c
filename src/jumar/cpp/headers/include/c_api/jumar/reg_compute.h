// The Ascend 950's C API for arithmetic on registers. Every function forwards to the compiler's built-ins.
#pragma once

using vector_int8_t = vector_s8;
using vector_int16_t = vector_s16;
using vector_int32_t = vector_s32;
using vector_int64_t = vector_s64;
using vector_uint8_t = vector_u8;
using vector_uint16_t = vector_u16;
using vector_uint32_t = vector_u32;
using vector_uint64_t = vector_u64;
using vector_half = vector_f16;
using vector_float = vector_f32;
using vector_bfloat16_t = vector_bf16;
using vector_hifloat8_t = vector_hif8;
using vector_fp8_e4m3fn_t = vector_f8e4m3;
using vector_fp8_e5m2_t = vector_f8e5m2;
using vector_fp8_e8m0_t = vector_f8e8m0;
using vector_fp4x2_e2m1_t = vector_f4e2m1x2;
using vector_fp4x2_e1m2_t = vector_f4e1m2x2;
using vector_int4x2_t = vector_s4x2;
using vector_load_unalign = vector_align;
using vector_store_unalign = vector_align;
using addr_reg = vector_address;
using iter_reg = vector_address;

// `asc_name(dst, operands...)` is `built_in(dst, operands..., more...)`.
#define JUMAR_TO_REGISTER(name, built_in, ...)                                                                         \
    template <typename R, typename... A, typename = jumar::Lane<R>>                                                    \
    inline auto asc_##name(R& dst, A&&... operands) -> decltype(built_in(dst, operands..., ##__VA_ARGS__))             \
    {                                                                                                                  \
        built_in(dst, operands..., ##__VA_ARGS__);                                                                     \
    }
#define JUMAR_TO_MASK(name, built_in, ...)                                                                             \
    template <typename... A>                                                                                           \
    inline auto asc_##name(vector_bool& dst, A&&... operands) -> decltype(built_in(dst, operands..., ##__VA_ARGS__))   \
    {                                                                                                                  \
        built_in(dst, operands..., ##__VA_ARGS__);                                                                     \
    }
#define JUMAR_TO_EITHER(name, stem, ...)                                                                               \
    JUMAR_TO_REGISTER(name, v##stem, ##__VA_ARGS__) JUMAR_TO_MASK(name, p##stem, ##__VA_ARGS__)
#define JUMAR_WITH_SCALAR_FORM(name, built_in)                                                                         \
    JUMAR_TO_REGISTER(name, built_in) JUMAR_TO_REGISTER(name##_scalar, built_in##s)
#define JUMAR_RELATION(name) JUMAR_TO_MASK(name, vcmp_##name) JUMAR_TO_MASK(name##_scalar, vcmps_##name)
#define JUMAR_TO_WHOLE(name, rounding)                                                                                 \
    template <typename R> inline void asc_##name(R& dst, const R& src, const vector_bool& mask)                        \
    {                                                                                                                  \
        vtrc(dst, src, rounding, mask);                                                                                \
    }
#define JUMAR_FOR_WIDTH(bits)                                                                                          \
    inline vector_bool asc_create_mask_b##bits(Pat pattern) { return pset_b##bits(pattern); }                          \
    inline vector_bool asc_update_mask_b##bits(uint32_t& count) { return plt_b##bits(count, POST_UPDATE); }            \
    template <typename... S> inline addr_reg asc_update_addr_reg_b##bits(S... s) { return vag_b##bits(s...); }         \
    template <typename... S> inline addr_reg asc_create_iter_reg_b##bits(S... s) { return vag_b##bits(s...); }         \
    JUMAR_TO_MASK(intlv_b##bits, pintlv_b##bits)                                                                       \
    JUMAR_TO_MASK(deintlv_b##bits, pdintlv_b##bits)

JUMAR_FOR_WIDTH(8)
JUMAR_FOR_WIDTH(16)
JUMAR_FOR_WIDTH(32)
#undef JUMAR_FOR_WIDTH
inline vector_bool asc_get_mask_spr_b16() { return movp_b16(); }
inline vector_bool asc_get_mask_spr_b32() { return movp_b32(); }
inline void asc_mem_bar(MemoryBarrier kind) { mem_bar(kind); }
inline void asc_clear_ar_spr() { __VEC_SCOPE__ sprclr(SPR_AR); }
inline int64_t asc_get_ar_spr() { return get_ar(); }
inline int64_t asc_get_squeeze_status() { return get_ar(); }

JUMAR_WITH_SCALAR_FORM(add, vadd)
JUMAR_WITH_SCALAR_FORM(mul, vmul)
JUMAR_WITH_SCALAR_FORM(max, vmax)
JUMAR_WITH_SCALAR_FORM(min, vmin)
JUMAR_WITH_SCALAR_FORM(shiftleft, vshl)
JUMAR_WITH_SCALAR_FORM(shiftright, vshr)
JUMAR_TO_REGISTER(sub, vsub)
JUMAR_TO_REGISTER(div, vdiv)
JUMAR_TO_REGISTER(abs, vabs)
JUMAR_TO_REGISTER(neg, vneg)
JUMAR_TO_REGISTER(exp, vexp)
JUMAR_TO_REGISTER(ln, vln)
JUMAR_TO_REGISTER(sqrt, vsqrt)
JUMAR_TO_REGISTER(relu, vrelu)
JUMAR_TO_REGISTER(prelu, vprelu)
JUMAR_TO_REGISTER(leakyrelu, vlrelu)
JUMAR_TO_REGISTER(axpy, vaxpy)
JUMAR_TO_REGISTER(madd, vmadd)
JUMAR_TO_REGISTER(mull, vmull)
JUMAR_TO_REGISTER(abs_sub, vabsdif)
JUMAR_TO_REGISTER(exp_sub, vexpdif, PART_EVEN)
JUMAR_TO_REGISTER(exp_sub_v2, vexpdif, PART_ODD)
JUMAR_TO_REGISTER(muls, vmulscvt, PART_EVEN)
JUMAR_TO_REGISTER(muls_v2, vmulscvt, PART_ODD)
JUMAR_TO_MASK(add, vaddc)
JUMAR_TO_MASK(sub, vsubc)
JUMAR_TO_MASK(addc, vaddcs)
JUMAR_TO_MASK(subc, vsubcs)

JUMAR_TO_WHOLE(rint, ROUND_R)
JUMAR_TO_WHOLE(round, ROUND_A)
JUMAR_TO_WHOLE(floor, ROUND_F)
JUMAR_TO_WHOLE(ceil, ROUND_C)
JUMAR_TO_WHOLE(trunc, ROUND_Z)

JUMAR_RELATION(eq)
JUMAR_RELATION(ne)
JUMAR_RELATION(lt)
JUMAR_RELATION(le)
JUMAR_RELATION(gt)
JUMAR_RELATION(ge)
#undef JUMAR_RELATION
JUMAR_TO_REGISTER(and, vand)
JUMAR_TO_REGISTER(or, vor)
JUMAR_TO_REGISTER(xor, vxor)
JUMAR_TO_REGISTER(not, vnot)
JUMAR_TO_MASK(and, pand)
JUMAR_TO_MASK(or, por)
JUMAR_TO_MASK(xor, pxor)
JUMAR_TO_MASK(not, pnot)
JUMAR_TO_EITHER(select, sel)

JUMAR_TO_REGISTER(reduce_sum, vcadd)
JUMAR_TO_REGISTER(reduce_max, vcmax)
JUMAR_TO_REGISTER(reduce_min, vcmin)
JUMAR_TO_REGISTER(reduce_sum_datablock, vcgadd)
JUMAR_TO_REGISTER(reduce_max_datablock, vcgmax)
JUMAR_TO_REGISTER(reduce_min_datablock, vcgmin)
JUMAR_TO_REGISTER(pair_reduce_sum, vcpadd)
JUMAR_TO_REGISTER(frequency_histogram_bin0, dhistv2, Bin_N0)
JUMAR_TO_REGISTER(frequency_histogram_bin1, dhistv2, Bin_N1)
JUMAR_TO_REGISTER(cumulative_histogram_bin0, chistv2, Bin_N0)
JUMAR_TO_REGISTER(cumulative_histogram_bin1, chistv2, Bin_N1)

JUMAR_TO_REGISTER(arange, vci, INC_ORDER)
JUMAR_TO_REGISTER(arange_descend, vci, DEC_ORDER)
JUMAR_TO_REGISTER(duplicate, vdup, POS_LOWEST)
JUMAR_TO_REGISTER(duplicate_scalar, vdup)
JUMAR_TO_REGISTER(duplicate_scalar, vbr)
JUMAR_TO_REGISTER(copy, vmov, MODE_MERGING)
JUMAR_TO_MASK(copy, pmov)
JUMAR_TO_MASK(copy, movvp)
JUMAR_TO_REGISTER(gather, vselr)
JUMAR_TO_REGISTER(intlv, vintlv)
JUMAR_TO_REGISTER(deintlv, vdintlv)
JUMAR_TO_REGISTER(squeeze, vsqz, MODE_NO_STORED)
JUMAR_TO_REGISTER(squeeze_v2, vsqz, MODE_STORED)
JUMAR_TO_REGISTER(squeeze_with_status, vsqz, MODE_STORED)
JUMAR_TO_REGISTER(unsqueeze, vusqz)
JUMAR_TO_EITHER(pack, pack, LOWER)
JUMAR_TO_EITHER(pack_to_low, pack, LOWER)
JUMAR_TO_EITHER(pack_v2, pack, HIGHER)
JUMAR_TO_EITHER(pack_to_high, pack, HIGHER)
JUMAR_TO_EITHER(unpack_lower, unpack, LOWER)
JUMAR_TO_EITHER(unpack_upper, unpack, HIGHER)
