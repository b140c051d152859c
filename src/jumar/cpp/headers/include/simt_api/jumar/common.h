// Barriers, warps and atomics, under the names of the SIMT API.
#pragma once

#include "jumar/macros.h"

#define __SIMT_DEVICE_FUNCTIONS_DECL__

inline void asc_syncthreads() { __sync_workitems(); }
inline void asc_threadfence() { __threadfence(); }
inline void asc_threadfence_block() { __threadfence_block(); }
inline void asc_nop() {}

inline int32_t asc_all(int32_t predicate) { return __all(predicate); }
inline int32_t asc_any(int32_t predicate) { return __any(predicate); }
inline uint32_t asc_ballot(int32_t predicate) { return __ballot(predicate); }
inline uint32_t asc_activemask() { return __activemask(); }

#define JUMAR_SHUFFLE(name, builtin)                                                                                  \
    template <typename T> inline T name(T value, int32_t lane, int32_t width = warpSize)                              \
    {                                                                                                                 \
        return builtin(value, lane, width);                                                                           \
    }
JUMAR_SHUFFLE(asc_shfl, __shfl)
JUMAR_SHUFFLE(asc_shfl_up, __shfl_up)
JUMAR_SHUFFLE(asc_shfl_down, __shfl_down)
JUMAR_SHUFFLE(asc_shfl_xor, __shfl_xor)

#define JUMAR_OF_ONE(name, builtin)                                                                                   \
    template <typename T> inline auto name(T value) -> decltype(builtin(value)) { return builtin(value); }
JUMAR_OF_ONE(asc_reduce_add, __reduce_add)
JUMAR_OF_ONE(asc_reduce_max, __reduce_max)
JUMAR_OF_ONE(asc_reduce_min, __reduce_min)
JUMAR_OF_ONE(asc_ldca, __ldg)
JUMAR_OF_ONE(asc_ldcg, __ldg)
template <typename T> inline void asc_stcg(T* address, jumar::Same<T> value) { __stg(address, value); }
template <typename T> inline void asc_stwt(T* address, jumar::Same<T> value) { __stg(address, value); }

#define JUMAR_ON_ADDRESS(name, builtin)                                                                               \
    template <typename P, typename V> inline auto name(P* address, V value) { return builtin(address, value); }
JUMAR_ON_ADDRESS(asc_atomic_add, atomicAdd)
JUMAR_ON_ADDRESS(asc_atomic_sub, atomicSub)
JUMAR_ON_ADDRESS(asc_atomic_max, atomicMax)
JUMAR_ON_ADDRESS(asc_atomic_min, atomicMin)
JUMAR_ON_ADDRESS(asc_atomic_and, atomicAnd)
JUMAR_ON_ADDRESS(asc_atomic_or, atomicOr)
JUMAR_ON_ADDRESS(asc_atomic_xor, atomicXOr)
JUMAR_ON_ADDRESS(asc_atomic_inc, atomicInc)
JUMAR_ON_ADDRESS(asc_atomic_dec, atomicDec)
JUMAR_ON_ADDRESS(asc_atomic_exch, atomicExch)
template <typename P, typename C, typename V> inline auto asc_atomic_cas(P* address, C expected, V value)
{
    return atomicCAS(address, expected, value);
}

#define JUMAR_MAKERS(T, stem)                                                                                         \
    inline stem##2 make_##stem##2(T x, T y) { return {x, y}; }                                                        \
    inline stem##3 make_##stem##3(T x, T y, T z) { return {x, y, z}; }                                                \
    inline stem##4 make_##stem##4(T x, T y, T z, T w) { return {x, y, z, w}; }
JUMAR_EACH_ELEMENT(JUMAR_MAKERS)
