import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asc
import jumar
from tests.machine.support import VECIN, Event, fault, order, tensor_at

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
SIZE = 4096


@asc.jit
def through_ub(x, y, x_offset: int, ub_offset: int, y_offset: int, count: int):
    local = asc.LocalTensor(x.dtype, VECIN, 0, SIZE)
    asc.data_copy(local[ub_offset:], tensor_at(x + x_offset), count)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor_at(y + y_offset), local[ub_offset:], count)


@asc.jit
def long_through_ub(x, y, x_offset: int, y_offset: int, count: int):
    local = asc.LocalTensor(x.dtype, VECIN, 0, 1 << 17)
    asc.data_copy(local, tensor_at(x + x_offset), count)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor_at(y + y_offset), local, count)


@seeded
@given(st.integers(0, 99), st.integers(0, 99), st.integers(1, 4000), st.booleans())
def test_a_long_copy_to_a_large_array_moves_just_its_bytes(x_offset, y_offset, blocks, at_the_end):
    count, x, y = blocks * 32, np.random.default_rng(blocks).integers(1, 256, 1 << 17, "u1"), np.zeros(40 << 20, "u1")
    start = len(y) - count - y_offset if at_the_end else y_offset
    long_through_ub[1](x, y, x_offset, start, count)
    np.testing.assert_array_equal(y[start : start + count], x[x_offset : x_offset + count])
    assert np.count_nonzero(y) == count


def test_a_count_is_rounded_down_to_blocks():
    x, y = np.arange(64, dtype=np.float32), np.full(64, -1, np.float32)
    through_ub[1](x, y, 3, 0, 1, 23)
    np.testing.assert_array_equal(y, [-1, *range(3, 19), *[-1] * 47])


@asc.jit
def strided(x, y, count: int, length: int, src_gap: int, dst_gap: int, inward: asc.ConstExpr[bool]):
    local = asc.LocalTensor(x.dtype, VECIN, 0, SIZE)
    params = asc.DataCopyParams(count, length, src_gap, dst_gap)
    asc.data_copy(local, tensor_at(y if inward else x), SIZE)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if inward:
        asc.data_copy(local, tensor_at(x), params)
        order(Event.MTE2_MTE3)
        asc.data_copy(tensor_at(y), local, SIZE)
    else:
        asc.data_copy(tensor_at(y), local, params)


@seeded
@given(st.integers(0, 12), st.integers(0, 9), st.integers(0, 7), st.integers(0, 7), st.booleans())
def test_strided_copies_move_their_pieces_and_nothing_else(count, length, src_gap, dst_gap, inward):
    x, y = np.arange(SIZE, dtype=np.int16), np.full(SIZE, -1, np.int16)
    expected = y.copy()
    for piece in range(count):
        source, target = piece * (length + src_gap) * 16, piece * (length + dst_gap) * 16
        expected[target : target + length * 16] = x[source : source + length * 16]
    strided[1](x, y, count, length, src_gap, dst_gap, inward)
    np.testing.assert_array_equal(y, expected)


@asc.jit
def padded_in(x, y, count: int, nbytes: int, src_gap: int, dst_gap: int, left: int, right: int, is_pad: bool):
    local = asc.LocalTensor(x.dtype, VECIN, 0, SIZE)
    asc.data_copy(local, tensor_at(y), SIZE)
    asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
    asc.set_pad_value(77)
    pad = asc.DataCopyPadExtParams(x.dtype, is_pad, left, right, 55)
    asc.data_copy_pad(local, tensor_at(x), asc.DataCopyExtParams(count, nbytes, src_gap, dst_gap), pad)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor_at(y), local, SIZE)


@seeded
@given(*(st.integers(0, high) for high in (6, 40, 9, 3, 8, 8)), st.booleans())
def test_padded_copies_fill_each_piece_to_a_block(count, length, src_gap, dst_gap, left, right, is_pad):
    x, y = np.arange(1000, 1000 + SIZE, dtype=np.int32), np.full(SIZE, -1, np.int32)
    expected, width = y.copy(), -(-(left + length + right) // 8) * 8
    for piece in range(count if length else 0):
        data, start = x[piece * (length + src_gap) :][:length], piece * (width + 8 * dst_gap)
        expected[start : start + width] = data[0] if left == right == 0 else 55 if is_pad else 77
        expected[start + left : start + left + length] = data
    padded_in[1](x, y, count, length * 4, src_gap * 4, dst_gap, left, right, is_pad)
    np.testing.assert_array_equal(y, expected)


@asc.jit
def padded_out(x, y, count: int, nbytes: int, src_gap: int, dst_gap: int):
    local = asc.LocalTensor(x.dtype, VECIN, 0, SIZE)
    asc.data_copy(local, tensor_at(x), SIZE)
    order(Event.MTE2_MTE3)
    asc.data_copy_pad(tensor_at(y), local, asc.DataCopyExtParams(count, nbytes, src_gap, dst_gap))


@seeded
@given(st.integers(0, 6), st.integers(0, 99), st.integers(0, 3), st.integers(0, 50))
def test_padded_copies_write_exactly_their_bytes(count, nbytes, src_gap, dst_gap):
    x, y = (np.arange(SIZE) % 251).astype(np.uint8), np.full(SIZE, 255, np.uint8)
    expected = y.copy()
    for piece in range(count):
        start = piece * (-(-nbytes // 32) + src_gap) * 32
        expected[piece * (nbytes + dst_gap) :][:nbytes] = x[start : start + nbytes]
    padded_out[1](x, y, count, nbytes, src_gap, dst_gap)
    np.testing.assert_array_equal(y, expected)


@asc.jit
def window(x, y, width: int, burst_len: int, last_row: int):
    local = asc.LocalTensor(x.dtype, VECIN, 0, 32)
    source = [asc.SliceInfo(4, 22, 3, 1, width), asc.SliceInfo(1, 3, 1, 1, 5)]
    target = [asc.SliceInfo(0, 15, 0, burst_len, 16), asc.SliceInfo(0, last_row, 0, 1, 2)]
    asc.data_copy(local, tensor_at(x), target, source, 2)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor_at(y), local, 32)


def test_a_sliced_copy_takes_a_window_of_a_matrix():
    x, y = np.arange(200, dtype=np.float32).reshape(5, 40), np.zeros((2, 16), np.float32)
    window[1](x, y, 40, 1, 1)
    np.testing.assert_array_equal(y, x[1:4:2][:, [*range(4, 12), *range(15, 23)]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((0, 1, 1), "has no length for dimension 0"),
        ((40, 2, 1), "burst_len is 2 for dst and 1 for src"),
        ((40, 1, 0), "src's slices pick 2 rows, and dst's only 1"),
    ],
)
def test_the_slices_of_a_copy_must_agree(arguments, words):
    with fault("invalid-argument", "target, source", words):
        window[1](np.zeros(200, np.float32), np.zeros(32, np.float32), *arguments)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.float16, np.float32])
def test_atomic_copies_combine_across_cores(dtype):
    @asc.jit
    def combine(x, y, n: int):
        local = asc.LocalTensor(x.dtype, VECIN, 0, SIZE)
        asc.data_copy(local, tensor_at(x + asc.get_block_idx() * SIZE), SIZE)
        order(Event.MTE2_MTE3)
        params = asc.DataCopyExtParams(1, n * x.dtype.sizeof(), 0, 0)
        for row, mode in ((0, asc.set_atomic_add), (1, asc.set_atomic_max), (2, asc.set_atomic_min)):
            mode(x.dtype)
            asc.data_copy_pad(tensor_at(y + row * SIZE), local, params)
        asc.set_atomic_none()

    x, y, n = np.random.default_rng(1).integers(-5, 6, (20, SIZE)).astype(dtype), np.ones((3, SIZE), dtype), SIZE - 7
    combine[20](x, y, n)
    expected = np.ones_like(y)
    expected[:, :n] = np.stack([x.sum(0) + 1, x.max(0, initial=1), x.min(0, initial=1)])[:, :n]
    np.testing.assert_array_equal(y, expected)


def test_a_small_overrun_warns_once_and_leaves_the_host_alone():
    memory = np.zeros(256, np.float32)
    x, y = np.ones(64, np.float32), memory[100:140]
    with pytest.warns(jumar.KernelWarning, match="bytes 0 to 256 of 'y', which has 160") as warned:
        through_ub[2](x, y, 0, 0, 0, 64)
        through_ub[2](x, y, 0, 0, 0, 64)
    assert len(warned) == 1
    np.testing.assert_array_equal(memory, [0] * 100 + [1] * 40 + [0] * 116)


def test_a_read_past_the_end_gets_poison_and_not_the_hosts_bytes():
    memory, y = np.ones(64, np.int32), np.zeros(64, np.int32)
    with pytest.warns(jumar.KernelWarning, match="reads"):
        through_ub[1](memory[:10], y, 0, 0, 0, 64)
    assert (y[:10] == 1).all() and (y[10:] != 1).all()


@pytest.mark.parametrize(
    ("arguments", "kind", "source", "words"),
    [
        ((-1, 0, 0, 8), "out-of-bounds", "x + x_offset", "bytes -4 to 28 of 'x'"),
        ((0, 0, 1 << 20, 8), "out-of-bounds", "y + y_offset", "of 'y', which has 256"),
        ((0, 49152, 0, 8), "out-of-bounds", "x + x_offset", "196608 bytes of UB"),
        ((0, -8, 0, 8), "out-of-bounds", "x + x_offset", "UB bytes -32"),
        ((0, 3, 0, 8), "misaligned", "x + x_offset", "byte 12, which is not a multiple of 32"),
        ((0, 0, 0, -8), "invalid-argument", "x + x_offset", "count is -8"),
    ],
)
def test_a_fault_names_the_line_and_the_numbers_and_the_next_launch_works(arguments, kind, source, words):
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    with fault(kind, source, words) as caught:
        through_ub[4](x, y, *arguments)
    assert (caught.value.core, caught.value.kernel) == ("aiv0", "through_ub")
    through_ub[1](x, y, 0, 0, 0, 64)
    np.testing.assert_array_equal(y, x)


def test_a_read_only_array_is_an_input_but_not_an_output():
    x, y = np.ones(64, np.float32), np.zeros(64, np.float32)
    x.flags.writeable = False
    through_ub[1](x, y, 0, 0, 0, 32)
    with fault("invalid-argument", "y + y_offset", "argument 'y', which is read-only"):
        through_ub[1](y, x, 0, 0, 0, 64)
    assert x.all() and y.sum() == 32


def test_a_copy_refuses_to_convert():
    with fault("invalid-argument", "y + y_offset", "does not convert"):
        through_ub[1](np.ones(64, np.float32), np.ones(64, np.int32), 0, 0, 0, 8)


def test_unwritten_memory_does_not_depend_on_earlier_launches():
    @asc.jit
    def leak(y):
        asc.data_copy(tensor_at(y + asc.get_block_idx() * 64), asc.LocalTensor(y.dtype, VECIN, 0, 64), 64)

    first, second = np.zeros((2, 4, 64), np.float32)
    leak[4](first)
    through_ub[4](np.ones(64, np.float32), np.zeros(64, np.float32), 0, 0, 0, 64)
    leak[4](second)
    np.testing.assert_array_equal(first, second)
    assert len(np.unique(first)) == 1 and abs(first[0, 0]) > 1e6


def test_a_pad_value_of_another_type_warns():
    @asc.jit
    def kernel(x, value):
        asc.set_pad_value(value)
        pads = asc.DataCopyPadExtParams(x.dtype, False, 1, 0, 0)
        asc.data_copy_pad(asc.LocalTensor(x.dtype, 0), tensor_at(x), asc.DataCopyExtParams(1, 4, 0, 0, 0), pads)

    with warnings.catch_warnings(action="error"):
        kernel[1](np.ones(1, np.float32), 5.0)
    with pytest.warns(jumar.KernelWarning, match="reads its bits as float32"):
        kernel[1](np.ones(1, np.float32), 5)


def test_a_copy_with_is_pad_replaces_the_pad_value():
    @asc.jit
    def kernel(x, y):
        local, params = asc.LocalTensor(x.dtype, VECIN, 0, 16), asc.DataCopyExtParams(1, 4, 0, 0)
        asc.set_pad_value(77)
        asc.data_copy_pad(local, tensor_at(x), params, asc.DataCopyPadExtParams(x.dtype, True, 0, 7, 55))
        asc.data_copy_pad(local[8:], tensor_at(x), params, asc.DataCopyPadExtParams(x.dtype, False, 0, 7, 0))
        order(Event.MTE2_MTE3)
        asc.data_copy(tensor_at(y), local, 16)

    y = np.zeros(16, np.int32)
    kernel[1](np.ones(1, np.int32), y)
    assert y.tolist() == [1, *[55] * 7] * 2


@asc.jit
def add_ones(total, step: int, count: int, rounds: int):
    local = asc.LocalTensor(asc.int32, VECIN, 0, 4096)
    asc.duplicate(local, 1, count)
    order(Event.V_MTE3)
    asc.set_atomic_add(asc.int32)
    for _ in range(rounds):
        asc.data_copy(tensor_at(total + asc.get_block_idx() * step), local, count)
    asc.set_atomic_none()


def test_atomic_copies_that_overlap_across_pages_of_the_host_lose_nothing(monkeypatch):
    monkeypatch.setenv("JUMAR_THREADS", "4")
    blocks, step, count, rounds = 16, 136, 2048, 2000
    total = np.zeros(4 * (blocks * step + count) + 1, np.uint8)[1:].view(np.int32)
    add_ones[blocks](total, step, count, rounds)
    covered = sum(np.roll(np.arange(total.size) < count, block * step).astype(int) for block in range(blocks))
    np.testing.assert_array_equal(total, rounds * covered)
