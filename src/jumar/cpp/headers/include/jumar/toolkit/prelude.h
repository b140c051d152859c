// What the vendor's compiler knows before it reads the toolkit's headers.
#pragma once

#include <csignal>
#include <cstddef>
#include <type_traits>

// The toolkit declares these itself, so ours get other names.
#define AscendC jumar_ascendc
#define GetSysWorkSpacePtr __get_kfc_workspace_addr
#define asc_vf_call jumar_vf_call
#define fp8_e4m3fn_t jumar_fp8_e4m3fn_t
#define fp8_e5m2_t jumar_fp8_e5m2_t
#define fp8_e8m0_t jumar_fp8_e8m0_t
#define fp4x2_e2m1_t jumar_fp4x2_e2m1_t
#define fp4x2_e1m2_t jumar_fp4x2_e1m2_t
#include "jumar/prelude.h"
#if defined(__NPU_HOST__) && JUMAR_NPU_ARCH != 3510
// The host knows the types of every chip.
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
#endif
#undef AscendC
#undef GetSysWorkSpacePtr
#undef asc_vf_call
#undef fp8_e4m3fn_t
#undef fp8_e5m2_t
#undef fp8_e8m0_t
#undef fp4x2_e2m1_t
#undef fp4x2_e1m2_t
#undef GM_ADDR

// The compiler finds a kernel's type, and tells the toolkit so with these.
#define __PLUGIN__KERNEL_META_TYPE_ENUME_DEFINED__
#define __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__
#define KERNEL_TASK_TYPE_DEFAULT(type) ::jumar::jumar_kernel_type(::jumar::kernel_type_names[type])

namespace __asc_aicore {}
using namespace __asc_aicore;

// They tell the compiler's automatic synchronisation what a function does. The simulator sees its instructions.
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __sync_in__
#define __sync_out__
#define __check_sync_alias__

#include "jumar/toolkit/builtins.h"
