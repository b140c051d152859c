#pragma once

#include <cstring>

#include "jumar/host/narrow_float.h"

extern "C" uint16_t jumar_host_to_bfloat16(float value);

namespace jumar::host {
inline float from_bfloat16(uint16_t bits)
{
    const uint32_t wide = uint32_t{bits} << 16;
    float value;
    std::memcpy(&value, &wide, sizeof value);
    return value;
}
}  // namespace jumar::host

namespace op {
using bfloat16 = ::jumar::host::NarrowFloat<jumar_host_to_bfloat16, ::jumar::host::from_bfloat16>;
}
