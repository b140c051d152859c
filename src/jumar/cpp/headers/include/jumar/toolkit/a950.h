// The same for the Ascend 950.
#pragma once

#include "jumar/toolkit/threads.h"

using int4x2_t = jumar_ascendc::int4b_t;
struct hifloat4x2_t { uint8_t bits; };

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
// The library names these, but the 950 does not have them.
JUMAR_LACKING(get_acc_val)
JUMAR_LACKING(get_rsvd_cnt)
JUMAR_LACKING(broadcast_ub_to_cc)
// The vendor does not publish the modes of 4-bit results, nor which loads obey the second set of img2col registers.
JUMAR_LACKING(copy_matrix_cc_to_gm_s4)
JUMAR_LACKING(copy_matrix_cc_to_cbuf_s4)
JUMAR_LACKING(copy_matrix_cc_to_ub_s4)
JUMAR_LACKING(set_l3d_rpt_b)
JUMAR_LACKING(set_padding_b)
// It loses the stores that are only in the cache, which the simulator does not keep apart.
JUMAR_LACKING(dci)

// Only a copy out of L0C with a leaky ReLU or a second quantisation reads these, and such a copy is refused.
inline void set_relu_alpha(uint64_t) {}
inline void set_quant_post(uint64_t) {}

// See `cpp/vendor_library.py`.
namespace jumar {
template <uint32_t bytes> struct StaticArray {
    operator uint8_t*() const { return (uint8_t*)jumar_static_array(bytes); }
};
}

// It tells the compiler's checks where a tensor ends, and gives back the address.
constexpr uint32_t set_ub_addr_upper_bound(uint32_t address, uint32_t) { return address; }
constexpr int32_t get_repeat_ceiling(int32_t count, int32_t each) { return (count + each - 1) / each; }
inline void ldva(ub_addr8_t va, uint64_t table, bool high) { vld_va_reg(va, (__ubuf__ uint64_t*)table, high); }
namespace __cce_scalar {
inline void copy_ubuf_to_ubuf(__ubuf__ void* dst, __ubuf__ void* src, uint16_t bursts, uint16_t length,
                              uint16_t src_gap, uint16_t dst_gap)
{
    ::copy_ubuf_to_ubuf(dst, src, 0, bursts, length, src_gap, dst_gap);
}
}  // namespace __cce_scalar

// The forms whose arguments are packed into words.
#define JUMAR_FIELD(word, first, bits) (word >> first & ((1ull << bits) - 1))
#define JUMAR_PACKED_IMG2COL(side)                                                                                    \
    template <typename T>                                                                                             \
    inline void img2colv2_cbuf_to_##side(__##side##__ T* dst, __cbuf__ T* src, uint64_t block, uint64_t window)       \
    {                                                                                                                 \
        img2colv2_cbuf_to_##side(dst, src, JUMAR_FIELD(block, 0, 16), JUMAR_FIELD(block, 16, 16),                     \
                                 JUMAR_FIELD(block, 32, 16), block >> 48, JUMAR_FIELD(window, 0, 6),                  \
                                 JUMAR_FIELD(window, 6, 6), JUMAR_FIELD(window, 12, 8), JUMAR_FIELD(window, 20, 8),   \
                                 JUMAR_FIELD(window, 28, 8), JUMAR_FIELD(window, 36, 8), JUMAR_FIELD(window, 44, 1),  \
                                 JUMAR_FIELD(window, 45, 1), JUMAR_FIELD(window, 46, 1), JUMAR_FIELD(window, 47, 1),  \
                                 window >> 48);                                                                       \
    }
JUMAR_PACKED_IMG2COL(ca)
JUMAR_PACKED_IMG2COL(cb)
#undef JUMAR_PACKED_IMG2COL
#define JUMAR_PACKED_LOAD(name)                                                                                       \
    template <typename D, typename S> inline void name(D* dst, S* src, uint64_t grid, uint64_t strides, bool turn)    \
    {                                                                                                                 \
        name(dst, src, JUMAR_FIELD(grid, 0, 16), JUMAR_FIELD(grid, 16, 16), JUMAR_FIELD(grid, 32, 8),                 \
             JUMAR_FIELD(grid, 40, 8), int16_t(strides), JUMAR_FIELD(strides, 16, 16), turn);                         \
    }
JUMAR_PACKED_LOAD(load_cbuf_to_ca)
JUMAR_PACKED_LOAD(load_cbuf_to_cb)
JUMAR_PACKED_LOAD(load_cbuf_to_ca_s4)
JUMAR_PACKED_LOAD(load_cbuf_to_cb_s4)
#undef JUMAR_PACKED_LOAD
#define JUMAR_PACKED_PRODUCT(name)                                                                                    \
    template <typename C, typename A, typename B> inline void name(C* c, A* a, B* b, uint64_t word)                   \
    {                                                                                                                 \
        name(c, a, b, JUMAR_FIELD(word, 0, 12), JUMAR_FIELD(word, 12, 12), JUMAR_FIELD(word, 24, 12),                 \
             JUMAR_FIELD(word, 55, 2), JUMAR_FIELD(word, 61, 1), JUMAR_FIELD(word, 62, 1), word >> 63);               \
    }
JUMAR_PACKED_PRODUCT(mad)
JUMAR_PACKED_PRODUCT(mad_mx)
#undef JUMAR_PACKED_PRODUCT
#undef JUMAR_FIELD
#endif
