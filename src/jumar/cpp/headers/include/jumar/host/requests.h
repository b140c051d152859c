// How C++ hands its arguments to the simulator: each as one word.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

extern "C" int64_t jumar_host_request(const char* name, const int64_t* words, int count);

namespace jumar::host {

template <typename T, typename = void> inline constexpr bool is_text = false;
template <typename T> inline constexpr bool is_text<T, decltype(void(&T::c_str))> = true;
template <typename T, typename = void> inline constexpr bool is_shape = false;
template <typename T> inline constexpr bool is_shape<T, decltype(void(&T::jumar_view))> = true;
template <typename T>
inline constexpr bool is_float = std::is_convertible_v<T, double> && !std::is_integral_v<T> && !std::is_enum_v<T>;

// A float goes as a double's bits, and any other object by its address.
template <typename T> int64_t word(const T& value)
{
    if constexpr (is_text<T>) {
        return reinterpret_cast<int64_t>(value.c_str());
    } else if constexpr (is_shape<T>) {
        return reinterpret_cast<int64_t>(value.jumar_view());
    } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
        return reinterpret_cast<int64_t>(&value);
    } else if constexpr (is_float<T>) {
        const double wide = value;
        int64_t bits;
        std::memcpy(&bits, &wide, sizeof bits);
        return bits;
    } else {
        return (int64_t)value;
    }
}

template <typename... Arguments> int64_t request(const char* name, const Arguments&... arguments)
{
    const int64_t words[] = {word(arguments)..., 0};
    return jumar_host_request(name, words, sizeof...(arguments));
}

// The simulator holds its state, under its address.
class Object {
protected:
    Object() = default;
    Object(const Object& other) { *this = other; }
    Object& operator=(const Object& other) { return request("copy", this, &other), *this; }

private:
    [[maybe_unused]] char own_address_ = 0;
};

}  // namespace jumar::host
