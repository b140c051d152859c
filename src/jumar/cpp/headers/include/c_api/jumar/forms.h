// Most vector functions of the C API have three forms: over repeats with strides, over the first `count` elements,
// and `_sync`. Each macro here declares all three from one built-in.
#pragma once

using AscendC::int4b_t;

namespace jumar::c_api {

template <typename T> inline constexpr int bits = __is_same(__remove_cv(T), int4b_t) ? 4 : 8 * sizeof(T);
// The repeat stride of dense elements of T, beside an operand of Other. The wider of the two fills eight blocks.
template <typename T, typename Other> inline constexpr int dense = 8 * bits<T> / larger(bits<T>, bits<Other>);

// A count form runs in counter mode. As on the card, the count stays in the mask register afterwards.
struct Counting {
    explicit Counting(uint32_t count) { set_mask_count(), set_vector_mask(0, count); }
    ~Counting() { set_mask_norm(); }
};

}  // namespace jumar::c_api

#define JUMAR_UNARY_REPEATS                                                                                           \
    uint8_t repeat, uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat
#define JUMAR_UNARY_PASSED repeat, dst_block, src_block, dst_repeat, src_repeat
#define JUMAR_BINARY_REPEATS                                                                                          \
    uint8_t repeat, uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,                    \
        uint8_t src0_repeat, uint8_t src1_repeat
#define JUMAR_BINARY_PASSED repeat, dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat
#define JUMAR_VECTOR_FUNCTION template <typename D, typename S> inline void
#define JUMAR_DENSE_DST ::jumar::c_api::dense<D, S>
#define JUMAR_DENSE_SRC ::jumar::c_api::dense<S, D>

#define JUMAR_UNARY_WITH(name, built_in, dst_stride)                                                                  \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, JUMAR_UNARY_REPEATS)                                 \
    {                                                                                                                 \
        built_in(dst, src, JUMAR_UNARY_PASSED);                                                                       \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, uint32_t count)                                      \
    {                                                                                                                 \
        ::jumar::c_api::Counting counting(count);                                                                     \
        built_in(dst, src, 1, 1, 1, dst_stride, JUMAR_DENSE_SRC);                                                     \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)
#define JUMAR_UNARY(name, built_in) JUMAR_UNARY_WITH(name, built_in, (JUMAR_DENSE_DST))

// `scalar` is what the built-in gets for `value`. Any further arguments follow the strides.
#define JUMAR_WITH_SCALAR(name, built_in, scalar, ...)                                                                \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, ::jumar::Same<S> value, JUMAR_UNARY_REPEATS)         \
    {                                                                                                                 \
        built_in(dst, src, scalar, JUMAR_UNARY_PASSED, ##__VA_ARGS__);                                                \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, ::jumar::Same<S> value, uint32_t count)              \
    {                                                                                                                 \
        ::jumar::c_api::Counting counting(count);                                                                     \
        name(dst, src, value, 1, 1, 1, JUMAR_DENSE_DST, JUMAR_DENSE_SRC);                                             \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)

#define JUMAR_BINARY(name, built_in)                                                                                  \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src0, __ubuf__ S* src1, JUMAR_BINARY_REPEATS)             \
    {                                                                                                                 \
        built_in(dst, src0, src1, JUMAR_BINARY_PASSED);                                                               \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src0, __ubuf__ S* src1, uint32_t count)                   \
    {                                                                                                                 \
        ::jumar::c_api::Counting counting(count);                                                                     \
        built_in(dst, src0, src1, 1, 1, 1, 1, JUMAR_DENSE_DST, JUMAR_DENSE_SRC, JUMAR_DENSE_SRC);                     \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)

#define JUMAR_REDUCTION(name, built_in, ...)                                                                          \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, uint8_t repeat, uint16_t dst_repeat,                 \
                               uint16_t src_block, uint16_t src_repeat)                                               \
    {                                                                                                                 \
        built_in(dst, src, repeat, dst_repeat, src_block, src_repeat, ##__VA_ARGS__);                                 \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION name(__ubuf__ D* dst, __ubuf__ S* src, uint32_t count)                                      \
    {                                                                                                                 \
        ::jumar::c_api::Counting counting(count);                                                                     \
        name(dst, src, 1, 1, 1, 8);                                                                                   \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(name)

// Into the compare register, into a buffer, and with a scalar. They have no count form.
#define JUMAR_COMPARISON(mode)                                                                                        \
    template <typename T> inline void asc_##mode(__ubuf__ T* src0, __ubuf__ T* src1, JUMAR_BINARY_REPEATS)            \
    {                                                                                                                 \
        vcmp_##mode(src0, src1, JUMAR_BINARY_PASSED);                                                                 \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION asc_##mode(__ubuf__ D* dst, __ubuf__ S* src0, __ubuf__ S* src1, JUMAR_BINARY_REPEATS)       \
    {                                                                                                                 \
        vcmpv_##mode(dst, src0, src1, JUMAR_BINARY_PASSED);                                                           \
    }                                                                                                                 \
    JUMAR_VECTOR_FUNCTION asc_##mode##_scalar(__ubuf__ D* dst, __ubuf__ S* src, ::jumar::Same<S> value,               \
                                              JUMAR_UNARY_REPEATS)                                                    \
    {                                                                                                                 \
        vcmpvs_##mode(dst, src, value, JUMAR_UNARY_PASSED);                                                           \
    }                                                                                                                 \
    JUMAR_SYNC_FORM(asc_##mode)                                                                                       \
    JUMAR_SYNC_FORM(asc_##mode##_scalar)
