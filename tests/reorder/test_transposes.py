import numpy as np
import pytest

import asc
import jumar
from tests.reorder.image import Image, fault_of, tensor

Kind = asc.TransposeType


def square(n):
    asc.transpose(tensor(0, "float16"), tensor(1, "float16"))
    asc.transpose(tensor(2, "int16"), tensor(2, "int16"))


def test_square_also_in_place():
    image = Image()
    expected = image.copy()
    for target, source in ((0, 1), (2, 2)):
        expected.view(target, np.uint16)[:256] = image.view(source, np.uint16)[:256].reshape(16, 16).T.ravel()
    image.after(square).assert_equals(expected)


def extended(n, dtype):
    asc.transpose(tensor(0, dtype), tensor(1, dtype), tensor(2, "uint8"), asc.TransposeParamsExt(*n[:5]))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32"])
def test_between_nchw_and_nhwc(dtype):
    image = Image()
    for n, c, h, w in [(2, 3, 4, 8), (1, 15, 2, 32), (3, 1, 8, 4), (0, 3, 4, 8)]:
        values = image.view(1, dtype)[: n * c * h * w]
        for kind, result in (
            (Kind.TRANSPOSE_NCHW2NHWC, values.reshape(n, c, h, w).transpose(0, 2, 3, 1)),
            (Kind.TRANSPOSE_NHWC2NCHW, values.reshape(n, h, w, c).transpose(0, 3, 1, 2)),
        ):
            expected = image.copy()
            expected.view(0, dtype)[: values.size] = result.ravel()
            image.after(extended, dtype, numbers=(n, c, h, w, kind)).assert_equals(expected, scratch=[2])


def test_extended_form_and_its_rules():
    image = Image()
    actual = image.after(extended, "uint16", numbers=(0, 0, 16, 16, Kind.TRANSPOSE_ND2ND_B16))
    np.testing.assert_array_equal(actual.view(0, "u2")[:256], image.view(1, "u2")[:256].reshape(16, 16).T.ravel())
    assert "multiple of 32" in fault_of(extended, "uint16", numbers=(1, 2, 3, 3, Kind.TRANSPOSE_NCHW2NHWC)).message
    assert "takes uint16" in fault_of(extended, "int32", numbers=(0, 0, 16, 16, Kind.TRANSPOSE_ND2ND_B16)).message


DST_BLOCKS, SRC_BLOCKS = ([int(block) for block in np.random.default_rng(seed).permutation(20)[:16]] for seed in (1, 2))


def to_5hd(n, dtype, form):
    per_block = 32 // np.dtype(dtype).itemsize
    sides = [
        [tensor(region, dtype)[block * per_block] for block in blocks]
        for region, blocks in enumerate((DST_BLOCKS, SRC_BLOCKS))
    ]
    if form != "tensors":
        sides = [[block.get_phy_addr() for block in side] for side in sides]
    if form == "tables":
        for region, addresses in enumerate(sides, 3):
            for row, address in enumerate(addresses):
                tensor(region, "uint64").set_value(row, address)
        sides = [tensor(3, "uint64"), tensor(4, "uint64")]
    asc.trans_data_to_5hd(*sides, asc.TransDataTo5HDParams(*n[:5]))


@pytest.mark.parametrize(("dtype", "form"), [("int16", "tables"), ("uint8", "tensors"), ("uint32", "addresses")])
def test_sixteen_blocks(dtype, form):
    image, per_block = Image(), 32 // np.dtype(dtype).itemsize
    for numbers in [(0, 0, 1, 0, 0), (0, 1, 1, 3, 5), (1, 0, 7, 20, 1), (1, 1, 0, 20, 1)]:
        dst_high, src_high, repeats, dst_step, src_step = numbers
        expected = image.copy()
        for repeat in [1] if repeats == 1 else range(repeats):
            rows = image.view(1, dtype).reshape(-1, per_block)[np.add(SRC_BLOCKS, repeat * src_step)]
            targets, blocks = np.add(DST_BLOCKS, repeat * dst_step), expected.view(0, dtype).reshape(-1, per_block)
            if dtype == "uint8":
                blocks[targets, 16 * dst_high : 16 * dst_high + 16] = rows[:, 16 * src_high : 16 * src_high + 16].T
            else:
                blocks[targets] = rows.T.reshape(16, per_block)
        image.after(to_5hd, dtype, form, numbers=numbers).assert_equals(expected, scratch=[3, 4], context=numbers)


@pytest.mark.parametrize("kind", [13, Kind.TRANSPOSE_NZ2ND_0213, Kind.TRANSPOSE_ND2ND_B16])
def test_another_kind_or_another_square_moves_nothing(kind):
    image = Image()
    expected = image.copy()
    with jumar.check() as report:
        image.after(extended, "uint16", numbers=(1, 2, 4, 4, kind)).assert_equals(expected)
    assert [finding.severity for finding in report.findings if "nothing moves" in finding.message] == ["warning"]


def test_a_huge_shape_is_refused():
    huge = (65535, 65535, 65535, 65535, asc.TransposeType.TRANSPOSE_NCHW2NHWC)
    assert "c_size is 65535" in fault_of(extended, "uint16", numbers=huge).message


def tensors_as(n, dtype):
    dst, src = ([tensor(region, "uint16")[16 * row] for row in range(16)] for region in (0, 1))
    asc.trans_data_to_5hd(dst, src, asc.TransDataTo5HDParams(), dtype=dtype)


def test_a_dtype_beside_lists_of_tensors_must_be_theirs():
    image = Image()
    result = image.after(tensors_as, asc.uint16).view(0, "u2")[:256].reshape(16, 16)
    np.testing.assert_array_equal(result, image.view(1, "u2")[:256].reshape(16, 16).T)
    assert "dtype is float32, but the tensors hold uint16" in fault_of(tensors_as, asc.float32).message
