// What each `aclrtlaunch_NAME.h` is made of. The simulator fits the arguments to the kernel's parameters.
#pragma once

#include <cstdio>

#include "acl/acl.h"
#include "jumar/host/requests.h"

namespace jumar::host {

struct Argument {
    enum Kind : int64_t { INTEGER, FLOAT, POINTER, STRUCT } kind;
    int64_t word, size;
};

template <typename T> Argument argument(const T& value)
{
    const bool is_number = !std::is_class_v<T> && !std::is_union_v<T>;
    const auto number = is_float<T> ? Argument::FLOAT : Argument::INTEGER;
    return {std::is_pointer_v<T> ? Argument::POINTER : is_number ? number : Argument::STRUCT, word(value), sizeof(T)};
}

template <typename... Arguments> uint32_t launch(const void* kernel, uint32_t blocks, void* stream, Arguments... given)
{
    const Argument arguments[] = {argument(given)..., {}};
    std::fflush(stdout);
    return request("launch_list", kernel, blocks, stream, &arguments, sizeof...(given));
}

}  // namespace jumar::host

#define ACLRT_LAUNCH_KERNEL(name) aclrtlaunch_##name
#define JUMAR_LAUNCHER(name)                                                                 \
    extern "C" const void* const jumar_host_kernel_##name;                                   \
    template <typename... Arguments>                                                         \
    uint32_t aclrtlaunch_##name(uint32_t blocks, aclrtStream stream, Arguments... arguments) \
    {                                                                                        \
        return ::jumar::host::launch(jumar_host_kernel_##name, blocks, stream, arguments...); \
    }
