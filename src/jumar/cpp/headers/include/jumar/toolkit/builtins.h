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

// The record takes the bias's address in the upper half of the result's.
template <typename C, typename A, typename B>
inline void mad(__cc__ C* c, __ca__ A* a, __cb__ B* b, uint64_t bias, uint16_t m, uint16_t k, uint16_t n,
                uint8_t unit_flag, bool aligns_k, bool has_bias, bool starts_anew)
{
    mad((__cc__ C*)(uint32_t(uint64_t(c)) | bias << 32), a, b, m, k, n, unit_flag, aligns_k, has_bias, starts_anew);
}

// The documents do not say what the offsets of features and weights do.
#define JUMAR_WITHOUT_OFFSETS(name)                                                                                   \
    template <typename C, typename A, typename B>                                                                     \
    inline void name(C* c, A* a, B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t feature_offset, uint8_t,           \
                     uint8_t unit_flag, bool aligns_k, bool has_offset, bool has_bias, bool starts_anew)              \
    {                                                                                                                 \
        if (feature_offset || has_offset) jumar_lacking(#name " with an offset");                                     \
        name(c, a, b, m, k, n, unit_flag, aligns_k, has_bias, starts_anew);                                           \
    }
JUMAR_WITHOUT_OFFSETS(mad)
JUMAR_WITHOUT_OFFSETS(mad_s4)
#undef JUMAR_WITHOUT_OFFSETS
#endif

// Only a copy out of L0C with a leaky ReLU reads this, and such a copy is refused.
inline void set_lrelu_alpha(float) {}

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
// These registers are other chips'.
JUMAR_LACKING(set_aipp_spr_18) JUMAR_LACKING(set_aipp_spr_19) JUMAR_LACKING(set_aipp_spr_20)
JUMAR_LACKING(set_aipp_spr_21)
// They need what the simulator does not keep: status bits and physical addresses.
JUMAR_LACKING(get_overflow_status) JUMAR_LACKING(get_status)
JUMAR_LACKING(get_smmu_tag_ver) JUMAR_LACKING(get_stack_phy_base) JUMAR_LACKING(get_sys_va_base)

#if JUMAR_NPU_ARCH == 3510
JUMAR_LACKING(set_aipp_spr_9) JUMAR_LACKING(hset_flag) JUMAR_LACKING(hwait_flag) JUMAR_LACKING(copy_matrix_cbuf_to_cc)
#include "jumar/toolkit/a950.h"
#else
// The documents do not give the modes of 4-bit results, nor what the older compression does with its strides.
JUMAR_LACKING(copy_matrix_cc_to_cbuf_b4) JUMAR_LACKING(vreduce)
#endif
#undef JUMAR_LACKING
