// Tells the simulator which struct an operator's tiling data is, so that it can compare the kernel's with that.
#pragma once

namespace jumar::host {

// A text that ends in "[T = name]". Asking for the size has the compiler report the struct's layout.
template <typename T> const char* name_in() { return sizeof(T) ? __PRETTY_FUNCTION__ : ""; }

#ifdef JUMAR_OPERATOR
void note_tiling(const void* address, const char* name);
// For REGISTER_TILING_DATA_CLASS. The user is an operator, or an operator and a key, as in "Add_2".
bool register_tiling(const char* user, const char* name);
#else
inline void note_tiling(const void*, const char*) {}
inline bool register_tiling(const char*, const char*) { return true; }
#endif

}  // namespace jumar::host

#define JUMAR_JOIN_(first, second) first##second
#define JUMAR_JOIN(first, second) JUMAR_JOIN_(first, second)
// Declares a variable that exists for the sake of its initialiser.
#define JUMAR_AT_START [[maybe_unused]] static const auto JUMAR_JOIN(jumar_at_start_, __COUNTER__)
