"""Ordinary C++ in a kernel. Python works out what each result must be."""

import ml_dtypes
import numpy as np
import pytest

import jumar

SOURCE = r"""
#include "kernel_operator.h"
#define KERNEL(name) extern "C" __global__ __aicore__ void name(__gm__ int64_t* out, int32_t n)

KERNEL(loops) {
    int64_t total = 0;
    for (int i = 0; i < n; ++i) {
        if (i % 3 == 0) continue;
        for (int j = 0;; ++j) {
            if (j > i) break;
            if (total > 500) goto done;
            total += j;
        }
    }
done:
    do { total += 1000; } while (--n > 20);
    *out = total;
}

KERNEL(lifetimes) {
    int kept[4] = {n, n + 1, n + 2, n + 3}, total = 0;
    for (int i = 0;; ++i) {
        if (i >= n) break;
        int passing[4] = {-1, -2, -3, -4};
        total += passing[i & 3] * kept[i & 3];
    }
    *out = total;
}

KERNEL(cases) {
    int value = 0;
    switch (n) {
    case 0: value += 1; [[fallthrough]];
    case 1: case 7: value += 10; break;
    case 23: return;
    default: value = -n;
    }
    *out = value;
}

const int16_t SQUARES[] = {0, 1, 4, 9, 16, 25};
struct Pair { float low, high; };
struct Packed { uint8_t tag; uint32_t wide : 20; int32_t small : 5; };
__aicore__ inline Pair split(int n) { return {n * 0.5f, n * 2.0f}; }
template <typename F> __aicore__ inline int twice(F function, int n) { return function(function(n)); }
__aicore__ inline int negated(int n) { return -n; }
struct Base { int base = 3; __aicore__ int Get() const { return base; } };
struct Derived : Base { int rows[4][3]; __aicore__ ~Derived() { *last += 100000; } __gm__ int64_t* last; };

KERNEL(objects) {
    *out = 0;
    Derived object;
    object.last = out;
    for (int i = 0; i < 12; ++i) object.rows[i / 3][i % 3] = i * object.Get();
    Packed packed[2] = {};
    packed[n & 1].wide = n << 16;
    packed[n & 1].small = n;
    auto [low, high] = split(n);
    int (*function)(int) = negated;
    *out = object.rows[n % 4][n % 3] + SQUARES[n % 6] + int(low + high) + twice([&](int v) { return v + n; }, 1)
        + function(n) + packed[n & 1].wide + packed[n & 1].small;
}

KERNEL(pointers) {
    int64_t local[2] = {5, 6};
    int64_t* either = n % 2 ? local + 1 : out;
    *out = 40;
    *either += n;
    *out += local[1];
    __ubuf__ int32_t line[16];
    for (int i = 0; i < 16; ++i) line[i] = i * n;
    *out += reinterpret_cast<__ubuf__ uint8_t*>(line)[4] + line[n % 16];
}

KERNEL(integers) {
    const int32_t minus = -n - 1;
    *out = (minus / 4) + (minus % 4) * 10 + (uint32_t(minus) >> 28) * 100 + (minus >> 1) + int8_t(n * 20)
        + (uint32_t(minus) > 5u) + __builtin_popcount(n) + int64_t(uint16_t(minus));
}

struct Shape { uint16_t rows; float scale; int8_t signs[3]; };
struct Large { int64_t first; Shape shape; double last; };
extern "C" __global__ __aicore__ void by_value(
    __gm__ float* out, Shape small, Large large, half h, bfloat16_t b, bool on)
{
    out[0] = small.rows * small.scale + small.signs[2];
    out[1] = large.first + large.shape.scale + large.last;
    out[2] = h * half(3) + float(b) + on;
}

extern "C" __global__ __aicore__ void from_memory(__gm__ float* out, GM_ADDR tiling)
{
    Shape shape = *reinterpret_cast<__gm__ Shape*>(tiling);
    *out = shape.rows * shape.scale + shape.signs[1];
}

KERNEL(prints) { AscendC::printf("%s %d %u %.1f\n", "n is", -n, 4000000000u, 0.5f * n); }
"""


def loops(n):
    total = 0
    for j in (j for i in range(n) if i % 3 for j in range(i + 1)):
        if total > 500:
            break
        total += j
    return total + 1000 * max(n - 20, 1)


def lifetimes(n):
    return -sum((i % 4 + 1) * (n + i % 4) for i in range(n))


def cases(n):
    return {0: 11, 1: 10, 7: 10, 23: -77}.get(n, -n)


def objects(n):
    bits = (n << 16) % 2**20 + (n + 16) % 32 - 16
    return (n % 4 * 3 + n % 3) * 3 + (n % 6) ** 2 + int(2.5 * n) + 2 * n + 1 - n + bits + 100000


def pointers(n):
    return 46 + n + n % 256 + n % 16 * n


def integers(n):
    minus = -n - 1
    signed = -(-minus // 4) - (-minus % 4) * 10 + (minus >> 1) + (n * 20 + 128) % 256 - 128
    return (signed + 1500 + 1 + n.bit_count()) % 2**32 + minus % 2**16


@pytest.fixture(scope="module")
def module(compile_cpp):
    return compile_cpp(SOURCE)


@pytest.mark.parametrize("expected", [loops, lifetimes, cases, objects, pointers, integers])
def test_a_kernel_computes_what_cpp_says(module, expected):
    for n in (0, 1, 2, 7, 12, 23, 30):
        out = np.array([-77])
        module[expected.__name__][1](out, n)
        assert out[0] == expected(n), n


@pytest.mark.parametrize("name", ["loops", "objects", "pointers"])
def test_correct_code_checks_clean(module, name):
    with jumar.check() as report:
        module[name][1](np.zeros(1, np.int64), 7)
    assert not report.findings


def test_a_kernel_that_is_too_long_to_optimise(compile_cpp, monkeypatch):
    monkeypatch.setattr("jumar.sim.program._MOST_OPTIMISED_BRANCHES", 100)
    monkeypatch.setattr("jumar.sim.compile.llvm.jit._LONG_TEXT", 100)
    steps = "".join(f"if (n % {divisor} == 0) total += tally[{divisor % 2}]++;" for divisor in range(1, 211))
    source = f"__global__ __vector__ void f(int* tally, int n) {{ int total = 0; {steps} tally[2] = total; }}"
    compile_cpp(source).f[1](tally := np.zeros(3, np.int32), 2 * 3 * 5 * 7)
    assert tally.tolist() == [8, 8, 2 * sum(range(8))]


def test_structs_and_small_floats_are_passed_by_value(module):
    out = np.zeros(3, np.float32)
    small = {"rows": 100, "scale": 0.25, "signs": [1, 2, -3]}
    module.by_value[1](out, small, {"first": -5, "shape": small, "last": 2.0}, 1.5, ml_dtypes.bfloat16(8), on=True)
    assert out.tolist() == [22, -2.75, 13.5]


def test_bytes_are_copied_to_global_memory(module):
    out = np.zeros(1, np.float32)
    module.from_memory[1](out, np.array([3], "<u4").tobytes() + np.float32(1.5).tobytes() + bytes([0, 255, 0, 0]))
    assert out[0] == 3.5


def test_printf(module, capsys):
    module.prints[1](None, 3)
    assert "n is -3 4000000000 1.5\n" in capsys.readouterr().out


def test_a_core_that_only_waits_for_a_flag_is_still_started(compile_cpp):
    module = compile_cpp("""
        #include "kernel_operator.h"
        extern "C" __global__ __aicore__ void served(__gm__ int* out)
        {
            using namespace AscendC;
            if ASCEND_IS_AIC {
                InitConstValue(LocalTensor<half>(TPosition::A1, 0, 256), InitConstValueParams<half>(1, 1, 0, 0));
                CrossCoreSetFlag<2, PIPE_MTE2>(3);
            } else {
                CrossCoreWaitFlag(3);
                out[GetSubBlockIdx() * 16] = 7;
            }
        }
    """)
    module.served[1](out := np.zeros(32, np.int32))
    assert out[::16].tolist() == [7, 7]
