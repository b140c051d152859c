// The C API's vector functions, other than its conversions.
#pragma once

inline void asc_set_mask_count() { set_mask_count(); }
inline void asc_set_mask_norm() { set_mask_norm(); }
inline void asc_set_vector_mask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }

JUMAR_UNARY(asc_abs, vabs)
JUMAR_UNARY(asc_copy, vcopy)
JUMAR_UNARY(asc_exp, vexp)
JUMAR_UNARY(asc_log, vln)
JUMAR_UNARY(asc_not, vnot)
JUMAR_UNARY(asc_rcp, vrec)
JUMAR_UNARY(asc_relu, vrelu)
JUMAR_UNARY(asc_rsqrt, vrsqrt)
JUMAR_UNARY(asc_sqrt, vsqrt)

JUMAR_BINARY(asc_add, vadd)
JUMAR_BINARY(asc_sub, vsub)
JUMAR_BINARY(asc_mul, vmul)
JUMAR_BINARY(asc_div, vdiv)
JUMAR_BINARY(asc_max, vmax)
JUMAR_BINARY(asc_min, vmin)
JUMAR_BINARY(asc_and, vand)
JUMAR_BINARY(asc_or, vor)
JUMAR_BINARY(asc_fma, vmla)
JUMAR_BINARY(asc_mul_add, vmadd)
JUMAR_BINARY(asc_mul_add_relu, vmaddrelu)
JUMAR_BINARY(asc_select, vsel)

// With a narrower destination these also convert, which is another built-in for each type of source.
#define JUMAR_RECTIFIED(verb)                                                                                         \
    namespace jumar::c_api {                                                                                          \
    template <typename D, typename S, typename... Rest>                                                               \
    inline void verb##_relu(__ubuf__ D* dst, __ubuf__ S* src0, Rest... rest)                                          \
    {                                                                                                                 \
        if constexpr (sizeof(D) == sizeof(S)) {                                                                       \
            v##verb##relu(dst, src0, rest...);                                                                        \
        } else if constexpr (code<S> == code<float>) {                                                                \
            v##verb##reluconv_f322f16(dst, src0, rest...);                                                            \
        } else if constexpr (code<S> == code<half>) {                                                                 \
            v##verb##reluconv_f162s8(dst, src0, rest...);                                                             \
        } else {                                                                                                      \
            v##verb##reluconv_s162s8(dst, src0, rest...);                                                             \
        }                                                                                                             \
    }                                                                                                                 \
    }                                                                                                                 \
    JUMAR_BINARY(asc_##verb##_relu, ::jumar::c_api::verb##_relu)
JUMAR_RECTIFIED(add)
JUMAR_RECTIFIED(sub)

JUMAR_WITH_SCALAR(asc_add_scalar, vadds, value)
// The vendor's header negates in float, also for an integer.
JUMAR_WITH_SCALAR(asc_sub_scalar, vadds, S(0 - float(value)))
JUMAR_WITH_SCALAR(asc_mul_scalar, vmuls, value)
JUMAR_WITH_SCALAR(asc_max_scalar, vmaxs, value)
JUMAR_WITH_SCALAR(asc_min_scalar, vmins, value)
JUMAR_WITH_SCALAR(asc_axpy, vaxpy, value)
JUMAR_WITH_SCALAR(asc_leakyrelu, vlrelu, value)
JUMAR_WITH_SCALAR(asc_shiftleft, vshl, value)
JUMAR_WITH_SCALAR(asc_shiftright, vshr, value)
JUMAR_WITH_SCALAR(asc_shiftright_round, vshr, value, true)

JUMAR_COMPARISON(eq)
JUMAR_COMPARISON(ne)
JUMAR_COMPARISON(lt)
JUMAR_COMPARISON(le)
JUMAR_COMPARISON(gt)
JUMAR_COMPARISON(ge)
inline void asc_get_cmp_mask(__ubuf__ void* dst) { get_cmpmask(dst); }
inline void asc_set_cmp_mask(__ubuf__ void* src) { set_cmpmask(src); }

JUMAR_REDUCTION(asc_pair_reduce_sum, vcpadd)
JUMAR_REDUCTION(asc_datablock_reduce_sum, vcgadd)
JUMAR_REDUCTION(asc_repeat_reduce_sum, vcadd)
inline int64_t asc_get_acc_val() { return get_acc_val(); }
#define JUMAR_EXTREMES(extreme)                                                                                       \
    JUMAR_REDUCTION(asc_datablock_reduce_##extreme, vcg##extreme)                                                     \
    JUMAR_REDUCTION(asc_repeat_reduce_##extreme##_value_index, vc##extreme, VALUE_INDEX)                              \
    JUMAR_REDUCTION(asc_repeat_reduce_##extreme##_index_value, vc##extreme, INDEX_VALUE)                              \
    JUMAR_REDUCTION(asc_repeat_reduce_##extreme##_only_value, vc##extreme, ONLY_VALUE)                                \
    JUMAR_REDUCTION(asc_repeat_reduce_##extreme##_only_index, vc##extreme, ONLY_INDEX)
JUMAR_EXTREMES(max)
JUMAR_EXTREMES(min)

template <typename T>
inline void asc_duplicate(__ubuf__ T* dst, jumar::Same<T> value, uint8_t repeat, uint16_t dst_block,
                          uint16_t dst_repeat)
{
    vector_dup(dst, value, repeat, dst_block, 0, dst_repeat, 0);
}
template <typename T> inline void asc_duplicate(__ubuf__ T* dst, jumar::Same<T> value, uint32_t count)
{
    jumar::c_api::Counting counting(count);
    asc_duplicate(dst, value, 1, 1, 8);
}
JUMAR_SYNC_FORM(asc_duplicate)

template <typename T>
inline void asc_brcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t dst_block, uint16_t dst_repeat, uint8_t repeat)
{
    vbrcb(dst, src, dst_block, dst_repeat, repeat);
}
JUMAR_SYNC_FORM(asc_brcb)

template <typename T>
inline void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets, uint16_t dst_repeat,
                       uint8_t repeat)
{
    vgather(dst, offsets, uint64_t(src), dst_repeat, repeat);
}
template <typename T>
inline void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets, uint32_t count)
{
    jumar::c_api::Counting counting(count);
    asc_gather(dst, src, offsets, 8, 1);
}
JUMAR_SYNC_FORM(asc_gather)

template <typename T>
inline void asc_gather_datablock(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* offsets, uint16_t dst_repeat,
                                 uint8_t dst_block, uint8_t repeat)
{
    vgatherb(dst, offsets, uint64_t(src), dst_repeat, dst_block, repeat);
}
JUMAR_SYNC_FORM(asc_gather_datablock)

template <typename T>
inline void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* bits, uint16_t repeat, uint8_t src_block,
                       uint8_t pattern, uint16_t src_repeat, uint8_t bits_repeat)
{
    vreducev2(dst, src, bits, repeat, src_block, pattern, src_repeat, bits_repeat);
}
template <typename T> inline void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ T* bits, uint32_t count)
{
    jumar::c_api::Counting counting(count);
    asc_reduce(dst, src, bits, 1, 1, 0, 8, 8);
}
JUMAR_SYNC_FORM(asc_reduce)
// What it keeps is packed, and one repeat's bits lie inside a block, so three of the strides are not used.
template <typename T>
inline void asc_squeeze(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ T* bits, JUMAR_BINARY_REPEATS)
{
    asc_reduce(dst, src0, bits, repeat, src0_block, 0, src0_repeat, src1_repeat);
}
JUMAR_SYNC_FORM(asc_squeeze)
inline int64_t asc_get_rsvd_count() { return get_rsvd_cnt(); }

template <typename T> inline void asc_transpose(__ubuf__ T* dst, __ubuf__ T* src) { vtranspose(dst, src); }
JUMAR_SYNC_FORM(asc_transpose)

template <typename T> inline void asc_set_va_reg(ub_addr8_t va, __ubuf__ T* const* blocks)
{
    const uint64_t addresses[] = {uint64_t(blocks[0]), uint64_t(blocks[1]), uint64_t(blocks[2]), uint64_t(blocks[3]),
                                  uint64_t(blocks[4]), uint64_t(blocks[5]), uint64_t(blocks[6]), uint64_t(blocks[7])};
    set_va_reg_sb(va, addresses);
}

template <typename T>
inline void asc_bitsort(__ubuf__ T* dst, __ubuf__ T* scores, __ubuf__ uint32_t* indices, int32_t repeat)
{
    vbitsort(dst, scores, indices, repeat);
}
JUMAR_SYNC_FORM(asc_bitsort)

template <typename T>
inline void asc_mrgsort4(__ubuf__ T* dst, __ubuf__ T* const queues[4], uint8_t repeat, uint16_t length1,
                         uint16_t length2, uint16_t length3, uint16_t length4, bool suspends, uint8_t valid_bit)
{
    vmrgsort4(dst, queues, repeat, length1, length2, length3, length4, suspends, valid_bit);
}
JUMAR_SYNC_FORM(asc_mrgsort4)

inline void asc_get_vms4_sr(uint16_t counts[4])
{
    const uint64_t word = get_vms4_sr();
    __builtin_memcpy(counts, &word, sizeof(word));
}
