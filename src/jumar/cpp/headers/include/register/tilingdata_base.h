// Macros that define a tiling for the host. It is laid out as the kernel's struct is, so saving it is a copy.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "securec.h"

namespace jumar::host {

template <typename Fields> struct TilingData {
    size_t GetDataSize() const { return sizeof(Fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const
    {
        // The padding at the end may be left out.
        if (capacity + alignof(Fields) <= sizeof(Fields)) {
            std::fprintf(stderr, "jumar: SaveToBuffer failed: %zu bytes do not fit in %zu\n", sizeof(Fields), capacity);
            return;
        }
        std::memcpy(buffer, static_cast<const Fields*>(this), capacity < sizeof(Fields) ? capacity : sizeof(Fields));
    }
};

}  // namespace jumar::host

#define BEGIN_TILING_DATA_DEF(name) struct name : ::jumar::host::TilingData<name> {
#define END_TILING_DATA_DEF };
#define TILING_DATA_FIELD_DEF(type, name)            \
    type name##_{};                                  \
    void set_##name(type value) { name##_ = value; } \
    type get_##name() const { return name##_; }
#define TILING_DATA_FIELD_DEF_ARR(type, length, name)                                     \
    type name##_[length]{};                                                               \
    void set_##name(const type* values) { std::memmove(name##_, values, sizeof name##_); } \
    type* get_##name() { return name##_; }
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) alignas(8) type name;
// Only an operator project's build reads this.
#define REGISTER_TILING_DATA_CLASS(operator_name, name)
