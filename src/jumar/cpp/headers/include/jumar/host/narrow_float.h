// A 16-bit float for host code, with any compiler. Arithmetic on two of them rounds to 16 bits, and any other is a float's.
#pragma once

#include <cstdint>
#include <type_traits>

namespace jumar::host {

template <uint16_t (*narrow)(float), float (*widen)(uint16_t)> struct NarrowFloat {
    uint16_t val = 0;

    NarrowFloat() = default;
    template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
    NarrowFloat(T value) : val(narrow(static_cast<float>(value)))
    {
        // A large integer, such as RAND_MAX, becomes the largest finite number.
        if (std::is_integral_v<T> && widen(val) - widen(val) != 0) --val;
    }
    operator float() const { return widen(val); }

    template <typename T> using IfNarrow = std::enable_if_t<std::is_same_v<T, NarrowFloat>, T>;
    template <typename T> IfNarrow<T> operator+(T other) const { return float(*this) + float(other); }
    template <typename T> IfNarrow<T> operator-(T other) const { return float(*this) - float(other); }
    template <typename T> IfNarrow<T> operator*(T other) const { return float(*this) * float(other); }
    template <typename T> IfNarrow<T> operator/(T other) const { return float(*this) / float(other); }

    NarrowFloat& operator+=(float other) { return *this = *this + other; }
    NarrowFloat& operator-=(float other) { return *this = *this - other; }
    NarrowFloat& operator*=(float other) { return *this = *this * other; }
    NarrowFloat& operator/=(float other) { return *this = *this / other; }
};

}  // namespace jumar::host
