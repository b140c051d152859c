// The C API's copies, loads and products on the cube core.
#pragma once

// As in the vendor's header, typed pointers make this a load of fractals, and untyped ones a copy of blocks.
template <typename T, typename = decltype(sizeof(T))>
inline void asc_copy_gm2l1(__cbuf__ T* dst, __gm__ T* src, uint16_t start, uint8_t repeat, uint16_t src_stride,
                           uint16_t dst_gap)
{
    load_gm_to_cbuf(dst, src, start, repeat, src_stride, dst_gap, 0, 0);
}
JUMAR_BLOCK_COPY(asc_copy_gm2l1, __cbuf__, __gm__, copy_gm_to_cbuf)
#define JUMAR_RESIZING_COPY(mode)                                                                                     \
    JUMAR_BLOCK_COPY(asc_copy_gm2l1_pad##mode, __cbuf__, __gm__, copy_gm_to_cbuf, mode)
JUMAR_RESIZING_COPY(1)
JUMAR_RESIZING_COPY(2)
JUMAR_RESIZING_COPY(3)
JUMAR_RESIZING_COPY(4)
JUMAR_RESIZING_COPY(5)
JUMAR_RESIZING_COPY(6)
JUMAR_RESIZING_COPY(7)
JUMAR_RESIZING_COPY(8)
JUMAR_BLOCK_COPY(asc_copy_l12gm, __gm__, __cbuf__, copy_cbuf_to_gm)

template <typename T>
inline void asc_copy_gm2l1_nd2nz(__cbuf__ T* dst, __gm__ const T* src, uint16_t matrices, uint16_t rows,
                                 uint16_t columns,
                                 uint16_t src_matrix, uint16_t src_row, uint16_t dst_column, uint16_t dst_row,
                                 uint16_t dst_matrix)
{
#define JUMAR_TO_NZ(width)                                                                                            \
    copy_gm_to_cbuf_multi_nd2nz_##width(dst, src, 0, matrices, rows, columns, src_matrix, src_row, dst_column,        \
                                        dst_row, dst_matrix)
    if constexpr (sizeof(T) == 1) {
        JUMAR_TO_NZ(b8);
    } else if constexpr (sizeof(T) == 2) {
        JUMAR_TO_NZ(b16);
    } else {
        JUMAR_TO_NZ(b32s);
    }
}
JUMAR_SYNC_FORM(asc_copy_gm2l1_nd2nz)

JUMAR_IMG2COL(asc_copy_l12l0a, __ca__, img2colv2_cbuf_to_ca)
JUMAR_IMG2COL(asc_copy_l12l0b, __cb__, img2colv2_cbuf_to_cb)

// Loads of whole fractals. Any further arguments of the macro follow the stream's id.
#define JUMAR_LOAD(name, to, from, built_in, ...)                                                                     \
    template <typename T>                                                                                             \
    inline void name(to T* dst, from T* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint16_t dst_gap)   \
    {                                                                                                                 \
        built_in(dst, src, start, repeat, src_stride, dst_gap, 0, ##__VA_ARGS__, 0);                                  \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_LOAD(asc_copy_gm2l0a, __ca__, __gm__, load_gm_to_ca)
JUMAR_LOAD(asc_copy_gm2l0b, __cb__, __gm__, load_gm_to_cb)
JUMAR_LOAD(asc_copy_l12l0a, __ca__, __cbuf__, load_cbuf_to_ca, false)
JUMAR_LOAD(asc_copy_l12l0b, __cb__, __cbuf__, load_cbuf_to_cb, false)

#define JUMAR_TRANSPOSING_LOAD(name, to, built_in)                                                                    \
    template <typename T>                                                                                             \
    inline void name(to T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeat, uint16_t src_stride,                 \
                     uint16_t dst_gap, bool backwards, uint16_t dst_fractal_gap)                                      \
    {                                                                                                                 \
        built_in(dst, src, start, repeat, src_stride, dst_gap, backwards, dst_fractal_gap);                           \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_TRANSPOSING_LOAD(asc_copy_l12l0a_trans, __ca__, load_cbuf_to_ca_transpose)
JUMAR_TRANSPOSING_LOAD(asc_copy_l12l0b_trans, __cb__, load_cbuf_to_cb_transpose)

inline void asc_copy_l12l0b_sparse(__cb__ int8_t* dst, __cbuf__ int8_t* src, __cbuf__ int8_t* indices, uint16_t start,
                                   uint8_t repeat)
{
    load_cbuf_to_cb_sp(dst, (__cbuf__ int8_t*)(uint64_t(src) | uint64_t(indices) << 32), start, repeat);
}
JUMAR_SYNC_FORM(asc_copy_l12l0b_sparse)

template <typename T>
inline void asc_load_image_to_cbuf(__cbuf__ T* dst, uint16_t width, uint16_t height, uint16_t x, uint16_t y,
                                   uint16_t src_width, uint8_t top, uint8_t bottom, uint16_t left, uint16_t right)
{
    load_image_to_cbuf(dst, width, height, x, y, src_width, top, bottom, left, right, 0);
}
JUMAR_SYNC_FORM(asc_load_image_to_cbuf)

JUMAR_FILL(asc_fill_l0a, __ca__, create_ca_matrix)
JUMAR_FILL(asc_fill_l0b, __cb__, create_cb_matrix)
JUMAR_FILL(asc_fill_l1, __cbuf__, create_cbuf_matrix)

inline void asc_copy_l12bt(uint64_t dst, __cbuf__ const void* src, uint16_t widens, uint16_t n_burst,
                           uint16_t len_burst, uint16_t src_gap, uint16_t dst_gap)
{
    copy_cbuf_to_bt(dst, src, widens, n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_l12bt(uint64_t dst, __cbuf__ const void* src, uint32_t size)
{
    copy_cbuf_to_bt(dst, src, 0, 1, size / 32, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_l12bt)

#define JUMAR_PRODUCT(name, built_in)                                                                                 \
    template <typename C, typename T>                                                                                 \
    inline void name(__cc__ C* c, __ca__ T* a, __cb__ T* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,    \
                     bool aligns_k, bool from_bias, bool from_zero)                                                   \
    {                                                                                                                 \
        built_in(c, a, b, m, k, n, unit_flag, aligns_k, from_bias, from_zero);                                        \
    }                                                                                                                 \
    template <typename C, typename T>                                                                                 \
    inline void name(__cc__ C* c, __ca__ T* a, __cb__ T* b, uint16_t m, uint16_t k, uint16_t n, uint8_t, uint8_t,     \
                     uint8_t unit_flag, bool aligns_k, bool offsets_weights, bool from_bias, bool from_zero)          \
    {                                                                                                                 \
        ascendc_assert(!offsets_weights, "Jumar does not simulate is_weight_offset");                                 \
        built_in(c, a, b, m, k, n, unit_flag, aligns_k, from_bias, from_zero);                                        \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_PRODUCT(asc_mmad, mad)
JUMAR_PRODUCT(asc_mmad_s4, mad_s4)
inline void asc_mmad_sparse(__cc__ int32_t* c, __ca__ int8_t* a, __cb__ int8_t* b, uint16_t m, uint16_t k, uint16_t n,
                            uint8_t unit_flag, bool from_bias, bool from_zero)
{
    mad_sp(c, a, b, m, k, n, unit_flag, from_bias, from_zero);
}
JUMAR_SYNC_FORM(asc_mmad_sparse)

#define JUMAR_RESULT_COPY(name, to, built_in)                                                                         \
    template <typename D, typename S>                                                                                 \
    inline void name(to D* dst, __cc__ S* src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride,      \
                     uint8_t unit_flag, uint64_t quant_pre, uint8_t relu, bool splits, bool as_rows)                  \
    {                                                                                                                 \
        built_in(dst, src, 0, n, m, dst_stride, src_stride, unit_flag, QuantMode_t(quant_pre), relu, splits, as_rows); \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_RESULT_COPY(asc_copy_l0c2gm, __gm__, copy_matrix_cc_to_gm)
JUMAR_RESULT_COPY(asc_copy_l0c2l1, __cbuf__, copy_matrix_cc_to_cbuf)

inline void asc_set_l0c_copy_params(uint16_t matrices, uint16_t src_stride, uint16_t dst_stride)
{
    set_nd_para(matrices | uint64_t(src_stride) << 16 | uint64_t(dst_stride) << 32);
}
