// Macros that define a tiling for the host. It is laid out as the kernel's struct is, so saving it is a copy.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "jumar/host/tiling_types.h"
#include "securec.h"

namespace optiling {

// Any tiling. The vendor's is a base class, which here would disturb the layout, so a tiling converts to this view.
struct TilingDef {
    const void* jumar_fields;
    size_t jumar_size;
    void (*jumar_save)(const void*, void*, size_t);

    size_t GetDataSize() const { return jumar_size; }
    void SaveToBuffer(void* buffer, size_t capacity) const { jumar_save(jumar_fields, buffer, capacity); }
};

}  // namespace optiling

namespace jumar::host {

// An operator's build pads each tiling to 8 bytes, for the host and the kernel alike.
#ifdef JUMAR_OPERATOR
#define JUMAR_TILING_ALIGNMENT alignas(8)
#else
#define JUMAR_TILING_ALIGNMENT
#endif

template <typename Fields> struct TilingData {
    operator optiling::TilingDef&() const
    {
        static thread_local optiling::TilingDef view;
        return view = {this, sizeof(Fields), [](const void* self, void* buffer, size_t capacity) {
                           static_cast<const TilingData*>(self)->SaveToBuffer(buffer, capacity);
                       }};
    }
    size_t GetDataSize() const { return sizeof(Fields); }
    void SaveToBuffer(void* buffer, size_t capacity) const
    {
        // The padding at the end may be left out.
        if (capacity + alignof(Fields) <= sizeof(Fields)) {
            std::fprintf(stderr, "jumar: SaveToBuffer failed: %zu bytes do not fit in %zu\n", sizeof(Fields), capacity);
            return;
        }
        note_tiling(buffer, name_in<Fields>());
        std::memcpy(buffer, static_cast<const Fields*>(this), capacity < sizeof(Fields) ? capacity : sizeof(Fields));
    }
};

}  // namespace jumar::host

#define BEGIN_TILING_DATA_DEF(name) struct JUMAR_TILING_ALIGNMENT name : ::jumar::host::TilingData<name> {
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
// Not JUMAR_AT_START, whose numbered names can repeat those of a precompiled header.
#define REGISTER_TILING_DATA_CLASS(user, name) \
    [[maybe_unused]] static const bool jumar_tiling_of_##user##name = \
        ::jumar::host::register_tiling(#user, ::jumar::host::name_in<name>());
