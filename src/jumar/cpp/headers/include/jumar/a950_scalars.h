// On the 950, the scalar of a vector call may come before the tensor, and may be the first element of another tensor.
// If both are tensors, a BinaryConfig says which holds the scalar. The generated calls take the scalar second.
#pragma once

namespace AscendC {

struct BinaryDefaultType {};
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

}  // namespace AscendC

namespace jumar {

template <typename T> inline constexpr bool is_tensor = false;
template <typename T> inline constexpr bool is_tensor<AscendC::LocalTensor<T>> = true;

constexpr AscendC::CMPMODE mirrored(AscendC::CMPMODE mode)
{
    using M = AscendC::CMPMODE;
    return mode == M::LT ? M::GT : mode == M::GT ? M::LT : mode == M::LE ? M::GE : mode == M::GE ? M::LE : mode;
}

}  // namespace jumar

namespace AscendC {

#define JUMAR_ALL(...) __VA_ARGS__
// These overloads take only what no generated call does: a number before the tensor, or a config.
#define JUMAR_EITHER_ORDER(name, heading, deduced, before, after, call, swapped_call)                                 \
    template <JUMAR_ALL heading, const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U,                 \
              JUMAR_ALL deduced>                                                                                      \
    inline void name(JUMAR_ALL before, const jumar::Same<U>& scalar, const LocalTensor<U>& x, JUMAR_ALL after)        \
    {                                                                                                                 \
        swapped_call;                                                                                                 \
    }                                                                                                                 \
    template <JUMAR_ALL heading, const BinaryConfig& config, typename T, typename U, typename B, JUMAR_ALL deduced>   \
    inline void name(JUMAR_ALL before, const LocalTensor<U>& a, const B& b, JUMAR_ALL after)                          \
    {                                                                                                                 \
        if constexpr (jumar::is_tensor<B> && config.scalarTensorIndex == 0) {                                         \
            const auto &scalar = a, &x = b;                                                                           \
            swapped_call;                                                                                             \
        } else {                                                                                                      \
            const auto& x = a;                                                                                        \
            const auto& scalar = b;                                                                                   \
            call;                                                                                                     \
        }                                                                                                             \
    }
#define JUMAR_DST const LocalTensor<T>& dst
#define JUMAR_UNDER_MASK(Params) const Mask &mask, uint8_t repeats, const Params &strides
#define JUMAR_MASK_PASSED jumar::as_mask(mask), repeats, strides

#define JUMAR_WITH_SCALAR(name, swapped)                                                                              \
    JUMAR_EITHER_ORDER(name, (typename = void, bool set_mask = true), (typename = void), (JUMAR_DST), (int32_t count), \
                       (name<T, set_mask>(dst, x, scalar, count)), (swapped<T, set_mask>(dst, x, scalar, count)))     \
    JUMAR_EITHER_ORDER(name, (typename = void, bool set_mask = true), (typename Mask), (JUMAR_DST),                   \
                       (JUMAR_UNDER_MASK(UnaryRepeatParams)), (name<T, set_mask>(dst, x, scalar, JUMAR_MASK_PASSED)), \
                       (swapped<T, set_mask>(dst, x, scalar, JUMAR_MASK_PASSED)))
JUMAR_WITH_SCALAR(Adds, Adds)
JUMAR_WITH_SCALAR(Muls, Muls)
JUMAR_WITH_SCALAR(Maxs, Maxs)
JUMAR_WITH_SCALAR(Mins, Mins)
JUMAR_WITH_SCALAR(Ands, Ands)
JUMAR_WITH_SCALAR(Ors, Ors)
JUMAR_WITH_SCALAR(Subs, jumar_Subs_swapped)
JUMAR_WITH_SCALAR(Divs, jumar_Divs_swapped)

#define JUMAR_SCALED_CAST(name)                                                                                       \
    JUMAR_EITHER_ORDER(name, (typename = void, typename = void), (typename = void), (JUMAR_DST), (uint32_t count),    \
                       name(dst, x, scalar, count), name(dst, x, scalar, count))
JUMAR_SCALED_CAST(MulsCast)
JUMAR_SCALED_CAST(FusedMulsCast)

#define JUMAR_COMPARISON(name)                                                                                        \
    JUMAR_EITHER_ORDER(name, (typename = void, typename = void, bool = true), (typename = void), (JUMAR_DST),         \
                       (CMPMODE mode, uint32_t count), name(dst, x, scalar, mode, count),                             \
                       name(dst, x, scalar, jumar::mirrored(mode), count))                                            \
    JUMAR_EITHER_ORDER(name, (typename = void, typename = void, bool set_mask = true), (typename Mask), (JUMAR_DST),  \
                       (CMPMODE mode, JUMAR_UNDER_MASK(UnaryRepeatParams)),                                           \
                       (name<U, T, set_mask>(dst, x, scalar, mode, JUMAR_MASK_PASSED)),                               \
                       (name<U, T, set_mask>(dst, x, scalar, jumar::mirrored(mode), JUMAR_MASK_PASSED)))
JUMAR_COMPARISON(Compares)
JUMAR_COMPARISON(CompareScalar)

JUMAR_EITHER_ORDER(Select, (typename = void, typename = void), (typename Bits),
                   (JUMAR_DST, const LocalTensor<Bits>& bits), (SELMODE mode, uint32_t count),
                   jumar_Select_scalar(dst, bits, x, scalar, mode, count),
                   jumar_Select_swapped(dst, bits, x, scalar, mode, count))
JUMAR_EITHER_ORDER(Select, (typename = void, typename = void, bool = true), (typename Bits, typename Mask),
                   (JUMAR_DST, const LocalTensor<Bits>& bits), (SELMODE mode, JUMAR_UNDER_MASK(BinaryRepeatParams)),
                   jumar_Select_scalar(dst, bits, x, scalar, mode, JUMAR_MASK_PASSED),
                   jumar_Select_swapped(dst, bits, x, scalar, mode, JUMAR_MASK_PASSED))

#undef JUMAR_ALL
#undef JUMAR_EITHER_ORDER
#undef JUMAR_DST
#undef JUMAR_UNDER_MASK
#undef JUMAR_MASK_PASSED
#undef JUMAR_WITH_SCALAR
#undef JUMAR_SCALED_CAST
#undef JUMAR_COMPARISON

}  // namespace AscendC
