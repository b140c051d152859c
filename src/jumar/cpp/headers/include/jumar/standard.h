// `AscendC::Std`, which is the part of C++'s own library that kernels may use, and Ascend C's older traits.
#pragma once

#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#define ASCENDC_HOST_AICORE

namespace AscendC::Std {

#define JUMAR_WITH(name, suffix) using std::name, std::name##suffix;
JUMAR_WITH(is_same, _v) JUMAR_WITH(is_base_of, _v) JUMAR_WITH(is_convertible, _v) JUMAR_WITH(is_void, _v)
JUMAR_WITH(is_integral, _v) JUMAR_WITH(is_array, _v) JUMAR_WITH(is_pointer, _v) JUMAR_WITH(is_const, _v)
JUMAR_WITH(is_reference, _v) JUMAR_WITH(is_lvalue_reference, _v) JUMAR_WITH(is_rvalue_reference, _v)
JUMAR_WITH(is_function, _v) JUMAR_WITH(is_class, _v) JUMAR_WITH(is_union, _v) JUMAR_WITH(is_unsigned, _v)
JUMAR_WITH(tuple_size, _v) JUMAR_WITH(tuple_element, _t) JUMAR_WITH(enable_if, _t) JUMAR_WITH(conditional, _t)
JUMAR_WITH(decay, _t) JUMAR_WITH(remove_const, _t) JUMAR_WITH(remove_volatile, _t) JUMAR_WITH(remove_cv, _t)
JUMAR_WITH(remove_reference, _t) JUMAR_WITH(remove_pointer, _t) JUMAR_WITH(remove_extent, _t)
JUMAR_WITH(add_const, _t) JUMAR_WITH(add_volatile, _t) JUMAR_WITH(add_cv, _t) JUMAR_WITH(add_pointer, _t)
JUMAR_WITH(add_lvalue_reference, _t) JUMAR_WITH(add_rvalue_reference, _t)
#undef JUMAR_WITH
using std::bool_constant, std::false_type, std::integral_constant, std::true_type, std::void_t;
using std::declval, std::forward, std::move;
using std::forward_as_tuple, std::get, std::make_tuple, std::tie, std::tuple;
using std::index_sequence, std::integer_sequence, std::make_index_sequence, std::make_integer_sequence;

template <size_t value> using Int = integral_constant<size_t, value>;
template <typename T> using remove_cvref = remove_cv<remove_reference_t<T>>;
template <typename T> using remove_cvref_t = typename remove_cvref<T>::type;
template <typename T, typename... Others> inline constexpr bool is_one_of_v = (is_same_v<T, Others> || ...);
template <typename T, typename... Others> using is_one_of = bool_constant<is_one_of_v<T, Others...>>;
template <typename T>
inline constexpr bool is_floating_point_v = std::is_floating_point_v<T> || is_one_of_v<remove_cv_t<T>, half, bfloat16_t>;
template <typename T> using is_floating_point = bool_constant<is_floating_point_v<T>>;
template <typename T> struct is_tuple : false_type {};
template <typename... Items> struct is_tuple<tuple<Items...>> : true_type {};
template <typename T> inline constexpr bool is_tuple_v = is_tuple<T>::value;

template <typename T, typename U> constexpr auto min(const T& a, const U& b) { return a < b ? a : b; }
template <typename T, typename U> constexpr auto max(const T& a, const U& b) { return a > b ? a : b; }
template <typename T> constexpr T abs(T x) { return x <= T(0) ? T(0) - x : x; }
template <typename T> inline T sqrt(T x)
{
    if constexpr (is_integral_v<T>) {
        return T(__builtin_sqrt(double(x)));
    } else {
        return T(__builtin_sqrtf(float(x)));
    }
}
template <typename T, typename U> constexpr auto ceil_division(const T& n, const U& step) { return (n + step - 1) / step; }
template <typename T, typename U> constexpr auto ceil_div(const T& n, const U& step) { return ceil_division(n, step); }
template <typename T, typename U> constexpr auto ceil_align(const T& n, const U& step) { return step * ceil_div(n, step); }

}  // namespace AscendC::Std

namespace AscendC {

template <bool truth> struct BoolInst : Std::bool_constant<truth> {
    using Type = BoolInst;
};
using TrueType = BoolInst<true>;
using FalseType = BoolInst<false>;
template <typename T, typename U> struct IsSameType : BoolInst<Std::is_same_v<T, U>> {};
template <typename T> struct SizeOfBits {
    static constexpr uint32_t value = Std::is_one_of_v<T, int4b_t, fp4x2_e2m1_t, fp4x2_e1m2_t> ? 4 : 8 * sizeof(T);
};
template <bool condition, typename Then, typename Else> struct Conditional : Std::conditional<condition, Then, Else> {};
template <typename... Items> struct Tuple {};

// A tensor of a TensorTrait only does without a shape, to be smaller. Ours keep their shapes elsewhere anyway.
template <typename T> using TensorTrait = T;
template <typename T> using PrimT = T;

template <typename T, typename... Allowed> constexpr bool SupportType() { return Std::is_one_of_v<T, Allowed...>; }
template <auto value, auto... allowed> constexpr bool SupportEnum() { return ((value == allowed) || ...); }
template <typename T, int... allowed> constexpr bool SupportBytes() { return ((sizeof(T) == allowed) || ...); }

}  // namespace AscendC
