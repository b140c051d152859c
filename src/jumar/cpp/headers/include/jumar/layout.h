// Layouts: a shape and a stride, as nested tuples, that together map coordinates to an offset.
#pragma once

namespace AscendC {

template <typename... Items> using Shape = Std::tuple<Items...>;
template <typename... Items> using Stride = Std::tuple<Items...>;
template <typename... Items> using Coord = Std::tuple<Items...>;
template <typename... Items> constexpr Shape<Items...> MakeShape(const Items&... items) { return {items...}; }
template <typename... Items> constexpr Stride<Items...> MakeStride(const Items&... items) { return {items...}; }
template <typename... Items> constexpr Coord<Items...> MakeCoord(const Items&... items) { return {items...}; }

}  // namespace AscendC

namespace jumar {

template <size_t... path, typename T> constexpr auto item_at(const T& whole, std::index_sequence<path...>)
{
    if constexpr (sizeof...(path) == 0) {
        return whole;
    } else {
        return [&](auto first, auto... rest) {
            return item_at(std::get<first>(whole), std::index_sequence<rest...>{});
        }(AscendC::Std::Int<path>{}...);
    }
}

template <typename S> constexpr int64_t volume(const S& shape)
{
    if constexpr (AscendC::Std::is_tuple_v<S>) {
        return std::apply([](const auto&... part) { return (int64_t(1) * ... * volume(part)); }, shape);
    } else {
        return shape;
    }
}

// One number for several dimensions counts through the first of them fastest.
template <size_t i = 0, typename C, typename S, typename D>
constexpr int64_t offset_of(const C& coord, const S& shape, const D& stride)
{
    if constexpr (!AscendC::Std::is_tuple_v<S>) {
        return int64_t(coord) * int64_t(stride);
    } else if constexpr (i == std::tuple_size_v<S>) {
        return 0;
    } else if constexpr (AscendC::Std::is_tuple_v<C>) {
        return offset_of(std::get<i>(coord), std::get<i>(shape), std::get<i>(stride)) + offset_of<i + 1>(coord, shape, stride);
    } else {
        const int64_t size = volume(std::get<i>(shape)), here = i + 1 < std::tuple_size_v<S> ? coord % size : coord;
        return offset_of(here, std::get<i>(shape), std::get<i>(stride)) + offset_of<i + 1>(coord / size, shape, stride);
    }
}

}  // namespace jumar

namespace AscendC {

template <typename S, typename D> struct Layout {
    S jumar_shape;
    D jumar_stride;

    constexpr Layout(const S& shape = {}, const D& stride = {}) : jumar_shape(shape), jumar_stride(stride) {}
    template <size_t... path> constexpr auto GetShape() const { return jumar::item_at(jumar_shape, Std::index_sequence<path...>{}); }
    template <size_t... path> constexpr auto GetStride() const { return jumar::item_at(jumar_stride, Std::index_sequence<path...>{}); }
    template <typename C> constexpr auto operator()(const C& coord) const { return jumar::offset_of(coord, jumar_shape, jumar_stride); }
};
template <typename S, typename D> constexpr Layout<S, D> MakeLayout(const S& shape, const D& stride) { return {shape, stride}; }

template <typename T> struct is_layout : Std::false_type {};
template <typename S, typename D> struct is_layout<Layout<S, D>> : Std::true_type {};
template <typename T> inline constexpr bool is_layout_v = is_layout<T>::value;

template <typename C, typename S, typename D> constexpr auto Crd2Idx(const C& coord, const S& shape, const D& stride)
{
    return jumar::offset_of(coord, shape, stride);
}
template <typename C, typename S, typename D> constexpr auto Crd2Idx(const C& coord, const Layout<S, D>& layout) { return layout(coord); }

}  // namespace AscendC
