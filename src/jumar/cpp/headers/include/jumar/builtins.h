// The compiler's own constants and small functions. Its built-ins that reach the chip are generated.
#pragma once

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

namespace jumar {

template <typename A, typename B> constexpr auto smaller(A a, B b) { return b < a ? b : a; }
template <typename A, typename B> constexpr auto larger(A a, B b) { return a < b ? b : a; }
template <typename T> constexpr T magnitude(T value) { return value <= T(0) ? T(0) - value : value; }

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

// A local memory's addresses start at 0.
constexpr uint64_t get_imm(uint64_t offset) { return offset; }
