// The 950's copies to and from UB, in the C API.
#pragma once

enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_KEEP = 4, NOTALLOC_CLEAN, NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM, NORMAL_LAST_VICTIM, NORMAL_PERSISTENT, NOTALLOC_CLEAN = 4
};
union asc_ndim_pad_count_config {
    uint64_t config = 0;
    struct {
        uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
    };
};

// Lengths and strides count bytes, and the pads elements. `Cache` is one of the enums above, or its number.
#define JUMAR_PADDED_COPY(name, to, built_in)                                                                         \
    template <typename T, typename Cache>                                                                             \
    inline void name(to T* dst, __gm__ const T* src, uint16_t n_burst, uint32_t len_burst, uint8_t left,              \
                     uint8_t right, bool with_value, Cache cache, uint64_t src_stride, uint32_t dst_stride)           \
    {                                                                                                                 \
        built_in(dst, src, 0, n_burst, len_burst, left, right, with_value, uint8_t(cache), src_stride, dst_stride);   \
    }                                                                                                                 \
    template <typename T> inline void name(to T* dst, __gm__ const T* src, uint32_t size)                             \
    {                                                                                                                 \
        name(dst, src, 1, size, 0, 0, false, 0, 0, 0);                                                                \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_PADDED_COPY(asc_copy_gm2ub_align, __ubuf__, copy_gm_to_ubuf_align_v2)

template <typename T, typename Cache>
inline void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ const T* src, uint16_t n_burst, uint32_t len_burst, Cache cache,
                                 uint64_t dst_stride, uint32_t src_stride)
{
    copy_ubuf_to_gm_align_v2(dst, src, 0, n_burst, len_burst, uint8_t(cache), dst_stride, src_stride);
}
template <typename T> inline void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ const T* src, uint32_t size)
{
    asc_copy_ub2gm_align(dst, src, 1, size, 0, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_ub2gm_align)

// Unlike A2's, these count bytes. As in the vendor's, a size must fit 16 bits.
inline void asc_copy_gm2ub(__ubuf__ void* dst, __gm__ const void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_stride, uint16_t dst_stride)
{
    asc_copy_gm2ub_align((__ubuf__ uint8_t*)dst, (__gm__ const uint8_t*)src, n_burst, len_burst, 0, 0, false, 0,
                         src_stride, dst_stride);
}
inline void asc_copy_gm2ub(__ubuf__ void* dst, __gm__ const void* src, uint32_t size)
{
    asc_copy_gm2ub(dst, src, 1, size, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_gm2ub)

inline void asc_copy_ub2gm(__gm__ void* dst, __ubuf__ const void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t dst_stride, uint16_t src_stride)
{
    copy_ubuf_to_gm_align_v2(dst, src, 0, n_burst, len_burst, 0, dst_stride, src_stride);
}
inline void asc_copy_ub2gm(__gm__ void* dst, __ubuf__ const void* src, uint32_t size)
{
    asc_copy_ub2gm(dst, src, 1, size, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_ub2gm)

JUMAR_BLOCK_COPY(asc_copy_ub2ub, __ubuf__, __ubuf__, copy_ubuf_to_ubuf)
JUMAR_BLOCK_COPY(asc_copy_ub2l1, __cbuf__, __ubuf__, copy_ubuf_to_cbuf)

inline void asc_set_gm2ub_pad(uint32_t bits) { set_pad_val_outtoub(bits); }

// The loop mode. A word of strides has the one in global memory in its low 40 bits.
#define JUMAR_LOOP_MODE(name, path, word)                                                                             \
    inline void asc_set_##name##_loop_size(uint64_t inner, uint64_t outer) { set_loop_size_##path(inner | outer << 21); } \
    inline void asc_set_##name##_loop1_stride(uint64_t src, uint64_t dst) { set_loop1_stride_##path(word); }          \
    inline void asc_set_##name##_loop2_stride(uint64_t src, uint64_t dst) { set_loop2_stride_##path(word); }
JUMAR_LOOP_MODE(gm2ub, outtoub, src | dst << 40)
JUMAR_LOOP_MODE(ub2gm, ubtoout, dst | src << 40)

// Copies of five dimensions.
#define JUMAR_DIMENSION(number)                                                                                       \
    inline void asc_set_ndim_loop##number##_stride(uint64_t dst, uint64_t src)                                        \
    {                                                                                                                 \
        set_loop##number##_stride_nddma(dst % (1 << 20) | src << 20);                                                 \
    }
JUMAR_DIMENSION(0) JUMAR_DIMENSION(1) JUMAR_DIMENSION(2) JUMAR_DIMENSION(3) JUMAR_DIMENSION(4)
inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& pads) { set_pad_cnt_nddma(pads.config); }
template <typename T> inline void asc_set_ndim_pad_value(T value) { set_pad_val_nddma(jumar::c_api::bits_of(value)); }
inline void asc_ndim_copy_dci() { nd_dma_dci(); }

template <typename T, typename Cache>
inline void asc_ndim_copy_gm2ub(__ubuf__ T* dst, __gm__ const T* src, uint32_t size0, uint32_t size1, uint32_t size2,
                                uint32_t size3, uint32_t size4, uint8_t left, uint8_t right, bool with_value, Cache cache)
{
    static_assert(sizeof(T) <= 4, "an element has at most 32 bits");
#define JUMAR_OF_WIDTH(bits)                                                                                          \
    if constexpr (8 * sizeof(T) == bits)                                                                              \
    nddma_out_to_ub_b##bits(dst, src, 0, size0, size1, size2, size3, size4, left, right, with_value, uint8_t(cache))
    JUMAR_OF_WIDTH(8);
    JUMAR_OF_WIDTH(16);
    JUMAR_OF_WIDTH(32);
#undef JUMAR_OF_WIDTH
}
JUMAR_SYNC_FORM(asc_ndim_copy_gm2ub)
