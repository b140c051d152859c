// The Ascend 950's vector functions. The importer makes one of all that lies between jumar_enter and jumar_leave.
#pragma once

// Every call of such a function is put between the two when it is inlined.
#define __simd_vf__ JUMAR_NOTE("simd")
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __simt_vf__ JUMAR_NOTE("simt")
#define __callee__
#define __simt_callee__
#define __VEC_SCOPE__ if (::jumar::RegisterScope jumar_scope; true)

namespace jumar {

extern "C" {
// After `dimensions` come the numbers of threads along each. A SIMD function has none.
__attribute__((convergent)) void jumar_enter(int dimensions, ...) noexcept;
__attribute__((convergent)) void jumar_leave() noexcept;
}

struct RegisterScope {
    RegisterScope() { jumar_enter(0); }
    ~RegisterScope() { jumar_leave(); }
};

}  // namespace jumar

namespace cce {

struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
    // This keeps the calling convention from packing two members into a word, where constants would be lost.
    constexpr dim3(const dim3& other) : x(other.x), y(other.y), z(other.z) {}
    constexpr dim3& operator=(const dim3&) = default;
};

template <auto function, typename... Arguments> inline void async_invoke(dim3 threads, Arguments&&... arguments)
{
    jumar::jumar_enter(3, threads.x, threads.y, threads.z);
    function(arguments...);
    jumar::jumar_leave();
}

}  // namespace cce

using cce::dim3;

template <auto function, typename... Arguments> inline void asc_vf_call(Arguments&&... arguments)
{
    __VEC_SCOPE__ function(arguments...);
}
template <auto function, typename... Arguments> inline void asc_vf_call(dim3 threads, Arguments&&... arguments)
{
    cce::async_invoke<function>(threads, arguments...);
}

namespace AscendC {

template <auto function, typename... Arguments> inline void VF_CALL(Arguments&&... arguments)
{
    __VEC_SCOPE__ function(arguments...);
}

namespace Simt {

using Dim3 = cce::dim3;
template <auto function, typename... Arguments> inline void VF_CALL(Dim3 threads, Arguments&&... arguments)
{
    cce::async_invoke<function>(threads, arguments...);
}

}  // namespace Simt
}  // namespace AscendC
