// The 8-bit and 4-bit floats. Each holds its bits, and computes as a float.
#pragma once

template <typename T> inline float jumar_widen(uint8_t bits);
template <typename T> inline uint8_t jumar_narrow(float value);

// A whole 0 needs no conversion, so it can be a constant.
#define JUMAR_FLOAT8(Name)                                                                                            \
    struct Name {                                                                                                     \
        uint8_t bits;                                                                                                 \
        Name() = default;                                                                                             \
        template <typename T, typename = decltype(float(T()))>                                                        \
        constexpr Name(T value) : bits(__is_integral(T) && value == T(0) ? 0 : jumar_narrow<Name>(float(value)))      \
        {                                                                                                             \
        }                                                                                                             \
        operator float() const { return jumar_widen<Name>(bits); }                                                    \
    };

// It holds two numbers, so it converts only from the byte that has their bits.
#define JUMAR_FLOAT4(Name)                                                                                            \
    struct Name {                                                                                                     \
        uint8_t bits;                                                                                                 \
        Name() = default;                                                                                             \
        template <typename T, typename = decltype(T() & 1)> constexpr Name(T both) : bits(both) {}                    \
    };

#if JUMAR_NPU_ARCH == 3510
using float8_e4m3_t = struct fp8_e4m3fn_t;
using float8_e5m2_t = struct fp8_e5m2_t;
using float8_e8m0_t = struct fp8_e8m0_t;
using float4_e2m1x2_t = struct fp4x2_e2m1_t;
using float4_e1m2x2_t = struct fp4x2_e1m2_t;
#endif
