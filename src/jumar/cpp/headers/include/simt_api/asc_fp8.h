// The SIMT API's pairs of 8-bit floats.
#pragma once

#include "simt_api/asc_fp16.h"
#if JUMAR_NPU_ARCH == 3510

inline float2 __e4m3x22float2(float8_e4m3x2_t pair) { return {float(pair.x), float(pair.y)}; }
inline float2 __e5m2x22float2(float8_e5m2x2_t pair) { return {float(pair.x), float(pair.y)}; }
inline float2 __hif822float2(hifloat8x2_t pair) { return {float(pair.x), float(pair.y)}; }
inline half2 __hif822half2(hifloat8x2_t pair) { return __float22half2_rn(__hif822float2(pair)); }
#define JUMAR_TO_HIFLOAT8(stem, From)                                                                                 \
    JUMAR_CONVERSION(stem##_rna, From, hifloat8x2_t, A, DISABLE)                                                      \
    JUMAR_CONVERSION(stem##_rna_sat, From, hifloat8x2_t, A, ENABLE)                                                   \
    JUMAR_CONVERSION(stem##_rh, From, hifloat8x2_t, H, DISABLE)                                                       \
    JUMAR_CONVERSION(stem##_rh_sat, From, hifloat8x2_t, H, ENABLE)
JUMAR_TO_HIFLOAT8(__float22hif82, float2)
JUMAR_TO_HIFLOAT8(__half22hif82, half2)

enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
using __asc_fp8x2_storage_t = uint16_t;

namespace jumar {
template <RoundingSaturation saturation> inline uint16_t float8_bits(float2 pair, __asc_fp8_interpretation_t format)
{
    return format == __ASC_E4M3 ? __builtin_bit_cast(uint16_t, __cvt_float8_e4m3x2_t<ROUND::R, saturation>(pair))
                                : __builtin_bit_cast(uint16_t, __cvt_float8_e5m2x2_t<ROUND::R, saturation>(pair));
}
}  // namespace jumar

inline uint16_t __asc_cvt_float2_to_fp8x2(float2 pair, __asc_saturation_t saturation, __asc_fp8_interpretation_t format)
{
    return saturation == __ASC_NOSAT ? jumar::float8_bits<RoundingSaturation::RS_DISABLE_VALUE>(pair, format)
                                     : jumar::float8_bits<RoundingSaturation::RS_ENABLE_VALUE>(pair, format);
}

#endif
