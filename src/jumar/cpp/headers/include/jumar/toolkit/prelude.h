// What the vendor's compiler knows before it reads the toolkit's headers.
#pragma once

// The toolkit declares these itself, so ours get other names.
#define AscendC jumar_ascendc
#define GetSysWorkSpacePtr __get_kfc_workspace_addr
#define asc_vf_call jumar_vf_call
#define asc_atomic_add jumar_atomic_add
#define asc_atomic_max jumar_atomic_max
#define asc_atomic_min jumar_atomic_min
#define asc_enable_hf32 jumar_enable_hf32
#define asc_enable_hf32_trans jumar_enable_hf32_trans
#define asc_set_fp32_mode jumar_set_fp32_mode
#define fp8_e4m3fn_t jumar_fp8_e4m3fn_t
#define fp8_e5m2_t jumar_fp8_e5m2_t
#define fp8_e8m0_t jumar_fp8_e8m0_t
#define fp4x2_e2m1_t jumar_fp4x2_e2m1_t
#define fp4x2_e1m2_t jumar_fp4x2_e1m2_t
#include "jumar/prelude.h"
#undef AscendC
#undef GetSysWorkSpacePtr
#undef asc_vf_call
#undef asc_atomic_add
#undef asc_atomic_max
#undef asc_atomic_min
#undef asc_enable_hf32
#undef asc_enable_hf32_trans
#undef asc_set_fp32_mode
#undef fp8_e4m3fn_t
#undef fp8_e5m2_t
#undef fp8_e8m0_t
#undef fp4x2_e2m1_t
#undef fp4x2_e1m2_t
#undef GM_ADDR
#undef __kfc_workspace__
#define __kfc_workspace__ JUMAR_NOTE("shared_workspace")

// The toolkit includes these from inside a namespace, where they must already be known.
#include <cstddef>
#include <type_traits>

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

// See `cpp/vendor_library.py`. The library does this itself on the 950, and in a super kernel.
#if defined(__DAV_C220_CUBE__) && !defined(__ASCENDC_ENABLE_SUPER_KERNEL__)
namespace AscendC { inline void clearWorkspace(uint8_t* workspace); }
#define JUMAR_CLEAR_MESSAGES(workspace) ::AscendC::clearWorkspace(workspace);
#else
#define JUMAR_CLEAR_MESSAGES(workspace)
#endif

#if JUMAR_NPU_ARCH == 3510 && defined(__DAV_VEC__) && !defined(__NPU_COMPILER_INTERNAL_PURE_SIMT__)
#define JUMAR_NOTE_TENSOR(at) \
    jumar_note_tensor(at.bufferAddr, GetPhyType(TPosition(at.logicPos)) == Hardware::UB ? at.dataLen : 0);
#else
#define JUMAR_NOTE_TENSOR(at)
#endif

#include "jumar/toolkit/builtins.h"
#include "jumar/toolkit/printing.h"

// The toolkit's headers parse only as the device's. The user's files get other names for these, in `compilation.py`.
#ifdef __NPU_HOST__
#undef __NPU_HOST__
#define __OWN_HOST__ 1
#define __NPU_DEVICE__ 1
#define __NPU_ARCH__ JUMAR_NPU_ARCH
#endif
