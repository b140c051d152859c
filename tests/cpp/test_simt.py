"""Pure SIMT kernels, launched from Python."""

import contextlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jumar
from examples import cpp_histogram

SOURCE = r"""
#include "simt_api/asc_simt.h"
#include "simt_api/asc_fp16.h"
#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(places, uint32_t* out) {
    const dim3 block = blockIdx;
    uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    uint32_t number = (block.z * gridDim.y + block.y) * gridDim.x + block.x;
    uint32_t* row = out + (number * blockDim.x * blockDim.y * blockDim.z + thread) * 8;
    row[0] = threadIdx.x, row[1] = threadIdx.y, row[2] = threadIdx.z, row[3] = laneid();
    row[4] = block.x, row[5] = block.y, row[6] = block.z, row[7] = gridDim.z;
}

__aicore__ inline float block_sum(float* partial, float value) {
    value = asc_reduce_add(value);
    if (laneid() == 0) partial[threadIdx.x / warpSize] = value;
    asc_syncthreads();
    float total = 0;
    for (uint32_t warp = 0; warp < blockDim.x / warpSize; ++warp) total += partial[warp];
    asc_syncthreads();
    return total;
}

KERNEL(centre_rows, float* out, const float* x, int rows, int width) {
    extern __ubuf__ float line[];
    __ubuf__ float partial[32];
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        float sum = 0;
        for (int i = threadIdx.x; i < width; i += blockDim.x) sum += line[i] = x[row * width + i];
        const float mean = block_sum(partial, sum) / width;
        for (int i = threadIdx.x; i < width; i += blockDim.x) out[row * width + i] = line[width - 1 - i] - mean;
        asc_syncthreads();
    }
}

KERNEL(control, int32_t* out, const int32_t* x, int32_t n) {
    if (THREAD >= n) return;
    int32_t value = x[THREAD], steps = 0;
    while (value != 1) value = value % 2 ? 3 * value + 1 : value / 2, ++steps;
    uint16_t i = 0;
    for (; i < uint16_t(steps); ++i) {
        if (i % 3 == 1) continue;
        if (value > 200) break;
        for (int j = i; j < 9; j += 4) value += j;
    }
    switch (steps % 4) {
        case 0: value += 1000;
        case 1: value += 2000; break;
        case 2: return;
    }
    do value += 7; while (value % 5);
    out[THREAD] = value * 1000 + i;
}

struct Shape { int32_t sizes[4]; int32_t rank; int32_t calls; };
constexpr int32_t PRIMES[] = {2, 3, 5, 7, 11};
struct Pair { int64_t key; float value; int32_t tag; };

KERNEL(variables, int32_t* out, Shape shape, Shape changed, Pair* to, const Pair* from) {
    __ubuf__ int32_t shared[64];
    int32_t squares[8], cubes[8] = {};
    for (int i = 0; i < 8; ++i) squares[i] = i * i + THREAD, cubes[i] += i * i * i;
    shared[threadIdx.x] = -THREAD;
    changed.sizes[THREAD % 4] += THREAD;
    const int32_t* choices[] = {squares + 2, cubes + 3, shared + threadIdx.x, PRIMES + 4, &from->tag};
    out[THREAD * 4] = *choices[THREAD % 5];
    out[THREAD * 4 + 1] = shape.sizes[THREAD % shape.rank] * PRIMES[THREAD % 5];
    out[THREAD * 4 + 2] = changed.sizes[THREAD / 2 % 4];
    out[THREAD * 4 + 3] = squares[THREAD % 8];
    to[THREAD] = from[63 - THREAD];
}

KERNEL(warps, int32_t* out, const int32_t* x) {
    int32_t value = x[THREAD], *row = out + THREAD * 10;
    row[0] = asc_shfl(value, 3, 8), row[1] = asc_shfl_up(value, 2), row[2] = asc_shfl_down(int64_t(value), 5);
    row[3] = asc_shfl_xor(half2{half(value), 1}, 1).x, row[4] = asc_reduce_max(value);
    row[5] = __popc(asc_ballot(value > 50) & lanemask_lt()), row[6] = asc_any(value == 7) + 2 * asc_all(value >= 0);
    if (value % 2) row[7] = asc_activemask(), row[8] = asc_reduce_min(uint32_t(value));
    row[9] = asc_activemask();
}

KERNEL(atomics, int32_t* whole, uint32_t* round, float* real, half2* pair, uint32_t* tickets) {
    __ubuf__ int32_t count;
    if (threadIdx.x == 0) count = 0;
    asc_syncthreads();
    asc_atomic_sub(&count, 2);
    asc_syncthreads();
    if (threadIdx.x == 0) asc_atomic_add(whole, count);
    asc_atomic_max(whole + 1, int(THREAD) - 5), asc_atomic_min(whole + 2, int(THREAD) - 5);
    asc_atomic_or(whole + 3, 1 << THREAD % 7), asc_atomic_and(whole + 4, ~(1 << THREAD % 7));
    asc_atomic_xor(whole + 5, THREAD * THREAD), asc_atomic_exch(whole + 6, 9);
    if (asc_atomic_cas(whole + 7, 0, 1) == 0) asc_atomic_add(whole + 8, 1);
    asc_atomic_inc(round, 9), asc_atomic_dec(round + 1, 9), asc_atomic_max(round + 2, -1 - THREAD);
    tickets[asc_atomic_add(round + 3, 1)] = THREAD;
    asc_atomic_add(real, 0.5f), asc_atomic_add(pair, half2{1, -2});
}

KERNEL(vectors, float4* out, half2* halves, const float4* x) {
    const float4 v = asc_ldcg(x + THREAD);
    asc_stcg(out + THREAD, v * make_float4(1, 2, 3, 4) + v.wzyx);
    const half2 pair = __float22half2_rz(make_float2(v.x, v.y));
    halves[THREAD] = __hmaxx2(-pair / half2{2, 4}, __hgtx2(pair, half2{}));
}

KERNEL(bits, uint64_t* out, const uint64_t* x) {
    const uint64_t a = x[THREAD], b = x[THREAD ^ 1];
    uint64_t* row = out + THREAD * 8;
    row[0] = __umul64hi(a, b), row[1] = __mul64hi(a, b), row[2] = __umulhi(a, b), row[3] = __brev(a);
    row[4] = __brev(uint32_t(a)), row[5] = __clz(int(a >> b % 64)), row[6] = __ffs(int64_t(a << b % 64));
    row[7] = __byte_perm(a, a >> 32, 0x7403);
}

KERNEL(speaks, int32_t limit) {
    if (threadIdx.x % 32 == 1) printf("%s %u of %d: %.1f\n", "thread", threadIdx.x, limit, threadIdx.x * 0.5f);
    assert(threadIdx.x < limit);  // speaks
}

extern "C" __global__ __launch_bounds__(2048) void wide(int32_t* out) { out[threadIdx.x] = 1; }

KERNEL(races, float* out) {
    __ubuf__ float tile[64];
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = tile[63 - threadIdx.x];  // races
}
KERNEL(collides, float* out) {
    out[threadIdx.x / 2] = threadIdx.x;  // collides
}
KERNEL(unset_array, float* out) {
    float own[4];
    for (int i = 0; i < 3; ++i) own[i] = i;
    out[threadIdx.x] = own[threadIdx.x % 4];  // unset_array
}
KERNEL(unset_number, float* out) {
    float value;
    if (threadIdx.x < 40) value = out[threadIdx.x];
    out[threadIdx.x] = value;  // unset_number
}
KERNEL(unset_ub, float* out) {
    __ubuf__ float tile[64];
    if (threadIdx.x) tile[threadIdx.x] = 1;
    out[threadIdx.x] = tile[threadIdx.x];  // unset_ub
}
KERNEL(past_dynamic, float* out) {
    extern __ubuf__ float line[];
    line[threadIdx.x + 8] = 1;  // past_dynamic
}
KERNEL(past_array, float* out) {
    float own[4] = {};
    own[threadIdx.x / 8] = 1;  // past_array
    out[threadIdx.x] = own[0];
}
KERNEL(past_end, float* out) {
    out[threadIdx.x + 1] = 0;  // past_end
}

KERNEL(waits_for_ever, float* out) {
    volatile __ubuf__ int32_t word;
    if (threadIdx.x == 0) word = 0;
    asc_syncthreads();
    if (threadIdx.x == 32) word = 1;
    while (word == 0) {}  // waits_for_ever
}
int32_t counter;
KERNEL(changes_a_global, float* out) { ++counter; }

KERNEL(last_block_sums, float* out, float* partial, uint32_t* arrived, bool fenced) {
    __ubuf__ bool is_last;
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = blockIdx.x;
        if (fenced) asc_threadfence();
        is_last = asc_atomic_add(arrived, 1) == gridDim.x - 1;
    }
    asc_syncthreads();
    if (is_last && threadIdx.x >= 32 && threadIdx.x - 32 < gridDim.x) asc_atomic_add(out, partial[threadIdx.x - 32]);
}
KERNEL(warp_waits, int32_t* words, bool fenced) {
    if (threadIdx.x == 0) {
        words[0] = 7;
        if (fenced) asc_threadfence_block();
        words[1] = 1;
    } else if (threadIdx.x == 32) {
        while (*(volatile int32_t*)(words + 1) == 0) {}
        words[2] = words[0];
    }
}
"""
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def kernels(compile_cpp):
    return compile_cpp(SOURCE, chip="Ascend950PR", enable_simt=True)


def test_each_thread_knows_its_place(kernels):
    out = np.zeros((4, 3, 2, 2, 3, 7, 8), np.uint32)
    kernels.places[(2, 3, 4), (7, 3, 2)](out)
    bz, by, bx, z, y, x = np.indices(out.shape[:-1])
    expected = [x, y, z, ((z * 3 + y) * 7 + x) % 32, bx, by, bz, np.full_like(x, 4)]
    np.testing.assert_array_equal(out, np.stack(expected, -1))


def test_barriers_in_loops_with_static_and_dynamic_arrays(kernels):
    x = RANDOM.standard_normal((7, 300), np.float32)
    out = np.zeros_like(x)
    with jumar.check() as report:
        kernels.centre_rows[3, 96, x[0].nbytes](out, x, *x.shape)
    assert not report.findings
    np.testing.assert_allclose(out, x[:, ::-1] - x.mean(1, keepdims=True), atol=1e-5)


def control(value):
    steps = 0
    while value != 1:
        value, steps = 3 * value + 1 if value % 2 else value // 2, steps + 1
    for i in range(steps + 1):
        if i == steps or (i % 3 != 1 and value > 200):
            break
        value += sum(range(i, 9, 4)) * (i % 3 != 1)
    value += [3000, 2000, 0, 0][steps % 4] + 7
    while value % 5:
        value += 7
    return 0 if steps % 4 == 2 else value * 1000 + i


def test_threads_part_ways_and_meet_again(kernels):
    x = np.arange(1, 101, dtype=np.int32)
    out = np.zeros_like(x)
    kernels.control[2, 64](out, x, len(x))
    assert out.tolist() == [control(int(each)) for each in x]


def test_arrays_structs_and_pointers_to_any_memory(kernels):
    out, pairs = np.zeros((64, 4), np.int32), RANDOM.integers(0, 99, (64, 4), np.int32)
    copied, shape = np.zeros_like(pairs), np.array([4, 5, 6, 7, 3, 0], np.int32).tobytes()
    with jumar.check() as report:
        kernels.variables[1, 64](out, shape, shape, copied, pairs)
    assert not report.findings
    for t, row in enumerate(out.tolist()):
        chosen = [4 + t, 27, -t, 11, pairs[0, 3]][t % 5]
        changed = 4 + t // 2 % 4 + t * (t // 2 % 4 == t % 4)
        assert row == [chosen, (4 + t % 3) * [2, 3, 5, 7, 11][t % 5], changed, (t % 8) ** 2 + t]
    np.testing.assert_array_equal(copied, pairs[::-1])


def test_warp_operations(kernels):
    x, out = RANDOM.integers(0, 100, (3, 32), np.int32), np.zeros((3, 32, 10), np.int32)
    kernels.warps[1, 96](out, x)
    lane = np.arange(32)
    for values, got in zip(x, out, strict=True):
        odd, large = values % 2 == 1, values > 50
        sources = [lane // 8 * 8 + 3, np.where(lane < 2, lane, lane - 2), np.where(lane > 26, lane, lane + 5), lane ^ 1]
        expected = [*(values[each] for each in sources), values.max(), np.cumsum(large) - large, 2 + (7 in values)]
        expected += [odd * np.packbits(odd, bitorder="little").view(np.int32), odd * values[odd].min(), -1]
        np.testing.assert_array_equal(got.T, np.broadcast_arrays(*expected))


def test_atomics(kernels):
    whole, round_ = np.array([0, 0, 0, 0, -1, 0, 0, 0, 0], np.int32), np.zeros(4, np.uint32)
    real, pair, tickets = np.zeros(1, np.float32), np.zeros(2, np.float16), np.zeros(192, np.uint32)
    with jumar.check() as report:
        kernels.atomics[3, 64](whole, round_, real, pair, tickets)
    assert not report.findings
    assert whole.tolist() == [-384, 186, -5, 127, ~127, np.bitwise_xor.reduce(np.arange(192) ** 2), 9, 1, 1]
    assert (round_.tolist(), real[0], pair.tolist()) == ([2, 8, 2**32 - 1, 192], 96, [192, -384])
    assert sorted(tickets) == list(range(192))


def test_short_vectors(kernels):
    x = RANDOM.standard_normal((40, 4), np.float32)
    out, halves = np.zeros_like(x), np.zeros((40, 2), np.float16)
    kernels.vectors[1, 40](out, halves, x)
    np.testing.assert_array_equal(out, x * np.float32([1, 2, 3, 4]) + x[:, ::-1])
    pair = (x[:, :2].copy().view(np.uint32) & 0xFFFFE000).view(np.float32).astype(np.float16)
    np.testing.assert_array_equal(halves, np.maximum(-pair / np.float16([2, 4]), pair > 0))


def test_operations_on_bits(kernels):
    x, out = RANDOM.integers(0, 2**64, 64, np.uint64), np.zeros((64, 8), np.uint64)
    kernels.bits[1, 64](out, x)
    signed, low = x.view(np.int64).tolist(), 2**32
    for t, row in enumerate(out.tolist()):
        a, b = int(x[t]), int(x[t ^ 1])
        shifted, picked = (a << b % 64) % 2**64, bytes(x[t].tobytes()[at] for at in (3, 0, 4, 7))
        assert row[:3] == [a * b >> 64, (signed[t] * signed[t ^ 1] >> 64) % 2**64, (a % low) * (b % low) >> 32]
        assert row[3:5] == [int(f"{a:064b}"[::-1], 2), int(f"{a % low:032b}"[::-1], 2)]
        assert row[5:7] == [32 - ((a >> b % 64) % low).bit_length(), (shifted & -shifted).bit_length()]
        assert row[7] == int.from_bytes(picked, "little")


def test_printf_and_assert(kernels, capsys):
    kernels.speaks[1, 64](64)
    assert capsys.readouterr().out == "thread 1 of 64: 0.5\nthread 33 of 64: 16.5\n"
    with pytest.raises(jumar.KernelError, match=r"(?s)assertion failed: threadIdx.x < limit.*// speaks"):
        kernels.speaks[1, 64](63)


def test_a_launch_must_fit_its_bounds(kernels):
    out = np.zeros(2048, np.int32)
    kernels.wide[1, 2048](out)
    assert out.all()
    for launch, words in [
        ((1, 1025), "allows 1 to 1024"),
        (((256, 256), 1), "256 x 256 x 1 blocks"),
        ((1, 0), "0 thr"),
    ]:
        with pytest.raises(ValueError, match=words):
            kernels.speaks[launch](0)
    with pytest.raises(TypeError, match="blocks and threads"):
        kernels.speaks[8](0)
    with pytest.raises(jumar.KernelError, match="beside the cache of its threads"):
        kernels.speaks[1, 1, 220 << 10](1)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "race") for name in ("races", "collides")),
        *((name, "uninitialized") for name in ("unset_array", "unset_number", "unset_ub")),
        *((name, "out-of-bounds") for name in ("past_dynamic", "past_array", "past_end")),
    ],
)
def test_check_finds_the_line(kernels, name, kind):
    with jumar.check() as report, contextlib.suppress(jumar.KernelError):
        kernels[name][1, 64, 256](np.zeros(64, np.float32))
    assert any(each.kind == kind and f"// {name}" in str(each) for each in report.findings), report.findings


@pytest.mark.parametrize("fenced", [True, False])
def test_only_a_signal_after_a_fence_orders_threads(kernels, fenced):
    out, words = np.zeros(1, np.float32), np.zeros(3, np.int32)
    with jumar.check() as blocks:
        kernels.last_block_sums[10, 64](out, np.zeros(10, np.float32), np.zeros(1, np.uint32), fenced)
    with jumar.check() as warps:
        kernels.warp_waits[1, 64](words, fenced)
    for report in (blocks, warps):
        assert [each.kind for each in report.findings] == ["race"] * (not fenced)
    assert (out[0], words[2]) == (45, 7)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("waits_for_ever", r"(?s)neither later warps.*// waits_for_ever"),
        ("changes_a_global", "global variable counter"),
    ],
)
def test_what_threads_cannot_do_here_is_an_error(kernels, name, words):
    with pytest.raises(jumar.KernelError, match=words):
        kernels[name][1, 64](np.zeros(1, np.float32))


def test_the_example_checks_clean():
    with jumar.check() as report:
        cpp_histogram.main()
    assert (report.launches, report.findings) == (1, [])


def test_another_chip_names_those_that_have_threads(compile_cpp):
    with pytest.raises(jumar.CompileError, match=r"does not have SIMT threads; these chips do: .*950"):
        compile_cpp(SOURCE, chip="Ascend910B1", enable_simt=True)


MAIN = """
#include <cstdio>
#include "acl/acl.h"
int main() {
    float values[128], *in, *out;
    for (int i = 0; i < 128; ++i) values[i] = i;
    aclInit(nullptr), aclrtSetDevice(0);
    for (float** each : {&in, &out}) aclrtMalloc((void**)each, sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(in, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE);
    reverse<<<dim3(2), 64, 256, nullptr>>>(out, in);
    aclrtSynchronizeDevice();
    aclrtMemcpy(values, sizeof(values), out, sizeof(values), ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g %g %g", values[0], values[63], values[64]);
}
"""


@pytest.mark.skipif(shutil.which("g++") is None, reason="host code needs g++")
def test_the_manuals_kernel_runs_in_a_whole_program(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "ascendc-950.md").read_text()
    kernel = re.search(r"## SIMT threads.*?```cpp\n(.*?)```", page, re.S)[1]
    (path := tmp_path / "reverse.asc").write_text(f"#include <initializer_list>\n{kernel}{MAIN}")
    command = [sys.executable, "-m", "jumar", "run", "--chip", "Ascend950PR", "--enable-simt", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "63 0 127"), done.stderr
