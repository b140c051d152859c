// The C API's conversions, and the scale that some of them apply.
#pragma once

#define JUMAR_CONVERSION(types, letters) JUMAR_UNARY(asc_##types, vconv_##letters)
// To the nearest even number, to the nearest away from zero, down, up, and towards zero.
#define JUMAR_ROUNDINGS(types, letters)                                                                               \
    JUMAR_CONVERSION(types##_rn, letters##r)                                                                          \
    JUMAR_CONVERSION(types##_rna, letters##a)                                                                         \
    JUMAR_CONVERSION(types##_rd, letters##f)                                                                          \
    JUMAR_CONVERSION(types##_ru, letters##c)                                                                          \
    JUMAR_CONVERSION(types##_rz, letters##z)
#define JUMAR_ALL_MODES(types, letters) JUMAR_CONVERSION(types, letters) JUMAR_ROUNDINGS(types, letters)

JUMAR_CONVERSION(int42half, s42f16)
JUMAR_CONVERSION(int82half, s82f16)
JUMAR_CONVERSION(uint82half, u82f16)
JUMAR_CONVERSION(int162float, s162f32)
JUMAR_CONVERSION(int322int16, s322s16)
JUMAR_CONVERSION(int322int64, s322s64)
JUMAR_CONVERSION(int642int32, s642s32)
JUMAR_CONVERSION(half2float, f162f32)
JUMAR_CONVERSION(bfloat162float, bf162f32)
JUMAR_CONVERSION(float2half_ro, f322f16o)

JUMAR_ROUNDINGS(int642float, s642f32)
JUMAR_ROUNDINGS(half2int16, f162s16)
JUMAR_ROUNDINGS(half2int32, f162s32)
JUMAR_ROUNDINGS(bfloat162int32, bf162s32)
JUMAR_ROUNDINGS(float2int16, f322s16)
JUMAR_ROUNDINGS(float2int32, f322s32)
JUMAR_ROUNDINGS(float2int64, f322s64)
JUMAR_ROUNDINGS(float2bfloat16, f322bf16)
JUMAR_ROUNDINGS(float2float, f322f32)

JUMAR_ALL_MODES(int162half, s162f16)
JUMAR_ALL_MODES(int322float, s322f32)
JUMAR_ALL_MODES(half2int4, f162s4)
JUMAR_ALL_MODES(half2int8, f162s8)
JUMAR_ALL_MODES(half2uint8, f162u8)
JUMAR_ALL_MODES(float2half, f322f16)

JUMAR_BINARY(asc_mul_cast_half2int8, vmulconv_f162s8)
JUMAR_BINARY(asc_mul_cast_half2uint8, vmulconv_f162u8)

JUMAR_CONVERSION(deq_int322half, deq)
// These fill one half of each block, so a repeat writes to eight blocks.
JUMAR_UNARY_WITH(asc_deq_int162b8_l, vconv_deqs162b8l, 8)
JUMAR_UNARY_WITH(asc_deq_int162b8_h, vconv_deqs162b8h, 8)
JUMAR_UNARY_WITH(asc_vdeq_int162b8_l, vconv_vdeqs162b8l, 8)
JUMAR_UNARY_WITH(asc_vdeq_int162b8_h, vconv_vdeqs162b8h, 8)

inline constexpr uint8_t ASC_VDEQ_SIZE = 16;

namespace jumar::c_api {

inline uint64_t scale_word(float scale, int16_t offset, bool is_signed)
{
    return __builtin_bit_cast(uint32_t, scale) | uint64_t(offset & 511) << 37 | uint64_t(is_signed) << 46;
}

}  // namespace jumar::c_api

inline void asc_set_deq_scale(half scale) { set_deqscale(scale); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool is_signed)
{
    set_deqscale(jumar::c_api::scale_word(scale, offset, is_signed));
}
inline void asc_set_deq_scale(__ubuf__ uint64_t* table, const float scales[], const int16_t offsets[],
                              const bool signs[])
{
    if ASC_IS_AIV {
        for (int lane = 0; lane < ASC_VDEQ_SIZE; ++lane) {
            table[lane] = jumar::c_api::scale_word(scales[lane], offsets[lane], signs[lane]);
        }
        set_deqscale(uint64_t(table) / 32);
    }
}
