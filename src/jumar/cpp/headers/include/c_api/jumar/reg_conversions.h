// The Ascend 950's C API for conversions between registers. A name has the two types, a rounding, `_sat` if it
// saturates, and a version for each part but the first.
#pragma once

// Each of these macros passes a longer name and one more of vcvt's switches to the macro that it is given.
#define JUMAR_WHOLE(name, D, S, ...)                                                                                   \
    template <typename Dst = D> inline void asc_##name(jumar::Same<Dst>& dst, const S& src, const vector_bool& mask)   \
    {                                                                                                                  \
        vcvt(dst, src, mask, __VA_ARGS__);                                                                             \
    }
#define JUMAR_2_PARTS(name, ...) JUMAR_WHOLE(name, __VA_ARGS__, PART_EVEN) JUMAR_WHOLE(name##_v2, __VA_ARGS__, PART_ODD)
#define JUMAR_4_PARTS(name, ...)                                                                                       \
    JUMAR_WHOLE(name, __VA_ARGS__, PART_P0)                                                                            \
    JUMAR_WHOLE(name##_v2, __VA_ARGS__, PART_P1)                                                                       \
    JUMAR_WHOLE(name##_v3, __VA_ARGS__, PART_P2)                                                                       \
    JUMAR_WHOLE(name##_v4, __VA_ARGS__, PART_P3)
#define JUMAR_SATURATING(PARTS, name, ...)                                                                             \
    PARTS(name, __VA_ARGS__, RS_DISABLE) PARTS(name##_sat, __VA_ARGS__, RS_ENABLE)
#define JUMAR_UNSWITCHED(PARTS, name, ...) PARTS(name, __VA_ARGS__)
#define JUMAR_ROUNDED(SWITCH, PARTS, name, D, S)                                                                       \
    SWITCH(PARTS, name##_rn, D, S, ROUND_R)                                                                            \
    SWITCH(PARTS, name##_rna, D, S, ROUND_A)                                                                           \
    SWITCH(PARTS, name##_rd, D, S, ROUND_F)                                                                            \
    SWITCH(PARTS, name##_ru, D, S, ROUND_C)                                                                            \
    SWITCH(PARTS, name##_rz, D, S, ROUND_Z)

JUMAR_2_PARTS(half2float, vector_f32, vector_f16)
JUMAR_2_PARTS(bfloat162float, vector_f32, vector_bf16)
JUMAR_2_PARTS(hif82half, vector_f16, vector_hif8)
JUMAR_2_PARTS(int82half, vector_f16, vector_s8)
JUMAR_2_PARTS(int82int16, vector_s16, vector_s8)
JUMAR_2_PARTS(uint82half, vector_f16, vector_u8)
JUMAR_2_PARTS(uint82uint16, vector_u16, vector_u8)
JUMAR_2_PARTS(int162float, vector_f32, vector_s16)
JUMAR_2_PARTS(int162int32, vector_s32, vector_s16)
JUMAR_2_PARTS(int162uint32, vector_u32, vector_s16)
JUMAR_2_PARTS(uint162uint32, vector_u32, vector_u16)
JUMAR_2_PARTS(int322int64, vector_s64, vector_s32)
JUMAR_4_PARTS(int82int32, vector_s32, vector_s8)
JUMAR_4_PARTS(uint82uint32, vector_u32, vector_u8)
JUMAR_4_PARTS(hif82float, vector_f32, vector_hif8)
JUMAR_4_PARTS(e4m32float, vector_f32, vector_f8e4m3)
JUMAR_4_PARTS(e5m22float, vector_f32, vector_f8e5m2)
JUMAR_4_PARTS(e2m1x22bfloat16, vector_bf16, vector_f4e2m1x2)
JUMAR_4_PARTS(e1m2x22bfloat16, vector_bf16, vector_f4e1m2x2)
JUMAR_4_PARTS(int4x22half, vector_f16, vector_s4x2)
JUMAR_4_PARTS(int4x22bfloat16, vector_bf16, vector_s4x2)
JUMAR_4_PARTS(int4x22int16, vector_s16, vector_s4x2)

JUMAR_SATURATING(JUMAR_2_PARTS, int162uint8, vector_u8, vector_s16)
JUMAR_SATURATING(JUMAR_2_PARTS, uint162uint8, vector_u8, vector_u16)
JUMAR_SATURATING(JUMAR_2_PARTS, int322int16, vector_s16, vector_s32)
JUMAR_SATURATING(JUMAR_2_PARTS, int322uint16, vector_u16, vector_s32)
JUMAR_SATURATING(JUMAR_2_PARTS, uint322int16, vector_s16, vector_u32)
JUMAR_SATURATING(JUMAR_2_PARTS, uint322uint16, vector_u16, vector_u32)
JUMAR_SATURATING(JUMAR_2_PARTS, int642int32, vector_s32, vector_s64)
JUMAR_SATURATING(JUMAR_4_PARTS, int322uint8, vector_u8, vector_s32)
JUMAR_SATURATING(JUMAR_4_PARTS, uint322uint8, vector_u8, vector_u32)

JUMAR_SATURATING(JUMAR_2_PARTS, float2half_ro, vector_f16, vector_f32, ROUND_O)
JUMAR_SATURATING(JUMAR_4_PARTS, float2e4m3_rn, vector_f8e4m3, vector_f32, ROUND_R)
JUMAR_SATURATING(JUMAR_4_PARTS, float2e5m2_rn, vector_f8e5m2, vector_f32, ROUND_R)
JUMAR_SATURATING(JUMAR_4_PARTS, float2hif8_rna, vector_hif8, vector_f32, ROUND_A)
JUMAR_SATURATING(JUMAR_4_PARTS, float2hif8_rh, vector_hif8, vector_f32, ROUND_H)
JUMAR_SATURATING(JUMAR_2_PARTS, half2hif8_rna, vector_hif8, vector_f16, ROUND_A)
JUMAR_SATURATING(JUMAR_2_PARTS, half2hif8_rh, vector_hif8, vector_f16, ROUND_H)

JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_WHOLE, half2bfloat16, vector_bf16, vector_f16)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_WHOLE, int162half, vector_f16, vector_s16)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_WHOLE, int322float, vector_f32, vector_s32)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_2_PARTS, int642float, vector_f32, vector_s64)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_2_PARTS, half2int32, vector_s32, vector_f16)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_4_PARTS, bfloat162e2m1x2, vector_f4e2m1x2, vector_bf16)
JUMAR_ROUNDED(JUMAR_UNSWITCHED, JUMAR_4_PARTS, bfloat162e1m2x2, vector_f4e1m2x2, vector_bf16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_WHOLE, bfloat162half, vector_f16, vector_bf16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_WHOLE, half2int16, vector_s16, vector_f16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_WHOLE, float2int32, vector_s32, vector_f32)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, float2half, vector_f16, vector_f32)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, float2bfloat16, vector_bf16, vector_f32)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, float2int16, vector_s16, vector_f32)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, float2int64, vector_s64, vector_f32)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, bfloat162int32, vector_s32, vector_bf16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, half2int8, vector_s8, vector_f16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_2_PARTS, half2uint8, vector_u8, vector_f16)
JUMAR_ROUNDED(JUMAR_SATURATING, JUMAR_4_PARTS, half2int4x2, vector_s4x2, vector_f16)
