// What the vendor's compiler knows of the Ascend 950's threads: their indices, short vectors, atomics and arithmetic.
#pragma once

#define __launch_bounds__(threads, ...) __attribute__((annotate("jumar.bound=", int(threads))))
#define LAUNCH_BOUND(threads) __launch_bounds__(threads)
// A core's registers are shared out among its threads.
#define __maxnreg__(count) __launch_bounds__((count) <= 16 ? 2048 : (count) <= 32 ? 1024 : (count) <= 64 ? 512 : 256)

#define JUMAR_VECTOR(T, name, lanes) typedef T name __attribute__((ext_vector_type(lanes)));
#define JUMAR_EACH_ELEMENT(X)                                                                                         \
    X(signed char, char) X(unsigned char, uchar) X(short, short) X(unsigned short, ushort) X(int, int)                \
    X(unsigned, uint) X(long, long) X(unsigned long, ulong) X(long long, longlong) X(unsigned long long, ulonglong)   \
    X(float, float)
#define JUMAR_VECTORS(T, stem) JUMAR_VECTOR(T, stem##2, 2) JUMAR_VECTOR(T, stem##3, 3) JUMAR_VECTOR(T, stem##4, 4)
JUMAR_EACH_ELEMENT(JUMAR_VECTORS)
JUMAR_VECTOR(half, half2, 2)
JUMAR_VECTOR(bfloat16_t, bfloat16x2_t, 2)

namespace jumar {

extern "C" {
uint32_t jumar_index(const char* name, int axis) noexcept;
int jumar_atomic(const char* operation, int dtype, ...) noexcept;
}

#define JUMAR_INDEX(name)                                                                                             \
    struct name##_t {                                                                                                 \
        __declspec(property(get = along_x)) uint32_t x;                                                               \
        __declspec(property(get = along_y)) uint32_t y;                                                               \
        __declspec(property(get = along_z)) uint32_t z;                                                               \
        static uint32_t along_x() { return jumar_index(#name, 0); }                                                   \
        static uint32_t along_y() { return jumar_index(#name, 1); }                                                   \
        static uint32_t along_z() { return jumar_index(#name, 2); }                                                   \
        operator dim3() const { return {along_x(), along_y(), along_z()}; }                                           \
    };
JUMAR_INDEX(threadIdx)
JUMAR_INDEX(blockIdx)
JUMAR_INDEX(blockDim)
JUMAR_INDEX(gridDim)

// It is named here, before a C++ library can take the name of the trait for itself.
template <typename T> using Unsigned = __make_unsigned(T);

// What a pointer into any memory points to.
template <typename T> T element_of(const volatile T*);
template <typename T> T element_of(const volatile __ubuf__ T*);
template <typename P> using PointedTo = decltype(element_of(static_cast<P*>(nullptr)));

template <typename T> inline constexpr bool is_pair = __is_same(T, half2) || __is_same(T, bfloat16x2_t);
template <typename T> inline auto as_scalar(T value)
{
    if constexpr (is_pair<T>) {
        return __builtin_bit_cast(uint32_t, value);
    } else {
        return value;
    }
}

template <typename P, typename T = PointedTo<P>>
inline T atomic(const char* operation, P* address, Same<T> value, Same<T> expected = {})
{
    using Word = decltype(as_scalar(value));
    static_assert(code<Word> >= 0 && sizeof(T) > 1, "an atomic works on a number of 16, 32 or 64 bits");
    const int call = jumar_atomic(operation, code<Word>, address, as_scalar(value), as_scalar(expected));
    return __builtin_bit_cast(T, result<Word>(call, 0));
}

template <typename P, typename Next, typename T = PointedTo<P>> inline T atomic_update(P* address, Next next)
{
    T guess{};
    for (T seen; as_scalar(seen = atomic("cas", address, next(guess), guess)) != as_scalar(guess);) guess = seen;
    return guess;
}

}  // namespace jumar

inline constexpr jumar::threadIdx_t threadIdx;
inline constexpr jumar::blockIdx_t blockIdx;
inline constexpr jumar::blockDim_t blockDim;
inline constexpr jumar::gridDim_t gridDim;
inline constexpr int32_t warpSize = 32;

extern "C" long clock() noexcept;

inline int32_t laneid() { return jumar::jumar_index("laneid", 0); }
inline int32_t lanemask_eq() { return 1u << laneid(); }
inline int32_t lanemask_lt() { return (1u << laneid()) - 1; }
inline int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
inline int32_t lanemask_gt() { return ~lanemask_le(); }
inline int32_t lanemask_ge() { return ~lanemask_lt(); }
inline int32_t __uni(int32_t predicate) { return __all(predicate) || !__any(predicate); }

// A pair of 16-bit floats crosses as one word.
#define JUMAR_SHUFFLE_OF_PAIRS(name)                                                                                  \
    inline half2 name(half2 value, int lane, int width)                                                               \
    {                                                                                                                 \
        return __builtin_bit_cast(half2, name(jumar::as_scalar(value), lane, width));                                 \
    }                                                                                                                 \
    inline bfloat16x2_t name(bfloat16x2_t value, int lane, int width)                                                 \
    {                                                                                                                 \
        return __builtin_bit_cast(bfloat16x2_t, name(jumar::as_scalar(value), lane, width));                          \
    }
JUMAR_SHUFFLE_OF_PAIRS(__shfl)
JUMAR_SHUFFLE_OF_PAIRS(__shfl_up)
JUMAR_SHUFFLE_OF_PAIRS(__shfl_down)
JUMAR_SHUFFLE_OF_PAIRS(__shfl_xor)

#define JUMAR_ATOMIC(name, operation, of_pairs)                                                                       \
    template <typename P, typename V, typename T = jumar::PointedTo<P>> inline T name(P* address, V value)              \
    {                                                                                                                 \
        if constexpr (jumar::is_pair<T>) {                                                                            \
            return jumar::atomic_update(address, [value](T old) { return of_pairs; });                                \
        } else {                                                                                                      \
            return jumar::atomic(operation, address, value);                                                          \
        }                                                                                                             \
    }
JUMAR_ATOMIC(atomicAdd, "add", old + value)
JUMAR_ATOMIC(atomicMax, "max", __builtin_elementwise_maxnum(old, value))
JUMAR_ATOMIC(atomicMin, "min", __builtin_elementwise_minnum(old, value))
JUMAR_ATOMIC(atomicAnd, "and", old & value)
JUMAR_ATOMIC(atomicOr, "or", old | value)
JUMAR_ATOMIC(atomicXOr, "xor", old ^ value)
JUMAR_ATOMIC(atomicExch, "exchange", value)
template <typename P, typename V, typename T = jumar::PointedTo<P>> inline T atomicSub(P* address, V value)
{
    return atomicAdd(address, T(-T(value)));
}
template <typename P, typename C, typename V> inline auto atomicCAS(P* address, C expected, V value)
{
    return jumar::atomic("cas", address, value, expected);
}
// These two count round and round, from 0 to `last`.
template <typename P, typename T = jumar::PointedTo<P>> inline T atomicInc(P* address, jumar::Same<T> last)
{
    return jumar::atomic_update(address, [last](T old) { return old >= last ? T(0) : T(old + 1); });
}
template <typename P, typename T = jumar::PointedTo<P>> inline T atomicDec(P* address, jumar::Same<T> last)
{
    return jumar::atomic_update(address, [last](T old) { return old == 0 || old > last ? last : T(old - 1); });
}

// The threads' cache is not simulated, so these hints change nothing.
enum class L1CacheType { NON_CACHEABLE, CACHEABLE };
enum class LD_L2CacheType { L2_CACHE_HINT_NORMAL_FV };
enum class ST_L2CacheType { L2_CACHE_HINT_NORMAL_FV };
template <LD_L2CacheType = {}, L1CacheType = {}, typename T> inline T __ldg(const T* address) { return *address; }
template <ST_L2CacheType = {}, L1CacheType = {}, typename T> inline void __stg(T* address, jumar::Same<T> value)
{
    *address = value;
}

#ifdef __NPU_COMPILER_INTERNAL_PURE_SIMT__
// Here every pointer may lead to any memory, and an array of UB is known by its section.
#undef __ubuf__
#define __ubuf__
#undef __global__
#define __global__ JUMAR_NOTE("global") JUMAR_NOTE("simt") __attribute__((used))
#ifdef __NPU_DEVICE__
#undef JUMAR_IN_UB
#define JUMAR_IN_UB __attribute__((section("jumar.ub")))
#endif

// The top bits of a plain pointer name its memory.
inline unsigned __isUbuf(const void* pointer) { return uint64_t(pointer) >> 40 == jumar::ub_tag >> 40; }
inline unsigned __isLocal(const void* pointer) { return uint64_t(pointer) >> 40 == jumar::private_tag >> 40; }
inline unsigned __isGlobal(const void* pointer) { return !__isUbuf(pointer) && !__isLocal(pointer); }
inline size_t __cvta_generic_to_global(const void* pointer) { return size_t(pointer); }
inline size_t __cvta_generic_to_ubuf(const void* pointer) { return size_t(pointer) - jumar::ub_tag; }
inline size_t __cvta_generic_to_local(const void* pointer) { return size_t(pointer) - jumar::private_tag; }
inline void* __cvta_global_to_generic(size_t address) { return (void*)address; }
inline void* __cvta_ubuf_to_generic(size_t address) { return (void*)(address + jumar::ub_tag); }
inline void* __cvta_local_to_generic(size_t address) { return (void*)(address + jumar::private_tag); }

namespace jumar {

extern "C" void jumar_host_launch_threads(const dim3* shapes, size_t dynamic_bytes, const void* stream);
inline void launch(dim3 blocks, dim3 threads, size_t dynamic_bytes = 0, const void* stream = nullptr)
{
    const dim3 shapes[] = {blocks, threads};
    jumar_host_launch_threads(shapes, dynamic_bytes, stream);
}

}  // namespace jumar
#endif
