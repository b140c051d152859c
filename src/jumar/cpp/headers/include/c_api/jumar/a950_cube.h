// The 950's copies, loads and products on the cube core, in the C API.
#pragma once

#include <type_traits>

JUMAR_PADDED_COPY(asc_copy_gm2l1_align, __cbuf__, copy_gm_to_cbuf_align_v2)
JUMAR_LOOP_MODE(gm2l1, outtol1, src | dst << 40)
inline void asc_set_gm2l1_pad(uint32_t bits) { set_pad_val_outtol1(bits); }

inline void asc_copy_gm2l1(__cbuf__ void* dst, __gm__ const void* src, uint32_t n_burst, uint32_t len_burst,
                           uint8_t pad_mode, uint64_t src_stride, uint32_t dst_stride)
{
    copy_gm_to_cbuf_v2(dst, src, 0, n_burst, len_burst, pad_mode, 0, src_stride, dst_stride);
}
JUMAR_SYNC_FORM(asc_copy_gm2l1)

inline void asc_set_gm2l1_nz_para(uint64_t config) { set_mte2_nz_para(config); }
#define JUMAR_TO_NZ(order)                                                                                            \
    template <typename T, typename Cache>                                                                             \
    inline void asc_copy_gm2l1_##order(__cbuf__ T* dst, __gm__ const T* src, uint64_t src_line, Cache cache,          \
                                       uint16_t rows, uint32_t columns, uint64_t src_matrix, bool small_c0)           \
    {                                                                                                                 \
        using Unit = std::conditional_t<sizeof(T) == 1, uint8_t, T>;                                                  \
        copy_gm_to_cbuf_multi_##order((__cbuf__ Unit*)dst, (__gm__ const Unit*)src, 0, src_line, uint8_t(cache),      \
                                      rows, columns, src_matrix, small_c0);                                           \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(asc_copy_gm2l1_##order)
JUMAR_TO_NZ(nd2nz)
JUMAR_TO_NZ(dn2nz)

JUMAR_FILL(asc_fill_l1, __cbuf__, create_cbuf_matrix)

// A grid of fractals, or of their block scales. Any further arguments of the macro follow the strides.
#define JUMAR_GRID_LOAD(name, Target, built_in, ...)                                                                  \
    template <typename T>                                                                                             \
    inline void name(Target dst, __cbuf__ T* src, uint16_t top, uint16_t left, uint8_t rows, uint8_t columns,         \
                     int16_t src_stride, uint16_t dst_stride)                                                         \
    {                                                                                                                 \
        built_in(dst, src, top, left, rows, columns, src_stride, dst_stride, ##__VA_ARGS__);                          \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
#define JUMAR_LOADS(side)                                                                                             \
    JUMAR_IMG2COL(asc_copy_l12l0##side, __c##side##__, img2colv2_cbuf_to_c##side)                                     \
    JUMAR_GRID_LOAD(asc_copy_l12l0##side, __c##side##__ T*, load_cbuf_to_c##side, false)                              \
    JUMAR_GRID_LOAD(asc_copy_l12l0##side##_transpose, __c##side##__ T*, load_cbuf_to_c##side, true)                   \
    JUMAR_GRID_LOAD(asc_copy_l12l0##side##_mx, uint64_t, load_cbuf_to_c##side##_mx)
JUMAR_LOADS(a)
JUMAR_LOADS(b)

template <typename T>
inline void asc_copy_l12l0b_trans(__cb__ T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeat, uint16_t src_stride,
                                  uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap)
{
    load_cbuf_to_cb_transpose(dst, src, start, repeat, src_stride, dst_gap, inc, dst_fractal_gap, src_fractal_gap);
}
JUMAR_SYNC_FORM(asc_copy_l12l0b_trans)

template <typename T>
inline void asc_copy_l12bt(uint64_t dst, __cbuf__ T* src, uint16_t widens, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_gap, uint16_t dst_gap)
{
    copy_cbuf_to_bt(dst, const_cast<__cbuf__ std::remove_const_t<T>*>(src), widens, n_burst, len_burst, src_gap,
                    dst_gap);
}
template <typename T> inline void asc_copy_l12bt(uint64_t dst, __cbuf__ T* src, uint32_t size)
{
    asc_copy_l12bt(dst, src, 0, 1, size / 32, 0, 0);
}
JUMAR_SYNC_FORM(asc_copy_l12bt)

inline void asc_copy_l12ub(__ubuf__ void* dst, __cbuf__ const void* src, bool sub_block, uint16_t n_burst,
                           uint16_t len_burst, uint16_t src_gap, uint16_t dst_gap)
{
    copy_cbuf_to_ubuf(dst, src, sub_block, n_burst, len_burst, src_gap, dst_gap);
}
JUMAR_SYNC_FORM(asc_copy_l12ub)

#define JUMAR_PRODUCT(name, built_in)                                                                                 \
    template <typename C, typename A, typename B>                                                                     \
    inline void name(__cc__ C* c, __ca__ A* a, __cb__ B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,    \
                     bool no_gemv, bool from_bias, bool from_zero)                                                    \
    {                                                                                                                 \
        built_in(c, a, b, m, k, n, unit_flag, no_gemv, from_bias, from_zero);                                         \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
JUMAR_PRODUCT(asc_mmad, mad)
JUMAR_PRODUCT(asc_mmad_mx, mad_mx)
inline void asc_enable_hif8() { set_ctrl(sbitset1(get_ctrl(), 45)); }
inline void asc_enable_fp8() { set_ctrl(sbitset0(get_ctrl(), 45)); }

inline void asc_set_l0c2gm_nz2nd(uint64_t matrices, uint64_t src_stride, uint64_t dst_stride)
{
    set_loop3_para(matrices | src_stride << 16 | dst_stride << 32);
}
inline void asc_set_l0c2gm_channel_para(uint64_t config) { set_channel_para(config); }

// The three copies out of L0C share their first parameters, and those for what happens on the way.
#define JUMAR_REGION __cc__ S *src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride
#define JUMAR_REGION_PASSED src, 0, n, m, dst_stride, src_stride
#define JUMAR_ON_THE_WAY                                                                                              \
    uint8_t clips, uint8_t unit_flag, uint64_t quant_pre, uint8_t relu, bool splits, bool as_rows,                    \
        uint64_t quant_post, uint8_t relu_post, bool clips_post, uint8_t eltwise, bool antiquant, bool pads_c0,       \
        bool broadcasts = false, bool as_columns = false
#define JUMAR_ON_THE_WAY_PASSED                                                                                       \
    clips, unit_flag, quant_pre, relu, splits, as_rows, quant_post, relu_post, clips_post, 0, eltwise, antiquant, 0,  \
        pads_c0, 0, broadcasts, as_columns

template <typename D, typename S, typename Cache>
inline void asc_copy_l0c2gm(__gm__ D* dst, JUMAR_REGION, Cache cache, JUMAR_ON_THE_WAY)
{
    copy_matrix_cc_to_gm(dst, JUMAR_REGION_PASSED, uint8_t(cache), JUMAR_ON_THE_WAY_PASSED);
}
template <typename D, typename S> inline void asc_copy_l0c2l1(__cbuf__ D* dst, JUMAR_REGION, JUMAR_ON_THE_WAY)
{
    copy_matrix_cc_to_cbuf(dst, JUMAR_REGION_PASSED, 0, JUMAR_ON_THE_WAY_PASSED);
}
template <typename D, typename S>
inline void asc_copy_l0c2ub(__ubuf__ D* dst, JUMAR_REGION, uint8_t halving, bool sub_block, JUMAR_ON_THE_WAY)
{
    copy_matrix_cc_to_ub(dst, JUMAR_REGION_PASSED, halving, sub_block, JUMAR_ON_THE_WAY_PASSED);
}
JUMAR_SYNC_FORM(asc_copy_l0c2gm)
JUMAR_SYNC_FORM(asc_copy_l0c2l1)
JUMAR_SYNC_FORM(asc_copy_l0c2ub)
