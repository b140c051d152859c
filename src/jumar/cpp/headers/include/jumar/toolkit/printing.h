// What stands in for the toolkit's functions that fill its runtime's buffer. See `cpp/vendor_printing.py`.
#pragma once

#ifdef __NPU_HOST__
#include <stdio.h>
#define jumar_print printf
namespace __asc_aicore { using ::printf; }
namespace __asc_simd_vf { using ::printf; }
namespace __asc_simt_vf { using ::printf; }
#else
// As `printf`, but a value that does not suit its conversion is shown all the same. The library's own messages have some.
extern "C" int jumar_print(const char* format, ...);
#endif
extern "C" void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) noexcept
    __attribute__((noreturn));

template <typename... T>
inline void __assert_fail_msg(const char* condition, const char* file, unsigned line, const char* function, T... text)
{
    jumar_print(text...);
    __assert_fail(condition, file, line, function);
}

namespace __asc_simt_vf {
template <typename Kind, typename... T> inline void simt_printf_impl(Kind, T... text) { jumar_print(text...); }
}

#ifndef __NPU_COMPILER_INTERNAL_PURE_SIMT__
namespace jumar {
inline uint8_t* print_buffer() { return (uint8_t*)1; }
}

namespace __asc_aicore {

template <typename Kind, typename... T> inline void printf_impl_common(Kind, T... text) { jumar_print(text...); }

inline void asc_time_stamp_impl(uint32_t label, uint64_t time)
{
    jumar_print("desc_id is %u, timeStamp is %llu (simulator steps, not cycles)\n", label, time);
}

template <auto memory, typename T, typename Pointer>
inline void asc_dump_local_impl(Pointer tensor, uint32_t label, uint32_t count, const uint32_t* shape, uint32_t rank)
{
#if !defined(ASCENDC_DUMP) || ASCENDC_DUMP
    const auto dim = [=](uint32_t axis) { return shape && axis < rank ? shape[axis] : 1; };
    jumar_dump(tensor, label, count, shape ? rank : 0, dim(0), dim(1), dim(2), dim(3), dim(4), dim(5), dim(6), dim(7));
#endif
}

}  // namespace __asc_aicore

inline uint64_t __get_entry_sys_cnt() { return 0; }
#endif

// A vector function prints directly, so nothing has to be carried out of UB after it.
inline void AscVFDebugInitUb() {}
inline bool AscVFDebugTransferUb() { return false; }
