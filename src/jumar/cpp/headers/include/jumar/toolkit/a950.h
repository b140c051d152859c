// The same for the Ascend 950.
#pragma once

#include "jumar/toolkit/threads.h"

using int4x2_t = jumar_ascendc::int4b_t;
struct hifloat4x2_t { uint8_t bits; };

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
JUMAR_LACKING(get_acc_val)
JUMAR_LACKING(get_rsvd_cnt)
JUMAR_LACKING(broadcast_ub_to_cc)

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
#define JUMAR_PACKED_LOADS(side)                                                                                      \
    template <typename T>                                                                                             \
    inline void img2colv2_cbuf_to_##side(__##side##__ T* dst, __cbuf__ T* src, uint64_t block, uint64_t window)       \
    {                                                                                                                 \
        img2colv2_cbuf_to_##side(dst, src, JUMAR_FIELD(block, 0, 16), JUMAR_FIELD(block, 16, 16),                     \
                                 JUMAR_FIELD(block, 32, 16), block >> 48, JUMAR_FIELD(window, 0, 6),                  \
                                 JUMAR_FIELD(window, 6, 6), JUMAR_FIELD(window, 12, 8), JUMAR_FIELD(window, 20, 8),   \
                                 JUMAR_FIELD(window, 28, 8), JUMAR_FIELD(window, 36, 8), JUMAR_FIELD(window, 44, 1),  \
                                 JUMAR_FIELD(window, 45, 1), JUMAR_FIELD(window, 46, 1), JUMAR_FIELD(window, 47, 1),  \
                                 window >> 48);                                                                       \
    }                                                                                                                 \
    template <typename T>                                                                                             \
    inline void load_cbuf_to_##side(__##side##__ T* dst, __cbuf__ T* src, uint64_t grid, uint64_t strides, bool turn) \
    {                                                                                                                 \
        load_cbuf_to_##side(dst, src, JUMAR_FIELD(grid, 0, 16), JUMAR_FIELD(grid, 16, 16), JUMAR_FIELD(grid, 32, 8),  \
                            JUMAR_FIELD(grid, 40, 8), JUMAR_FIELD(strides, 0, 16), JUMAR_FIELD(strides, 16, 16), turn); \
    }
JUMAR_PACKED_LOADS(ca)
JUMAR_PACKED_LOADS(cb)
#undef JUMAR_PACKED_LOADS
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
