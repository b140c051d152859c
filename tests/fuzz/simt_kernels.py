"""Random SIMT kernels in C++, as wild as those of `cpp_kernels`. Each is a `__simt_vf__` function or a pure kernel."""

import random

from tests.fuzz import cpp_kernels

PRELUDE = """#include "simt_api/asc_fp16.h"
const int16_t TABLE[5] = {1, 2, 3, 4, 5};
struct Triple { int32_t parts[3]; };
#define ME int64_t(threadIdx.x)
template <typename T> __simt_callee__ inline T* Astray(const void* start, int64_t bytes) {
    return reinterpret_cast<T*>(reinterpret_cast<int64_t>(start) + bytes);
}
"""
PARAMETERS = "__gm__ int64_t* k, __gm__ uint8_t* x, __gm__ uint8_t* y"
CHOICES = cpp_kernels.CHOICES | {
    "A": ["int32_t", "uint64_t", "float", "half"],
    "SPACE": ["__gm__", "__ubuf__", "__ubuf__", "__cbuf__"],
    "BASE": ["stack", "stack", "x", "y", "TABLE", "nullptr", "(void*)tile"],
    "N": ["$", "($ + ME)", "($ * ME)", "($ ^ ME)", "(ME & 3)", "(ME < $ ? $ : 0)"],
}
STATEMENTS = [
    "*(SPACE T*)N = N;",
    "sum += *(SPACE T*)N;",
    "*Astray<T>(BASE, N) = N;",
    "sum += *Astray<T>(BASE, N);",
    "**Astray<T*>(BASE, N) = N;",
    "*(N & 1 ? (int*)stack + N : (int*)y + N) = 1;",
    "((T*)y)[N] = ((T*)x)[N];",
    "((float4*)y)[N] += ((float4*)x)[N];",
    "((Triple*)y)[N] = ((Triple*)stack)[N];",
    "((T*)stack)[N] = N; sum += ((T*)stack)[N] + TABLE[N];",
    "tile[N] = 1; asc_syncthreads(); sum += tile[N];",
    "__builtin_memset(Astray<char>(BASE, N), 1, N & 63);",
    "__builtin_memmove(Astray<char>(BASE, N), Astray<char>(BASE, N), N & 63);",
    "sum += asc_atomic_add(Astray<A>(BASE, N), N);",
    "asc_threadfence(); sum += asc_atomic_cas((__ubuf__ A*)N, N, N);",
    "sum += asc_shfl(sum + ME, N, N) + asc_shfl_up(ME, N) + asc_ballot(N);",
    "sum += N / N + I(N) % I(N | 1) + (N << N) + int(ldexpf(N, N)) + __float2int_rn(jnf(N & 7, N));",
    "if (N > 2) return; asc_syncthreads();",
]
WRAPPERS = ["{}", "{}", "if (N > 1) {{ {} }}", "for (int i = 0; i < (N & 3); ++i) {{ {} }}"]


def kernel(seed, is_pure):
    rng = random.Random(seed)
    lines = (rng.choice(WRAPPERS).format(rng.choice(STATEMENTS)) for _ in range(2))
    body = "".join(f"    {cpp_kernels.filled(line, rng, CHOICES)}\n" for line in lines)
    body = f"    __ubuf__ int32_t tile[64];\n    int64_t stack[6] = {{}}, sum = 0;\n{body}    y[ME] = sum + stack[1];\n"
    if is_pure:
        return f'extern "C" __global__ void kernel{seed}({PARAMETERS}) {{\n{body}}}\n'
    start = cpp_kernels.filled(f"asc_vf_call<threads{seed}>(dim3($ + 31, 1 + ($ & 1)), k, x, y);", rng, CHOICES)
    function = f"__simt_vf__ inline void threads{seed}({PARAMETERS}) {{\n{body}}}\n"
    return f'{function}extern "C" __global__ __aicore__ void kernel{seed}({PARAMETERS}) {{ {start} }}\n'


def source(seeds, is_pure):
    return PRELUDE + "".join(kernel(seed, is_pure) for seed in seeds)
