// The compiler's own constants and small functions. Its built-ins that reach the chip are generated.
#pragma once

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum addr_cal_mode_t { inc, dec };
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace jumar {

template <typename A, typename B> constexpr auto smaller(A a, B b) { return b < a ? b : a; }
template <typename A, typename B> constexpr auto larger(A a, B b) { return a < b ? b : a; }
template <typename T> constexpr T magnitude(T value) { return value <= T(0) ? T(0) - value : value; }
template <typename T, typename = decltype(double(T()))> inline auto root(T value)
{
    if constexpr (__is_integral(T) || sizeof(T) == 8) {
        return __builtin_sqrt(value);
    } else {
        return T(__builtin_sqrtf(value));
    }
}

}  // namespace jumar

// These take parameter packs, so that any function of the same name, the user's or the library's, is a better match.
template <typename... T> constexpr auto min(T... pair) -> decltype(jumar::smaller(pair...))
{
    return jumar::smaller(pair...);
}
template <typename... T> constexpr auto max(T... pair) -> decltype(jumar::larger(pair...))
{
    return jumar::larger(pair...);
}
template <typename... T> constexpr auto abs(T... value) -> decltype(jumar::magnitude(value...))
{
    return jumar::magnitude(value...);
}
template <typename... T> inline auto sqrt(T... value) -> decltype(jumar::root(value...))
{
    return jumar::root(value...);
}

// A local memory's addresses start at 0.
constexpr uint64_t get_imm(uint64_t offset) { return offset; }

constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t(1) << (index & 63)); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t(1) << (index & 63); }

template <typename T>
inline void vmrgsort4(__ubuf__ T* dst, __ubuf__ T* const queues[4], uint8_t repeat, uint16_t length1, uint16_t length2,
                      uint16_t length3, uint16_t length4, bool suspends, uint8_t valid_bit)
{
    vmrgsort4(dst, queues[0], queues[1], queues[2], queues[3], repeat, length1, length2, length3, length4, suspends,
              valid_bit);
}
// `lengths` has 16 bits for each queue. `config` has the repeats, the queues' bits from bit 8, and the suspension.
template <typename T>
inline void vmrgsort4(__ubuf__ T* dst, __ubuf__ T* const queues[4], uint64_t lengths, uint64_t config)
{
    vmrgsort4(dst, queues, config & 0xFF, lengths & 0xFFFF, lengths >> 16 & 0xFFFF, lengths >> 32 & 0xFFFF,
              lengths >> 48, config >> 12 & 1, config >> 8 & 15);
}

#if JUMAR_NPU_ARCH == 3510
enum QuantMode_post { NoConv };
#define set_intra_block asc_sync_intra_arrive
#define wait_intra_block asc_sync_intra_wait
inline void set_pad_val_outtoub(uint64_t bits) { set_mov_pad_val(bits); }
inline void set_pad_val_outtol1(uint64_t bits) { set_mov_pad_val(bits); }
// Through an untyped pointer, biases that are widened are halves.
inline void copy_cbuf_to_bt(uint64_t dst, __cbuf__ void* src, bool widens, uint16_t n_burst, uint16_t len_burst,
                            uint16_t src_gap, uint16_t dst_gap)
{
    if (widens) return copy_cbuf_to_bt(dst, (__cbuf__ half*)src, true, n_burst, len_burst, src_gap, dst_gap);
    copy_cbuf_to_bt(dst, (__cbuf__ float*)src, false, n_burst, len_burst, src_gap, dst_gap);
}
// The simulator's copies read global memory itself, so there is no cache of theirs to drop.
inline void nd_dma_dci() {}
#endif

// A preload is only a hint.
inline void dc_preload(const __gm__ void*, int64_t) {}
