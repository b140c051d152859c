// The C API's views of the special registers, and the functions that read and write them.
#pragma once

union asc_fill_value_config {
    uint64_t config = 0;
    struct { uint64_t repeat : 15, : 1, blk_num : 15, : 1, dst_gap : 15; };
};
union asc_store_atomic_config {
    uint64_t config = 0;
    struct { uint64_t atomic_type : 3, atomic_op : 2; };
};
union asc_load3d_v2_config {
    uint64_t config = 1 << 16;
    struct { uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1; };
};
// The vendor names the first field the height, though the chip reads the width there.
union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};

inline int64_t asc_get_ctrl() { return get_ctrl(); }
inline void asc_set_ctrl(uint64_t word) { set_ctrl(word); }
inline int64_t asc_get_core_id() { return get_coreid(); }
inline int64_t asc_get_ffts_base_addr() { return get_ffts_base_addr(); }

inline void asc_get_store_atomic_config(asc_store_atomic_config& into) { into.config = get_st_atomic_cfg(); }
inline void asc_set_store_atomic_config_v1(uint16_t type, uint16_t op) { set_st_atomic_cfg(type % 8 + op % 4 * 8); }

inline void asc_set_l13d_fmatrix(const asc_l13d_fmatrix_config& map) { set_fmatrix(map.config); }
inline void asc_set_l13d_fmatrix_b(const asc_l13d_fmatrix_config& map) { set_fmatrix_b(map.config); }
inline void asc_set_l13d_rpt(const asc_load3d_v2_config& repeats) { set_l3d_rpt(repeats.config); }
// Anything but a 16-bit number is taken as a byte, which is doubled.
template <typename T> inline void asc_set_l13d_padding(T value)
{
    if constexpr (sizeof(T) == 2) {
        set_padding(__builtin_bit_cast(uint16_t, value));
    } else {
        set_padding(uint64_t(value) << 8 | uint8_t(value));
    }
}

// The slopes' address counts 64 bytes, and the scales' 128.
inline void asc_set_l0c2gm_config(uint64_t slopes, uint64_t scales, bool unit_flag)
{
    set_fpc(uint8_t(slopes) | uint8_t(scales) << 8 | uint64_t(unit_flag) << 63);
}
inline uint64_t asc_get_l0c2gm_relu() { return uint8_t(get_fpc()); }
inline uint64_t asc_get_l0c2gm_prequant() { return uint8_t(get_fpc() >> 8); }
inline uint64_t asc_get_l0c2gm_unitflag() { return get_fpc() < 0; }

#if JUMAR_NPU_ARCH == 2201
inline void asc_set_l13d_size(uint64_t boundary) { set_l1_3d_size(boundary); }

template <typename T> inline void asc_get_reduce_max_cnt(T& value, uint32_t& index)
{
    static_assert(__is_same(T, half) || __is_same(T, float), "the value is a half or a float");
    uint64_t word = get_max_min_cnt();
    __builtin_memcpy(&value, &word, sizeof(T));
    index = word >> 32;
}
template <typename T> inline void asc_get_reduce_min_cnt(T& value, uint32_t& index)
{
    asc_get_reduce_max_cnt(value, index);
}
#endif
