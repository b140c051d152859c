"""Threads of a T.SimtVF: where they part ways, where they meet, and what each keeps."""

import math

import numpy as np
import pytest
import tilelang
import tilelang.ascend.language as T
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import jumar

quick = settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])


def npu(values, dtype=torch.int32):
    return torch.tensor(values, dtype=dtype).npu()


@tilelang.jit(out_idx=-1, pass_configs={"tl.enable_auto_schedule": False})
def collatz():
    @T.prim_func
    def steps_to_one(starts: T.Tensor((45,), "int32"), limit: T.int32, out: T.Tensor((45, 2), "int32")):
        with T.Kernel(1), T.SimtVF(threads=45):
            me = T.get_thread_binding()
            value = T.alloc_var("int32")
            steps = T.alloc_var("int32")
            odd_sum = T.alloc_var("int32")
            value = starts[me]
            while value != 1:
                if steps >= limit:
                    T.loop_break()
                if value % 2 == 0:  # noqa: SIM108
                    value = value // 2
                else:
                    value = value * 3 + 1
                steps = steps + 1
            for i in T.serial(starts[me] % 7):
                odd_sum = odd_sum + 2 * i + 1
            out[me, 0] = steps
            out[me, 1] = odd_sum

    return steps_to_one


@quick
@given(st.lists(st.integers(1, 2000), min_size=45, max_size=45), st.integers(0, 200))
def test_each_thread_runs_its_own_loops(starts, limit):
    def steps(value):
        count = 0
        while value != 1 and count < limit:
            value, count = value // 2 if value % 2 == 0 else value * 3 + 1, count + 1
        return count

    assert collatz()(npu(starts), limit).tolist() == [[steps(start), (start % 7) ** 2] for start in starts]


@tilelang.jit(out_idx=-1)
def scan():
    @T.prim_func
    def prefix_sums(x: T.Tensor((96,), "int32"), rounds: T.Tensor((1,), "int32"), out: T.Tensor((96,), "int32")):
        with T.Kernel(1):
            sums = T.alloc_shared((96,), "int32")
            T.copy(x, sums)
            with T.SimtVF(threads=96):
                me = T.get_thread_binding()
                left = T.alloc_var("int32")
                for level in T.serial(rounds[0]):
                    left = T.if_then_else(me >= 1 << level, sums[me - (1 << level)], 0)
                    T.sync_threads()
                    sums[me] = sums[me] + left
                    T.sync_threads()
            T.copy(sums, out)

    return prefix_sums


@pytest.mark.parametrize("rounds", [0, 3, 7])
def test_barriers_in_a_loop_whose_length_is_loaded(rounds):
    x = np.random.default_rng(0).integers(-50, 50, 96)
    expected = [x[max(0, i + 1 - 2**rounds) : i + 1].sum() for i in range(96)]
    assert scan()(npu(x), npu([rounds])).tolist() == expected


def test_loaded_values_outlive_barriers_in_branches():
    @T.prim_func
    def rotate(x: T.Tensor((64,), "int32"), flip: T.Tensor((1,), "int32"), out: T.Tensor((64,), "int32")):
        with T.Kernel(1):
            board = T.alloc_shared((64,), "int32")
            with T.SimtVF(threads=64):
                me = T.get_thread_binding()
                mine = x[me]
                board[me] = mine * 2
                if flip[0] > 0:
                    T.sync_threads()
                    out[me] = board[63 - me] + mine
                else:
                    T.sync_threads()
                    out[me] = board[(me + 40) % 64] - mine

    kernel, x = tilelang.compile(rotate, out_idx=-1), torch.arange(64, dtype=torch.int32) ** 2
    assert torch.equal(kernel(x.npu(), npu([1])).cpu(), 2 * x.flip(0) + x)
    assert torch.equal(kernel(x.npu(), npu([0])).cpu(), 2 * x.roll(-40) - x)


@pytest.mark.parametrize(("rows", "columns", "threads", "dim"), [(4, 256, 256, 1), (8, 16, 128, 0), (6, 5, 30, 0)])
def test_reductions_of_fragments(rows, columns, threads, dim):
    kept = (rows, columns)[1 - dim]

    @T.prim_func
    def reduce(x: T.Tensor((rows, columns), "float32"), out: T.Tensor((2, kept), "float32")):
        with T.Kernel(1), T.SimtVF(threads=threads):
            tile = T.alloc_fragment((rows, columns), "float32")
            sums = T.alloc_fragment((kept,), "float32")
            peaks = T.alloc_fragment((kept,), "float32")
            for i, j in T.Parallel(rows, columns):
                tile[i, j] = x[i, j]
            T.reduce_sum(tile, sums, dim=dim)
            T.reduce_max(tile, peaks, dim=dim)
            for i in T.Parallel(kept):
                out[0, i] = sums[i]
            for i in T.Parallel(kept):
                out[1, i] = peaks[i]

    x = torch.randn(rows, columns, generator=torch.Generator().manual_seed(1))
    result = tilelang.compile(reduce, out_idx=-1)(x.npu()).cpu()
    torch.testing.assert_close(result, torch.stack([x.sum(dim), x.amax(dim)]))


def test_atomics_from_every_thread_of_every_core():
    @T.prim_func
    def histogram(x: T.Tensor((8, 100), "int32"), counts: T.Tensor((16,), "int32"), top: T.Tensor((1,), "float32")):
        with T.Kernel(8) as core, T.SimtVF(threads=128):
            me = T.get_thread_binding()
            if me < 100:
                T.atomic_add(counts[x[core, me] % 16], 1)
                T.atomic_max(top[0], T.Cast("float32", x[core, me]))

    x = torch.randint(0, 1000, (8, 100), dtype=torch.int32, generator=torch.Generator().manual_seed(2))
    counts, top = npu([0] * 16), npu([-1], torch.float32)
    tilelang.compile(histogram)(x.npu(), counts, top)
    assert counts.tolist() == torch.bincount(x.flatten() % 16).tolist()
    assert top.item() == x.max()


def test_votes_and_warp_sums_see_only_running_threads():
    @T.prim_func
    def vote(out: T.Tensor((64, 3), "int64")):
        with T.Kernel(1), T.SimtVF(threads=64):
            me = T.get_thread_binding()
            if me % 4 == 1:
                out[me, 0] = T.activemask()
                out[me, 1] = T.ballot(me < 40)
                out[me, 2] = T.warp_reduce_sum(me)

    out = torch.zeros(64, 3, dtype=torch.int64, device="npu")
    tilelang.compile(vote)(out)
    assert out[1].tolist() == [0x22222222, 0x22222222, sum(range(1, 32, 4))]
    assert out[61].tolist() == [0x22222222, 0x22, sum(range(33, 64, 4))]
    assert not out[2].any()


def test_a_local_array_with_an_index_of_each_threads_own():
    @T.prim_func
    def pick(which: T.Tensor((40,), "int32"), out: T.Tensor((40,), "int32")):
        with T.Kernel(1), T.SimtVF(threads=40):
            me = T.get_thread_binding()
            table = T.alloc_local((6,), "int32")
            for i in T.serial(6):
                table[i] = me * 10 + i
            table[5 - which[me]] = -1
            out[me] = table[which[me]] + table[0]

    which = [thread % 6 for thread in range(40)]
    expected = [thread * 10 + i + (-1 if i == 5 else thread * 10) for thread, i in enumerate(which)]
    kernel = tilelang.compile(pick, out_idx=-1, pass_configs={"tl.disable_safe_memory_legalize": True})
    assert kernel(npu(which)).tolist() == expected
    with pytest.raises(jumar.KernelError, match="table has 6 elements in each thread, but the index is -2"):
        kernel(npu([0] * 39 + [7]))


def test_threads_in_two_dimensions_transpose():
    @T.prim_func
    def transpose(x: T.Tensor((6, 12), "float16"), out: T.Tensor((12, 6), "float16")):
        with T.Kernel(1), T.SimtVF(threads=(12, 6)):
            column, row = T.get_thread_binding(0), T.get_thread_binding(1)
            out[column, row] = x[row, column]

    x = torch.arange(72).reshape(6, 12).half()
    assert torch.equal(tilelang.compile(transpose, out_idx=-1)(x.npu()).cpu(), x.T)


def test_mathematical_functions():
    names = ("exp", "log", "sqrt", "tanh", "erf", "sin", "floor", "sigmoid")

    @T.macro
    def each(x, out, i, row):
        out[row, i] = getattr(T, names[row])(x[i])
        if row:
            each(x, out, i, row - 1)

    @T.prim_func
    def functions(x: T.Tensor((256,), "float32"), out: T.Tensor((len(names), 256), "float32")):
        with T.Kernel(1), T.SimtVF(threads=64):
            for i in T.Parallel(256):
                each(x, out, i, len(names) - 1)

    x = torch.linspace(0.01, 9, 256)
    expected = torch.stack([getattr(torch, name)(x.double()) for name in names]).float()
    torch.testing.assert_close(tilelang.compile(functions, out_idx=-1)(x.npu()).cpu(), expected, rtol=3e-7, atol=0)


def test_short_integers_widen_inside_an_expression_as_in_the_generated_code():
    @T.prim_func
    def widen(x: T.Tensor((32,), "uint8"), wide: T.Tensor((32,), "int32"), short: T.Tensor((32,), "uint8")):
        with T.Kernel(1), T.SimtVF(threads=32):
            me = T.get_thread_binding()
            wide[me] = T.Cast("int32", x[me] * x[31 - me])
            short[me] = (x[me] + x[31 - me] * x[me]) >> T.uint8(3)

    x = torch.arange(32) * 8
    wide, short = tilelang.compile(widen, out_idx=[1, 2])(x.to(torch.uint8).npu())
    assert wide.tolist() == (x * x.flip(0)).tolist()
    assert short.tolist() == ((x + x.flip(0) * x >> 3) % 256).tolist()


def test_a_cast_to_fp8_saturates_and_keeps_nan():
    @T.prim_func
    def narrow(x: T.Tensor((256,), "float32"), out: T.Tensor((256,), "float8_e4m3fn")):
        with T.Kernel(1):
            codes = T.alloc_shared((256,), "float8_e4m3fn")
            with T.SimtVF(threads=64):
                for i in T.Parallel(256):
                    codes[i] = x[i]
            T.copy(codes, out)

    x = torch.cat([torch.linspace(-600, 600, 253), torch.tensor([math.nan, math.inf, 0.003])])
    result = tilelang.compile(narrow, out_idx=-1)(x.npu()).cpu().float()
    torch.testing.assert_close(result, x.clamp(-448, 448).to(torch.float8_e4m3fn).float(), equal_nan=True)


def test_random_numbers_are_philox():
    @T.prim_func
    def draw(seed: T.int64, words: T.Tensor((64, 4), "uint32"), normal: T.Tensor((64, 100), "float32")):
        with T.Kernel(1), T.SimtVF(threads=64):
            me = T.get_thread_binding()
            T.rng_init(seed, me, 0)
            for i in T.serial(4):
                words[me, i] = T.rng_rand()
            for i in T.serial(100):
                normal[me, i] = T.rng_rand_float(dist="normal")

    words, normal = tilelang.compile(draw, out_idx=[1, 2])(0)
    # Random123's known answer for a zero key and a zero counter.
    assert words[0].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert len({tuple(row) for row in words.tolist()}) == 64
    assert abs(normal.mean()) < 0.05
    assert abs(normal.std() - 1) < 0.05


def test_a_maximum_or_minimum_over_threads_passes_over_nan():
    @T.prim_func
    def extremes(x: T.Tensor((64,), "float32"), out: T.Tensor((2, 64), "float32")):
        with T.Kernel(1), T.SimtVF(threads=64):
            me = T.get_thread_binding()
            out[0, me] = T.warp_reduce_max(x[me])
            out[1, me] = T.warp_reduce_min(x[me])

    kernel = tilelang.compile(extremes, out_idx=-1)
    for hole in range(32):
        x = np.concatenate([np.arange(32), -np.arange(32)]).astype(np.float32).reshape(2, 32)
        x[:, hole] = np.nan
        expected = np.stack([np.nanmax(x, 1), np.nanmin(x, 1)]).repeat(32, 1)
        assert kernel(npu(x.ravel(), torch.float32)).tolist() == expected.tolist()
