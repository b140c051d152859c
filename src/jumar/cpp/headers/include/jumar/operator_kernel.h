// What an operator's build puts before its kernel. `jumar/cpp/project/variants.py` defines the macros that it uses.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"
#include "jumar/host/generated/graph_macros.h"

JUMAR_TILING_STRUCTS

namespace jumar {

// Empty kernels, whose names tell the keys, kernel types and structs that the source mentions, even in dead code.
template <uint64_t key> __global__ void mentions_key() {}
template <int type> __global__ void mentions_default_type() {}
template <uint64_t key, int type> __global__ void mentions_type() {}
template <typename Struct> __global__ void mentions_struct() {}

template <uint64_t key> constexpr bool is_tiling_key() { return (void)&mentions_key<key>, key == TILING_KEY_VAR; }

// The debug information of this function gives the layout that the kernel expects.
template <typename Struct> void read_tiling(void* target, const void* tiling, size_t start, size_t size)
{
    __builtin_memcpy(target, static_cast<const char*>(tiling) + start, size);
}

template <bool condition, typename Then, typename Else> struct Choose : Identity<Then> {};
template <typename Then, typename Else> struct Choose<false, Then, Else> : Identity<Else> {};

}  // namespace jumar

#undef TILING_KEY_IS
#undef KERNEL_TASK_TYPE
#undef KERNEL_TASK_TYPE_DEFAULT
#undef REGISTER_TILING_DEFAULT
#undef GET_TILING_DATA
#undef GET_TILING_DATA_WITH_STRUCT
#undef GET_TILING_DATA_MEMBER
#undef GET_TILING_DATA_PTR_WITH_STRUCT

#define TILING_KEY_IS(key) (::jumar::is_tiling_key<(key)>())
#define KERNEL_TASK_TYPE_DEFAULT(type) (void)&::jumar::mentions_default_type<int(type)>
#define KERNEL_TASK_TYPE(key, type) (void)&::jumar::mentions_type<(key), int(type)>
#define REGISTER_TILING_DEFAULT(...)                                                                                  \
    using jumar_default_tiling [[maybe_unused]] = __VA_ARGS__;                                                        \
    static_assert(((void)&::jumar::mentions_struct<__VA_ARGS__>, true))

#define JUMAR_READ_TILING(Struct, Part, start, name, address)                                                         \
    ::jumar::Same<Part> name;                                                                                         \
    ::jumar::read_tiling<Struct>((void*)&name, address, start, sizeof(name));
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) JUMAR_READ_TILING(Struct, Struct, 0, name, address)
#define GET_TILING_DATA(name, address)                                                                                \
    using jumar_type_of_##name = JUMAR_TILING_STRUCT;                                                                 \
    GET_TILING_DATA_WITH_STRUCT(jumar_type_of_##name, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address)                                                         \
    JUMAR_READ_TILING(Struct, decltype(Struct::member), __builtin_offsetof(Struct, member), name, address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address)                                                        \
    GET_TILING_DATA_WITH_STRUCT(Struct, jumar_copy_##name, address)                                                   \
    const Struct* name = &jumar_copy_##name;
#define COPY_TILING_WITH_STRUCT(Struct, source, name) const Struct* name = (const Struct*)(source);
#define COPY_TILING_WITH_ARRAY(Item, count, source, name) const Item(*name)[count] = (const Item(*)[count])(source);
#define __tiling_data_ptr__
