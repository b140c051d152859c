"""Comparisons, selection and the compare register."""

import operator
from dataclasses import dataclass, replace

import numpy as np
import pytest

import asc
import jumar
from tests.vector.harness import (
    A2,
    A950,
    REGION,
    SCALAR,
    Call,
    Case,
    Form,
    assert_same,
    assert_written,
    image_of,
    numpy_type,
    random_cases,
    random_values,
    region,
    run,
    run_steps,
    tensor,
)

BYTES = np.dtype("u1")
Select = asc.SelMode


def packed(bits):
    return np.packbits(bits, bitorder="little")


def unpacked(values):
    return np.unpackbits(values, bitorder="little").astype(bool)


@pytest.mark.parametrize(
    ("mode", "dtype", "second", "chip"),
    [
        ("LT", "float16", "float16", A2),
        ("GE", "float32", "float32", A2),
        ("NE", "float32", "float32", A2),
        ("EQ", "int32", SCALAR, A2),
        ("GT", "float16", SCALAR, A2),
        ("LE", "uint16", "uint16", A950),
        ("NE", "bfloat16", SCALAR, A950),
    ],
)
def test_compare(mode, dtype, second, chip):
    name, strides = ("compare_scalar", 2) if second == SCALAR else ("compare", 3)
    call = Call(name, ("uint8", dtype, second, asc.CMPMODE[mode]), strides, (Form.COUNT, Form.MASK, Form.BITS))
    rng, dtype = np.random.default_rng(4), numpy_type(dtype)
    lanes = 256 // dtype.itemsize
    for case in random_cases(rng, lanes, call.forms):
        if case.form is Form.COUNT:
            case = whole = replace(case, count=case.repeats * lanes)
        else:
            whole = replace(case, form=Form.MASK, count=lanes)
        image = image_of(*(random_values(rng, kind) for kind in (BYTES, dtype, dtype, dtype)))
        a, b = (region(image, index, dtype)[whole.indices(index, dtype.itemsize, lanes)] for index in (1, 2))
        b = region(image, 3, dtype)[0] if second == SCALAR else b
        with np.errstate(invalid="ignore"):
            bits = (a < b) | (a > b) if (mode, chip) == ("NE", A2) else getattr(operator, mode.lower())(a, b)
        if chip == A950:
            bits &= np.isin(np.arange(len(bits)), np.dot([lanes, 1], case.elements(lanes)))
        assert_written(run(call, image, case, chip), image, np.arange(len(bits) // 8), packed(bits), context=case)


def test_a_count_that_is_not_whole_repeats_warns():
    call = Call("compare", ("uint8", "float32", "float32", asc.CMPMODE.EQ), forms=(Form.COUNT,))
    with pytest.warns(jumar.KernelWarning, match="last 36 elements are not compared"):
        result = run(call, image_of(), Case(Form.COUNT, 100))
    assert list(result[:13]) == [255] * 8 + [0] * 5


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("mode", Select)
def test_select(mode, dtype):
    is_scalar = mode is Select.VSEL_TENSOR_SCALAR_MODE
    call = Call("select", (dtype, "uint8", dtype, SCALAR if is_scalar else dtype, mode))
    rng, dtype = np.random.default_rng(5), np.dtype(dtype)
    lanes = 256 // dtype.itemsize
    for case in random_cases(rng, lanes):
        image = image_of(*(random_values(rng, kind) for kind in (dtype, BYTES, dtype, dtype)))
        repeat, lane = case.elements(lanes)
        bits = unpacked(region(image, 1, BYTES))[lane if mode is Select.VSEL_CMPMASK_SPR else repeat * lanes + lane]
        a = region(image, 2, dtype)[case.indices(1, dtype.itemsize, lanes)]
        b = region(image, 3, dtype)[0 if is_scalar else case.indices(2, dtype.itemsize, lanes)]
        indices = case.indices(0, dtype.itemsize, lanes)
        assert_written(run(call, image, case), image, indices, np.where(bits, a, b), context=case)


def minimum_through_the_register():
    dst, a, b = (tensor(asc.float16, index) for index in range(3))
    asc.compare(a, b, asc.CMPMODE.LT, 128, asc.BinaryRepeatParams())
    asc.select(dst, a, b, 2, asc.BinaryRepeatParams(), Select.VSEL_CMPMASK_SPR)
    asc.get_cmp_mask(tensor(asc.uint8, 3))


def test_one_comparison_selects_in_every_repeat():
    a, b = np.random.default_rng(6).standard_normal((2, 256)).astype(np.float16)
    result, bits = run_steps(minimum_through_the_register, image_of(None, a, b)), (a < b)[:128]
    assert_same(region(result, 0, "f2")[:256], np.where(np.tile(bits, 2), a, b))
    assert list(region(result, 3, BYTES)[:17]) == [*packed(bits), 0]


def compare_in_counter_mode():
    asc.set_mask_count()
    asc.compare(tensor(asc.float16, 1), tensor(asc.float16, 2), asc.CMPMODE.EQ, 70, asc.BinaryRepeatParams())
    asc.get_cmp_mask(tensor(asc.uint8, 0))


def test_in_counter_mode_the_register_gets_that_many_comparisons():
    assert list(run_steps(compare_in_counter_mode, image_of())[:16]) == list(packed(np.arange(128) < 70))


@dataclass(frozen=True)
class SelectWithRegister:
    is_scalar: bool

    def __call__(self):
        dst, a, b = (tensor(asc.float32, index) for index in range(3))
        if self.is_scalar:
            asc.set_cmp_mask(b)
            asc.select(dst, tensor(asc.uint8, 3, 32), a, 3, asc.BinaryRepeatParams())
        else:
            asc.set_cmp_mask(tensor(asc.uint32, 3))
            asc.select(dst, a, b, 3, asc.BinaryRepeatParams(), Select.VSEL_TENSOR_TENSOR_MODE)


@pytest.mark.parametrize("is_scalar", [True, False])
def test_the_register_holds_the_scalar_or_the_address_of_the_bits(is_scalar):
    rng = np.random.default_rng(7)
    a, b = rng.standard_normal((2, 192), np.float32)
    bits = rng.random(192) < 0.5
    address = np.full(8, 3 * REGION + 32, np.uint32)
    result = run_steps(
        SelectWithRegister(is_scalar), image_of(None, a, b, np.append(address.view(BYTES), packed(bits)))
    )
    assert_same(region(result, 0, "f4")[:192], np.where(bits, a, b[0] if is_scalar else b))
