"""Flags that a kernel builds from words in memory order those who use the same bytes, and no one else."""

import pytest
import tilelang
import tilelang.ascend.language as T
import torch

from tests.sanitizer.support import assert_found, assert_silent, findings_of

in_order = tilelang.jit(pass_configs={"tl.enable_auto_schedule": False})
"""TileLang's scheduler would move the copies across the flags."""


@pytest.fixture(autouse=True)
def on_the_950(use_chip):
    use_chip("Ascend950PR")


@in_order
def relay(polled_type):
    @T.prim_func
    def main(
        data: T.Tensor((3, 64), "float32"),
        early: T.Tensor((1,), "int32"),
        late: T.Tensor((1,), "int32"),
        polled: T.Tensor((1,), polled_type),
    ):
        with T.Kernel(2) as block:
            tile = T.alloc_shared((64,), "float32")
            if block == 0:
                early[0] = -1
                T.copy(data[0, :], tile)
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(tile, data[1, :])
                T.ascend_pipe_barrier("PIPE_ALL")
                late[0] = -1
            else:
                while polled[0] == 0:
                    T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(data[1, :], tile)
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(tile, data[2, :])
                if polled[0] == 7:
                    polled[0] = 0  # only a buffer that the kernel writes is read past the cache

    return main


@pytest.mark.parametrize("gap", [1, 2, 64, 512])
def test_a_flag_orders_nothing_for_its_neighbour(gap):
    data, words = torch.ones(3, 64, device="npu"), torch.zeros(1024, dtype=torch.int32, device="npu")
    early, late = words[:1], words[gap : gap + 1]
    assert_found(lambda: relay("int32")(data, early, late, early), "race", "T.copy(data[1, :]", "T.copy(tile, data[1")
    words.zero_()
    assert_silent(lambda: relay("int32")(data, early, late, late))


@pytest.mark.parametrize(("dtype", "element"), [("int8", 15), ("int16", 6), ("int64", 1)])
def test_a_flag_may_be_read_at_another_width(dtype, element):
    data, words = torch.ones(3, 64, device="npu"), torch.zeros(4, dtype=torch.int32, device="npu")
    polled = words.view(getattr(torch, dtype))[element : element + 1]
    assert_silent(lambda: relay(dtype)(data, words[:1], words[3:], polled))


@in_order
def relay_each(count):
    @T.prim_func
    def main(data: T.Tensor((count,), "int32"), flags: T.Tensor((count,), "int32")):
        with T.Kernel(2) as block:
            for index in T.serial(count):
                if block == 0:
                    data[index] = 1
                    flags[index] = 1
                else:
                    while flags[index] == 0:
                        T.ascend_pipe_barrier("PIPE_ALL")
                    data[index] = 2

    return main


def test_each_of_thousands_of_flags_is_kept():
    data, flags = torch.zeros(2, 20_000, dtype=torch.int32, device="npu")
    assert_silent(lambda: relay_each(len(data))(data, flags))
    assert (data == 2).all()


@in_order
def through_ssbuf():
    @T.prim_func
    def main(data: T.Tensor((2,), "int32"), word: T.int32):
        with T.Kernel(1):
            flags = T.alloc_ss((2,), "uint32")
            with T.Vector() as half:
                if half == 0:
                    flags[0] = T.uint32(1)
                    data[0] = 1
                    flags[1] = T.uint32(1)
                else:
                    while flags[word] != 1:
                        T.ascend_pipe_barrier("PIPE_ALL")
                    data[0] = 2
            with T.Cube():
                data[1] = 3

    return main


def test_the_words_of_ssbuf_are_separate_flags_too():
    data = torch.zeros(2, dtype=torch.int32, device="npu")
    assert_found(lambda: through_ssbuf()(data, 0), "race", "data[0] = 2", "data[0] = 1")
    assert_silent(lambda: through_ssbuf()(data, 1))


@in_order
def last_one_writes(blocks):
    @T.prim_func
    def main(row: T.Tensor((64,), "float32"), arrived: T.Tensor((1,), "int32"), hasty: T.int32):
        with T.Kernel(blocks) as block:
            tile = T.alloc_shared((64,), "float32")
            if block == blocks - 1:
                while arrived[0] < blocks - 1:
                    T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(row, tile)
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(tile, row)
                arrived[0] = 0
            else:
                T.copy(row, tile)
                if block != hasty:
                    T.ascend_pipe_barrier("PIPE_ALL")
                T.atomic_add(arrived[0], 1)

    return main


def test_a_write_after_more_readers_than_are_kept_says_that_it_is_not_checked():
    def launch(blocks, hasty):
        return lambda: last_one_writes(blocks)(
            torch.ones(64, device="npu"), torch.zeros(1, dtype=torch.int32, device="npu"), hasty
        )

    assert_silent(launch(500, -1))
    assert assert_found(launch(500, 450), "race", "T.copy(row, tile)", "T.copy(tile, row)").severity == "error"
    finding = assert_found(launch(700, 550), "race", "T.copy(tile, row)")
    assert finding.severity == "warning" and "not fully checked" in finding.message
    assert [finding.severity for finding in findings_of(launch(700, 3))] == ["error"]


@in_order
def relay_by_copies():
    @T.prim_func
    def main(data: T.Tensor((3, 64), "float32"), ready: T.Tensor((8,), "int32"), sender: T.int32):
        with T.Kernel(2) as block:
            tile, word = T.alloc_shared((64,), "float32"), T.alloc_shared((8,), "int32")
            if block == sender:
                T.copy(data[0, :], tile)
                for index in T.serial(8):
                    word[index] = 1
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(tile, data[1, :])
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(word, ready)
            else:
                T.copy(ready, word)
                T.ascend_pipe_barrier("PIPE_ALL")
                while word[0] == 0:
                    T.ascend_pipe_barrier("PIPE_ALL")
                    T.copy(ready, word)
                    T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(data[1, :], tile)
                T.ascend_pipe_barrier("PIPE_ALL")
                T.copy(tile, data[2, :])

    return main


@pytest.mark.parametrize("sender", [0, 1])
def test_a_word_that_is_polled_by_copies(sender):
    data, ready = torch.ones(3, 64, device="npu"), torch.zeros(8, dtype=torch.int32, device="npu")
    assert_silent(lambda: relay_by_copies()(data, ready, sender))
    assert_found(lambda: relay_by_copies()(data, ready, sender), "race", "data[1, :]", "data[1, :]")


def test_an_uncached_word_that_was_left_set_orders_nothing():
    data, words = torch.ones(3, 64, device="npu"), torch.full((2,), -1, dtype=torch.int32, device="npu")
    assert_found(lambda: relay("int32")(data, words[:1], words[1:], words[1:]), "race", "T.copy(data[1, :]")


@in_order
def pass_on():
    @T.prim_func
    def main(data: T.Tensor((2,), "int32")):
        with T.Kernel(2) as block:
            if block == 0:
                data[0] = 1
            else:
                data[1] = data[0]

    return main


def test_an_uncached_load_that_decides_nothing_is_no_poll():
    assert_found(lambda: pass_on()(torch.zeros(2, dtype=torch.int32, device="npu")), "race", "data[1] = data[0]")
