"""Sequences, fills of global memory, rounded shifts and the accumulator, against NumPy."""

import numpy as np
import pytest

import asc
from tests.vector.harness import image_of, region, run_steps, tensor


def after(steps, dtype, *arrays):
    return region(run_steps(steps, image_of(*arrays)), 0, dtype)


@pytest.mark.parametrize(("dtype", "count"), [("int16", 5), ("int32", 203), ("float16", 300)])
def test_create_vec_index(dtype, count):
    result = after(lambda: asc.create_vec_index(tensor(getattr(asc, dtype), 0), -3, count), dtype, np.zeros(512, dtype))
    np.testing.assert_array_equal(result[:512], np.pad(np.arange(count) - 3, (0, 512 - count)))


@pytest.mark.parametrize(("mask", "lanes"), [(19, range(19)), ([1 << 40 | 6, 0], (1, 2, 40))])
def test_create_vec_index_under_a_mask(mask, lanes):
    zeros = np.zeros(512, np.int32)
    result = after(lambda: asc.create_vec_index(tensor(asc.int32, 0), 10, mask, 3, 2, 16), "int32", zeros)
    for repeat in range(3):
        for lane in lanes:
            zeros[repeat * 128 + lane // 8 * 16 + lane % 8] = 10 + repeat * 64 + lane
    np.testing.assert_array_equal(result[:512], zeros)


def test_arith_progression_fills_whole_blocks():
    zeros = np.zeros(256, np.float32)
    result = after(lambda: asc.arith_progression(tensor(asc.float32, 0), 2.0, 0.25, 141), "float32", zeros)
    np.testing.assert_array_equal(result[:256], np.pad(2 + np.arange(144) / 4, (0, 112)))


def test_shift_right_rounds_half_up():
    x = np.random.default_rng(0).integers(-(2**15), 2**15, 128).astype(np.int16)

    def steps():
        asc.shift_right(tensor(asc.int16, 0), tensor(asc.int16, 1), 5, 128, 1, asc.UnaryRepeatParams(), round_en=True)

    np.testing.assert_array_equal(after(steps, "int16", None, x)[:128], np.floor(x / 32 + 0.5))


def test_reduce_sum_takes_its_count_from_the_mask_and_leaves_its_result_in_a_register():
    def steps():
        dst = tensor(asc.float32, 0)
        asc.set_mask_count()
        asc.set_vector_mask(100, asc.float32, asc.MaskMode.COUNTER)
        asc.reduce_sum(dst, tensor(asc.float32, 1), tensor(asc.float32, 2), 0, is_set_mask=False)
        asc.set_mask_norm()
        dst.set_value(1, asc.get_acc_val(asc.float32))

    assert after(steps, "float32", None, np.arange(200, dtype=np.float32))[:2].tolist() == [4950, 4950]


@asc.jit
def fill(out: asc.GlobalAddress, size: int, call: asc.ConstExpr):
    asc.TPipe()
    dst = asc.GlobalTensor()
    dst.set_global_buffer(out)
    call(dst, size, 7)


@pytest.mark.parametrize("call", [asc.init_global_memory, asc.init_output])
@pytest.mark.parametrize("size", [0, 3, 40001])
def test_filling_global_memory(call, size):
    out = np.zeros(size + 20, np.int32)
    fill[1](out, size, call)
    np.testing.assert_array_equal(out, [7] * size + [0] * 20)
