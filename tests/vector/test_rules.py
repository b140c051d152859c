"""The mask register, overlapping operands, bilinear interpolation, and what the chips refuse."""

from dataclasses import dataclass

import numpy as np
import pytest

import asc
import jumar
from asc.codegen.errors import CodegenError
from tests.vector.harness import (
    A2,
    A950,
    FULL,
    SCALAR,
    Call,
    Case,
    Form,
    assert_same,
    assert_written,
    image_of,
    region,
    run,
    run_steps,
    tensor,
)


def fill_rows_under_the_register():
    def fill(row):
        asc.duplicate(tensor(asc.int16, 0, row * 512), 1, 0, 1, 1, 8, is_set_mask=False)

    other = tensor(asc.int16, 1)
    fill(0)
    asc.duplicate(other, 1, 5, 1, 1, 8)
    fill(1)
    asc.duplicate(other, 1, count=3)
    fill(2)
    asc.set_vector_mask(1 << 63, 0b101, dtype=asc.int16, mode=asc.MaskMode.NORMAL)
    fill(3)
    asc.reset_mask()
    fill(4)
    asc.set_mask_count()
    asc.set_vector_mask(200, dtype=asc.int16, mode=asc.MaskMode.COUNTER)
    fill(5)
    row = tensor(asc.int16, 0, 6 * 512)
    asc.adds(row, row, 1, count=7, is_set_mask=False)
    asc.set_mask_norm()
    asc.set_vector_mask(70, dtype=asc.int16, mode=asc.MaskMode.NORMAL)
    fill(7)


def test_the_mask_outlives_the_call_that_set_it():
    rows = region(run_steps(fill_rows_under_the_register, image_of()), 0, "i2")[: 8 * 256].reshape(8, 256)
    expected = [range(128), range(5), range(128), [0, 2, 127], range(128), range(200), range(200), range(70)]
    assert [list(np.flatnonzero(row)) for row in rows] == [list(lanes) for lanes in expected]


def accumulate_rows():
    total = tensor(asc.float32, 0)
    asc.add(total, tensor(asc.float32, 1), total, 64, 10, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0))


def test_repeats_accumulate_through_src1():
    rows = np.arange(640, dtype=np.float32)
    assert_same(region(run_steps(accumulate_rows, image_of(None, rows)), 0, "f4")[:64], rows.reshape(10, 64).sum(0))


def test_a_block_stride_of_zero_may_write_one_block():
    call, case = Call("duplicate", ("uint32", SCALAR), strides=1), Case(Form.MASK, 5, 2, (0, 0, 0), (1, 0, 0))
    image = image_of(None, None, None, np.array([9], np.uint32))
    assert_written(run(call, image, case), image, [0, 1, 2, 3, 4, 8, 9, 10, 11, 12], np.full(10, 9, np.uint32))


@dataclass(frozen=True)
class Interpolate:
    per_block: bool
    rows: int = 2

    def __call__(self):
        dst, src0, offsets, src1 = (tensor(asc.uint32 if index == 2 else asc.float16, index) for index in range(4))
        scratch = tensor(asc.uint8, 3, 8192)
        asc.bilinear_interpolation(
            dst, src0, offsets, src1, [FULL, 0xF0F], 3, self.per_block, 2, 272, self.rows, scratch
        )


@pytest.mark.parametrize("per_block", [False, True])
def test_bilinear_interpolation(per_block):
    rng = np.random.default_rng(8)
    table, weights = rng.standard_normal((100, 16)).astype("f2"), rng.standard_normal(48).astype("f2")
    picks = rng.integers(0, 100, (2, 3, 8), np.uint32)
    products = table[picks] * (weights.reshape(2, 3, 8, 1) if per_block else weights[:6].reshape(2, 3, 1, 1))
    sums = (products[:, 0] + products[:, 1] + products[:, 2]).reshape(2, 128)
    case = Case(Form.BITS, repeats=2, blocks=(2,), steps=(17,), words=(FULL, 0xF0F))
    image = image_of(None, table.ravel(), picks.ravel() * 32, weights)
    assert_written(run_steps(Interpolate(per_block), image), image, case.indices(0, 2, 128), sums[case.elements(128)])


def interpolate_in_counter_mode():
    dst, src0, offsets, src1 = (tensor(asc.uint32 if index == 2 else asc.float16, index) for index in range(4))
    asc.set_mask_count()
    asc.bilinear_interpolation(dst, src0, offsets, src1, 20, 1, False, 1, 128, 1, tensor(asc.uint8, 3, 8192))
    asc.duplicate(dst[128:], 5.0, 3, 2, 1, 8)


def test_bilinear_interpolation_leaves_counter_mode():
    table = np.arange(1, 17, dtype="f2")
    image = image_of(None, table, None, np.array([2], "f2"))
    values = np.append(np.resize(table, 20) * 2, [5] * 6).astype("f2")
    indices = [*range(20), 128, 129, 130, 256, 257, 258]
    assert_written(run_steps(interpolate_in_counter_mode, image), image, indices, values)


def test_a2_interpolates_at_most_255_repeats_in_all():
    with pytest.raises(jumar.KernelError, match=r"h_repeat \* v_repeat is 258, but must be from 1 to 255"):
        run_steps(Interpolate(False, rows=86), image_of())


FLOAT_ADD = Call("add", ("float32",) * 3)


@pytest.mark.parametrize(
    ("call", "case", "kind", "message"),
    [
        (FLOAT_ADD, Case(Form.COUNT, -1), "invalid-argument", "count is -1, but must be from 0"),
        (FLOAT_ADD, Case(Form.COUNT, 1 << 20), "out-of-bounds", "UB"),
        (FLOAT_ADD, Case(Form.COUNTER, 1 << 30), "out-of-bounds", "UB"),
        (FLOAT_ADD, Case(Form.MASK, -3), "invalid-argument", "mask is -3"),
        (FLOAT_ADD, Case(Form.MASK, 64, 256), "invalid-argument", "repeat_times is 256, but must be from 0 to 255"),
        (FLOAT_ADD, Case(Form.MASK, 64, steps=(8, 256, 8)), "invalid-argument", "src0_rep_stride is 256"),
        (FLOAT_ADD, Case(Form.MASK, 64, blocks=(0, 1, 1)), "invalid-argument", "block stride of dst is 0"),
        (FLOAT_ADD, Case(Form.MASK, 64, 255, steps=(8, 8, 255)), "out-of-bounds", "src1"),
        (Call("shift_left", ("int16", "int16", 17), 2), None, "invalid-argument", "17, but must be from 0 to 16"),
    ],
)
def test_bad_numbers_stop_the_launch(call, case, kind, message):
    with pytest.raises(jumar.KernelError, match=message) as caught:
        run(call, image_of(), case)
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("call", "chip", "message"),
    [
        (Call("add", ("bfloat16",) * 3), A2, "does not take bfloat16 on Ascend910B1; it takes float16, float32"),
        (Call("add", ("float32", "float32", "int32")), A2, "sources must have one dtype"),
        (Call("exp", ("float32", "float16"), 2), A2, "does not make float32 from float16"),
        (Call("add", ("int8",) * 3), A950, "int8 only in its count form"),
        (Call("cast", ("bfloat16", "float32", asc.RoundMode.CAST_NONE), 2), A2, "it has CAST_RINT, CAST_FLOOR"),
        (Call("cast", ("bfloat16", "float16", asc.RoundMode.CAST_RINT), 2), A2, "it makes it from float32"),
        (Call("compare", ("uint8", "int32", "int32", asc.CMPMODE.LT)), A2, "int32 only with EQ"),
        (Call("select", ("float32", "uint8", "float32", 0.0, asc.SelMode.VSEL_CMPMASK_SPR)), A2, "src1 is a number in"),
    ],
)
def test_a_refusal_says_what_is_allowed(call, chip, message):
    with pytest.raises(jumar.KernelError, match=message) as caught:
        run(call, image_of(), chip=chip)
    assert caught.value.kind == "invalid-argument"


def misaligned_source():
    asc.relu(tensor(asc.float32, 0), tensor(asc.float32, 1)[4:], 8)


def test_operands_start_on_a_block():
    with pytest.raises(jumar.KernelError, match="src") as caught:
        run_steps(misaligned_source, image_of())
    assert caught.value.kind == "misaligned"


def flush_two_tensors():
    line, target = asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_UB
    asc.data_cache_clean_and_invalid(line, target, tensor(asc.float32, 0), tensor(asc.float32, 1))


def test_a_flush_does_not_drop_a_second_tensor():
    with pytest.raises(CodegenError, match="two values for 'dst'"):
        run_steps(flush_two_tensors, image_of())
