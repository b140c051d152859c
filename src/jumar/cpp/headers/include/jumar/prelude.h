// What the vendor's compiler knows before it reads a line: keywords, scalar types and built-ins.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define JUMAR_NOTE(text) __attribute__((annotate("jumar." text)))
#define __global__ JUMAR_NOTE("global") __attribute__((used))
#define __vector__ JUMAR_NOTE("vector")
#define __cube__ JUMAR_NOTE("cube")
#define __mix__(cube, vector) JUMAR_NOTE("mix(" #cube "," #vector ")")
#define __kfc_workspace__ JUMAR_NOTE("workspace")
#define __aicore__
#define __host__
#define __host_aicore__
#define __forceinline__ inline
#define __force_inline__ inline
#define __schedmode__(mode)
#define __BLOCK_LOCAL__
#define __align__(bytes) __attribute__((aligned(bytes)))
// Global memory has the default address space, because string literals must convert to it.
#define __gm__
// It is put before each variable that the source declares in UB.
#define JUMAR_IN_UB
#define GM_ADDR uint8_t*

using half = _Float16;
using bfloat16_t = __bf16;
using float16_t = half;
using float32_t = float;
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

#ifdef __NPU_HOST__
inline const int64_t block_idx = 0, block_num = 0;
#else
// The importer turns a load of either into a read of the core's register.
extern "C" const int64_t block_idx, block_num;
#endif

namespace jumar {

// The undefined functions that the importer looks for; `jumar/cpp/seam.py` describes them.
extern "C" {
int jumar_call(const char* record, int overload, ...) noexcept;
int jumar_type(const char* kind, ...) noexcept;
int jumar_create(int type, int original) noexcept;
void jumar_release(int type, int handle) noexcept;
void jumar_kernel_type(const char* name) noexcept;
}
template <typename T> T result(int call, int index) noexcept;

template <typename T> struct Identity {
    using type = T;
};
// A parameter of this type takes no part in deducing T.
template <typename T> using Same = typename Identity<T>::type;
template <typename T> inline constexpr T usual{};

template <typename T> struct Code {
    static constexpr int value = -1;
};
template <typename T> inline constexpr int code = Code<__remove_cv(T)>::value;

template <typename T> inline auto word(const T& value)
{
    if constexpr (__is_class(T)) {
        return value.bits;
    } else {
        return value;
    }
}

template <typename T> inline void fetch(T& target, int call, int index)
{
    if constexpr (__is_class(T)) {
        target.bits = result<uint8_t>(call, index);
    } else {
        target = result<T>(call, index);
    }
}

// `kernel<<<blocks, l2, stream>>>(x)` is rewritten to `kernel(x), jumar::launch(blocks, l2, stream)`.
#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
extern "C" void jumar_launch(uint32_t blocks, void* stream);
template <typename Second = decltype(nullptr)>
inline void launch(uint32_t blocks, Second = nullptr, const void* stream = nullptr)
{
    jumar_launch(blocks, const_cast<void*>(stream));
}
template <typename Blocks, typename Threads> inline void launch(Blocks, Threads, size_t, const void*)
{
    static_assert(sizeof(Blocks) == 0, "a launch has four settings only for a pure SIMT kernel; use --enable-simt");
}
#endif

}  // namespace jumar

// The object that these bytes spell, also at compile time.
template <typename T> constexpr T convert_from_bytes(const uint8_t* bytes)
{
    uint8_t copy[sizeof(T)] = {};
    for (size_t i = 0; i < sizeof(T); ++i) copy[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}

#include "jumar/generated/scalar_types.h"
#include "jumar/generated/enums.h"
#include "jumar/generated/builtins.h"
#include "jumar/builtins.h"
#include "jumar/vector_functions.h"
#if JUMAR_NPU_ARCH == 3510
#include "jumar/registers.h"
#include "jumar/threads.h"
#endif
