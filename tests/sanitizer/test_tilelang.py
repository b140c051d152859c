"""The same checks on TileLang kernels, with their threads and register functions."""

import tilelang
import tilelang.ascend.language as T
import torch

from tests.sanitizer.support import assert_found, assert_silent

RIGHT, NO_BARRIER, ONE_COUNTER, SCATTERED, UNWRITTEN_BRANCH, NO_MEM_BAR = range(6)


@tilelang.jit(out_idx=-1, pass_configs={"tl.disable_thread_storage_sync": True})
def threads():
    @T.prim_func
    def reverse(x: T.Tensor((64,), "int32"), mistake: T.int32, out: T.Tensor((64,), "int32")):
        with T.Kernel(1):
            board = T.alloc_shared((128,), "int32")
            with T.SimtVF(threads=64):
                me = T.get_thread_binding()
                board[me] = x[me]
                if mistake != NO_BARRIER:
                    T.sync_threads()
                out[me] = board[63 - me]
                T.sync_threads()
                board[64] = 0
                T.sync_threads()
                if mistake == ONE_COUNTER:
                    board[64] += 1
                if mistake == SCATTERED and me < 32:
                    board[x[me] // 2] = me
                if mistake == UNWRITTEN_BRANCH:
                    if board[127 - me] > 0:
                        out[me] = 0
                if mistake == RIGHT:
                    T.atomic_add(board[64], 1)

    return reverse


def reversing(mistake):
    return lambda: threads()(torch.arange(64, dtype=torch.int32).npu(), mistake)


def test_threads(use_chip):
    use_chip("Ascend950PR")
    assert_silent(reversing(RIGHT))
    finding = assert_found(
        reversing(NO_BARRIER), "race", "board[63 - me]", "board[me] = x[me]", "synchronise the threads"
    )
    assert "in warp" in finding.message
    assert_found(reversing(ONE_COUNTER), "race", "board[64] += 1")
    assert_found(reversing(SCATTERED), "race", "x[me] // 2")
    assert_found(reversing(UNWRITTEN_BRANCH), "uninitialized", "board[127 - me]")


@tilelang.jit(out_idx=-1)
def registers():
    @T.prim_func
    def double_twice(x: T.Tensor((40,), "float32"), mistake: T.int32, out: T.Tensor((40,), "float32")):
        with T.Kernel(1):
            values = T.alloc_shared((64,), "float32")
            doubled = T.alloc_shared((64,), "float32")
            T.copy(x, values[:40])
            with T.SimdVF():
                everything = T.simd.pset(32)
                first = T.simd.vld(values[0])
                T.simd.vsts(doubled[0], T.simd.vadd(first, first, everything), everything)
                if mistake != NO_MEM_BAR:
                    T.simd.mem_bar("VST_VLD")
                second = T.simd.vld(doubled[0])
                T.simd.vsts(values[0], T.simd.vadd(second, second, everything), everything)
            T.copy(values[:40], out)

    return double_twice


def test_a_register_function_needs_a_barrier_to_load_what_it_stored(use_chip):
    use_chip("Ascend950PR")
    x = torch.ones(40, device="npu")
    assert_silent(lambda: registers()(x, RIGHT))
    assert_found(lambda: registers()(x, NO_MEM_BAR), "race", "vld(doubled[0])", "vsts(doubled[0]", "mem_bar")


def test_an_unrolled_loop_is_bounded_by_its_own_buffer(use_chip):
    @T.prim_func
    def spread(x: T.Tensor((64,), "float32"), shift: T.int32, out: T.Tensor((128,), "float32")):
        with T.Kernel(1):
            row = T.alloc_shared((64,), "float32")
            twice = T.alloc_shared((128,), "float32")
            T.copy(x, row)
            with T.SimdVF():
                everything, values = T.simd.pset(32), T.simd.vld(row[0])
                for part in T.Unroll(2, explicit=True):
                    T.simd.vsts(twice[part * 64 + shift], values, everything)
            T.copy(twice, out)

    use_chip("Ascend950PR")
    kernel, x = tilelang.compile(spread, out_idx=-1), torch.ones(64, device="npu")
    assert_silent(lambda: kernel(x, 0))
    assert (
        "bytes 288 to 544 of a buffer that has 512"
        in assert_found(lambda: kernel(x, 8), "out-of-bounds", "vsts").message
    )
