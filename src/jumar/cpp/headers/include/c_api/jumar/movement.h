// What the C API's copies and loads have in common on every chip.
#pragma once

namespace jumar::c_api {

template <typename T> inline uint64_t bits_of(T value)
{
    static_assert(sizeof(T) <= 4, "a pad value has at most 32 bits");
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

}  // namespace jumar::c_api

template <typename T> inline void asc_set_copy_pad_val(T value) { set_mov_pad_val(jumar::c_api::bits_of(value)); }

// Whole 32-byte blocks: in bursts, or the blocks that `size` bytes fill. Any further arguments follow the gaps.
#define JUMAR_BLOCK_COPY(name, to, from, built_in, ...)                                                               \
    inline void name(to void* dst, from const void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,      \
                     uint16_t dst_gap)                                                                                \
    {                                                                                                                 \
        built_in(dst, src, 0, n_burst, len_burst, src_gap, dst_gap, ##__VA_ARGS__);                                   \
    }                                                                                                                 \
    inline void name(to void* dst, from const void* src, uint32_t size) { name(dst, src, 1, size / 32, 0, 0); }       \
    JUMAR_SYNC_FORM(name)

#define JUMAR_IMG2COL(name, to, built_in)                                                                             \
    template <typename T>                                                                                             \
    inline void name(to T* dst, __cbuf__ T* src, uint16_t columns, uint16_t rows, uint16_t left, uint16_t top,        \
                     uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,      \
                     uint8_t dilation_h, bool is_wide, bool is_high, bool transposes, bool uses_b, uint16_t channels) \
    {                                                                                                                 \
        built_in(dst, src, columns, rows, left, top, stride_w, stride_h, filter_w, filter_h, dilation_w, dilation_h,  \
                 is_wide, is_high, transposes, uses_b, channels);                                                     \
    }

// The value's own type says how wide the pattern is, whatever dst holds.
#define JUMAR_FILL(name, to, built_in)                                                                                \
    template <typename T, typename V> inline void name(to T* dst, V value, const asc_fill_value_config& runs)         \
    {                                                                                                                 \
        built_in(dst, runs.config, value);                                                                            \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)

inline void asc_copy_l12fb(__fbuf__ void* dst, __cbuf__ const void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_gap, uint16_t dst_gap)
{
    copy_cbuf_to_fbuf(dst, src, n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_l12fb(__fbuf__ void* dst, __cbuf__ const void* src, uint32_t size)
{
    copy_cbuf_to_fbuf(dst, src, 1, size / 32, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_l12fb)

// These order the fractals within one product, which changes no result.
inline void asc_set_mmad_direction_m() {}
inline void asc_set_mmad_direction_n() {}

inline void asc_set_l0c_copy_prequant(uint64_t config) { set_quant_pre(config); }
