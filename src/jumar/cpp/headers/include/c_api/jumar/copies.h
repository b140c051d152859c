// The C API's copies to and from UB.
#pragma once

JUMAR_BLOCK_COPY(asc_copy_gm2ub, __ubuf__, __gm__, copy_gm_to_ubuf)
JUMAR_BLOCK_COPY(asc_copy_ub2gm, __gm__, __ubuf__, copy_ubuf_to_gm)
JUMAR_BLOCK_COPY(asc_copy_ub2ub, __ubuf__, __ubuf__, copy_ubuf_to_ubuf)

// Any number of bytes. The pads count elements.
#define JUMAR_BYTE_COPY(name, to, from, built_in)                                                                     \
    template <typename T>                                                                                             \
    inline void name(to T* dst, from const T* src, uint16_t n_burst, uint32_t len_burst, uint8_t left, uint8_t right, \
                     uint32_t src_gap, uint32_t dst_gap)                                                              \
    {                                                                                                                 \
        if constexpr (sizeof(T) == 1) {                                                                               \
            built_in##_b8(dst, src, 0, n_burst, len_burst, left, right, src_gap, dst_gap);                            \
        } else if constexpr (sizeof(T) == 2) {                                                                        \
            built_in##_b16(dst, src, 0, n_burst, len_burst, left, right, src_gap, dst_gap);                           \
        } else {                                                                                                      \
            built_in##_b32(dst, src, 0, n_burst, len_burst, left, right, src_gap, dst_gap);                           \
        }                                                                                                             \
    }                                                                                                                 \
    template <typename T> inline void name(to T* dst, from const T* src, uint32_t size)                               \
    {                                                                                                                 \
        name(dst, src, 1, size, 0, 0, 0, 0);                                                                          \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_BYTE_COPY(asc_copy_gm2ub_align, __ubuf__, __gm__, copy_gm_to_ubuf_align)
JUMAR_BYTE_COPY(asc_copy_ub2gm_align, __gm__, __ubuf__, copy_ubuf_to_gm_align)
