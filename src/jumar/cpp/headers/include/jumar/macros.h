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
