// Conversions of `half` and `bfloat16_t`. clang calls them by these names, which an old libgcc lacks.
#include <stdint.h>

#define AS(type, value) (((union { __typeof__(value) from; type to; }){value}).to)
#define HELPER __attribute__((weak))

// Rounds to nearest, and a tie to even.
static uint16_t narrowed(double value, int fraction_bits)
{
    const uint64_t bits = AS(uint64_t, value), magnitude = bits << 1 >> 1, one = 1;
    const int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(magnitude >> 52) - 1023 + bias;
    const uint16_t sign = bits >> 63 << 15, infinity = (2 * bias + 1) << fraction_bits;
    if (value != value) return sign | infinity | 1 << (fraction_bits - 1);
    if (exponent > 2 * bias) return sign | infinity;
    const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const uint64_t digits = (magnitude & ((one << 52) - 1)) | one << 52;
    const uint64_t kept = (digits + (one << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    // The leading one, and a carry out of the fraction, add to the exponent.
    return sign | (((exponent < 1 ? 0 : exponent - 1) << fraction_bits) + kept);
}

uint16_t aclFloatToFloat16(float value) { return narrowed(value, 10); }
uint16_t jumar_host_to_bfloat16(float value) { return narrowed(value, 7); }

float aclFloat16ToFloat(uint16_t bits)
{
    const uint32_t sign = (uint32_t)(bits >> 15) << 31, magnitude = bits & 0x7fff;
    if (magnitude < 0x400) return AS(float, sign | AS(uint32_t, magnitude * 0x1p-24f));
    return AS(float, sign | ((magnitude << 13) + ((magnitude < 0x7c00 ? 127 - 15 : 255 - 31) << 23)));
}

HELPER float __extendhfsf2(_Float16 value) { return aclFloat16ToFloat(AS(uint16_t, value)); }
HELPER _Float16 __truncsfhf2(float value) { return AS(_Float16, narrowed(value, 10)); }
HELPER _Float16 __truncdfhf2(double value) { return AS(_Float16, narrowed(value, 10)); }
// A bfloat16 travels in the same register as a half. Returning one as such would call these very functions.
HELPER _Float16 __truncsfbf2(float value) { return AS(_Float16, narrowed(value, 7)); }
HELPER _Float16 __truncdfbf2(double value) { return AS(_Float16, narrowed(value, 7)); }
