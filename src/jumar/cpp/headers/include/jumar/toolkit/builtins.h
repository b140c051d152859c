// The built-ins that only the toolkit's headers call, and the other forms that they use of some.
#pragma once

#if JUMAR_NPU_ARCH != 3510
// The toolkit declares the register calls on every chip.
struct vector_bool {};
struct vector_align {};
struct vector_address {};
#endif

enum atomic_type_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t { ATOMIC_SUM };
enum mem_t { L1, L0A, L0B, L0C, UB, BT };
enum va_half_t { L128, H128 };

inline void set_st_atomic_cfg(atomic_type_t type, atomic_op_t op) { set_st_atomic_cfg(type | op << 3); }

#if JUMAR_NPU_ARCH != 3510
// The last two arguments ask for modes of other chips, and are always false.
#define JUMAR_WITHOUT_MODES(name)                                                                                     \
    template <typename T>                                                                                             \
    inline void name(__ubuf__ T* dst, __ubuf__ T* src, jumar::Same<T> scalar, uint8_t repeat, uint16_t dst_block,     \
                     uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat, bool by_repeat, bool by_size)      \
    {                                                                                                                 \
        if (by_repeat || by_size) jumar_lacking(#name " with a stride mode");                                         \
        name(dst, src, scalar, repeat, dst_block, src_block, dst_repeat, src_repeat);                                 \
    }
JUMAR_WITHOUT_MODES(vmaxs)
JUMAR_WITHOUT_MODES(vmins)
#undef JUMAR_WITHOUT_MODES
#endif

// Each only tells a tool of the vendor's, or is a hint, so it changes no result.
#define JUMAR_NO_EFFECT(name) template <typename... T> inline void name(T...) {}
JUMAR_NO_EFFECT(__ib_set_stub)
JUMAR_NO_EFFECT(__ib_wait_stub)
JUMAR_NO_EFFECT(__sync_all_stub)
JUMAR_NO_EFFECT(preload)
JUMAR_NO_EFFECT(set_pcie_rd_ctrl)
namespace bisheng::cce {
JUMAR_NO_EFFECT(metrics_prof_start)
JUMAR_NO_EFFECT(metrics_prof_stop)
template <auto...> inline void mark_stamp(...) {}
}
#undef JUMAR_NO_EFFECT

// A kernel that reaches one of these gets an error that names it.
#define JUMAR_LACKING(name) template <typename... T> inline int64_t name(T...) { return jumar_lacking(#name), 0; }
#define JUMAR_LACKING_AIPP(n) JUMAR_LACKING(set_aipp_spr_##n)
JUMAR_LACKING_AIPP(0) JUMAR_LACKING_AIPP(1) JUMAR_LACKING_AIPP(2) JUMAR_LACKING_AIPP(3) JUMAR_LACKING_AIPP(4)
JUMAR_LACKING_AIPP(5) JUMAR_LACKING_AIPP(6) JUMAR_LACKING_AIPP(7) JUMAR_LACKING_AIPP(8) JUMAR_LACKING_AIPP(9)
JUMAR_LACKING_AIPP(18) JUMAR_LACKING_AIPP(19) JUMAR_LACKING_AIPP(20) JUMAR_LACKING_AIPP(21)
JUMAR_LACKING(hset_flag)
JUMAR_LACKING(hwait_flag)
JUMAR_LACKING(copy_matrix_cbuf_to_cc)
#undef JUMAR_LACKING_AIPP

#if JUMAR_NPU_ARCH == 3510
#include "jumar/toolkit/a950.h"
#endif
#undef JUMAR_LACKING
