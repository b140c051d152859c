// Which core this is, the kernel's type, and printing.
#pragma once

namespace AscendC {
inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;
}  // namespace AscendC

// A kernel is compiled once for each kind of core.
#if defined(__DAV_CUBE__)
inline constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
inline constexpr int32_t g_coreType = AscendC::AIV;
#else
inline constexpr int32_t g_coreType = AscendC::MIX;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

#define KERNEL_TASK_TYPE_DEFAULT(type) ::jumar::jumar_kernel_type(::jumar::kernel_type_names[type])

extern "C" int printf(const char* format, ...);
namespace AscendC {
using ::printf;
}
#define PRINTF printf

// `assert(condition)`, or `assert(condition, format, values...)`.
namespace jumar {
extern "C" void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept
    __attribute__((noreturn));
}
#undef assert
#define assert(condition, ...)                                                                                        \
    ((condition) ? void() : (__VA_OPT__(::printf(__VA_ARGS__), ) ::jumar::__assert_fail(#condition, __FILE__, __LINE__, "")))
#define ascendc_assert(...) assert(__VA_ARGS__)

// The card's compiler drops these with their arguments, which often name what only a debugging build declares.
#ifndef ASSERT
#define ASSERT(...)
#endif
#ifndef ASCENDC_ASSERT
#define ASCENDC_ASSERT(...)
#endif
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define DEBUG_CODE(...)

#ifndef likely
#define likely(condition) (!!(condition))
#define unlikely(condition) (!!(condition))
#endif

// An operator's build compiles its kernel once for each tiling key, which it gives as -DTILING_KEY_VAR=key.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define KERNEL_TASK_TYPE(key, type)                                                                                   \
    if constexpr (TILING_KEY_IS(key)) KERNEL_TASK_TYPE_DEFAULT(type)
#define REGISTER_TILING_DEFAULT(Struct) using jumar_default_tiling [[maybe_unused]] = Struct
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address)                                                            \
    Struct name;                                                                                                      \
    __builtin_memcpy(&name, address, sizeof(name));
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(jumar_default_tiling, name, address)
#define GET_TILING_DATA_MEMBER(Struct, member, name, address)                                                         \
    GET_TILING_DATA_WITH_STRUCT(decltype(Struct::member), name, (const char*)(address) + offsetof(Struct, member))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) const Struct* name = (const Struct*)(address);
