import numpy as np
import pytest

import asc
from tests.reorder.image import A2, A950, Image, fault_of, random_mask, random_values, strided, tensor

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS = ("float16", "float32")
Order = asc.ReduceOrder


def tree(values):
    """The sums of neighbours along the last axis, level by level, in the values' own precision."""
    while values.shape[-1] > 1:
        if values.shape[-1] % 2:
            values = np.concatenate([values, np.zeros_like(values[..., :1])], axis=-1)
        values = values[..., 0::2] + values[..., 1::2]
    return values[..., 0]


def extreme(name, values, enabled):
    """The value and the first index, where a NaN wins as it does in NumPy."""
    lanes = np.flatnonzero(enabled)
    index = lanes[getattr(np, f"arg{name}")(values[lanes])]
    return values[index], index


def partial(n, name, dtype, order=None, result=None):
    call = getattr(asc, name)
    extent = {"mask": [n[0], n[1]], "repeat" if name.startswith("block") else "repeat_time": n[2]}
    options = {} if order is None else {"order": order}
    strides = {"dst_rep_stride": n[3], "src_blk_stride": n[4], "src_rep_stride": n[5]}
    call(tensor(0, result or dtype), tensor(1, dtype), **extent, **strides, **options)


def partial_cases(dtype, count=8):
    rng = np.random.default_rng(list(dtype.encode()))
    for _ in range(count):
        image = Image(None, random_values(rng, dtype, specials=rng.choice([0, 0.02])))
        words, enabled = random_mask(rng, 256 // np.dtype(dtype).itemsize)
        repeats, dst_stride, block, step = rng.integers((0, 1, 0, 0), (9, 4, 4, 30))
        values = image.view(1, dtype)[strided(dtype, repeats, block, step)]
        yield image, (*words, repeats, dst_stride, block, step), values, enabled, dst_stride


@pytest.mark.parametrize(("dtype", "chip"), [("float16", A2), ("float32", A2), ("float32", A950)])
@pytest.mark.parametrize("name", ["pair_reduce_sum", "block_reduce_sum", "block_reduce_max", "block_reduce_min"])
def test_pairs_and_blocks(name, dtype, chip):
    fold = name[-3:]
    for image, numbers, values, enabled, dst_stride in partial_cases(dtype):
        size = 2 if name.startswith("pair") else len(enabled) // 8
        groups = len(enabled) // size
        neutral = {"sum": 0, "max": -np.inf, "min": np.inf}[fold]
        grouped = np.where(enabled, values, neutral).astype(dtype).reshape(-1, groups, size)
        results = tree(grouped) if fold == "sum" else getattr(np, fold)(grouped, axis=-1)
        written = np.flatnonzero(enabled.reshape(groups, size).any(axis=1) | (chip == A950))
        expected = image.copy()
        expected.view(0, dtype)[np.arange(len(values))[:, None] * dst_stride * groups + written] = results[:, written]
        image.after(partial, name, dtype, numbers=numbers, chip=chip).assert_equals(expected, dtype, context=numbers)


@pytest.mark.parametrize(
    ("dtype", "result", "chip"), [("float16", "float16", A2), ("float32", "float32", A2), ("int16", "int32", A950)]
)
def test_sum_of_each_repeat(dtype, result, chip):
    for image, numbers, values, enabled, dst_stride in partial_cases(dtype):
        expected = image.copy()
        expected.view(0, result)[np.arange(len(values)) * dst_stride] = tree(
            np.where(enabled, values, 0).astype(result)
        )
        actual = image.after(partial, "whole_reduce_sum", dtype, None, result, numbers=numbers, chip=chip)
        actual.assert_equals(expected, result, context=numbers)


@pytest.mark.parametrize(
    ("fold", "dtype", "order", "chip"),
    [
        ("max", "float16", Order.ORDER_VALUE_INDEX, A2),
        ("min", "float32", Order.ORDER_VALUE_INDEX, A2),
        ("max", "float32", Order.ORDER_INDEX_VALUE, A2),
        ("min", "float16", Order.ORDER_ONLY_VALUE, A2),
        ("min", "float16", Order.ORDER_ONLY_INDEX, A2),
        ("max", "uint16", Order.ORDER_VALUE_INDEX, A950),
        ("min", "int32", Order.ORDER_INDEX_VALUE, A950),
    ],
)
def test_extreme_of_each_repeat(fold, dtype, order, chip):
    index_type = f"u{np.dtype(dtype).itemsize}"
    for image, numbers, values, enabled, dst_stride in partial_cases(dtype):
        expected = image.copy()
        for repeat, row in enumerate(values):
            value, index = extreme(fold, row, enabled)
            slot = repeat * dst_stride
            if order is Order.ORDER_ONLY_VALUE:
                expected.view(0, dtype)[slot] = value
            elif order is Order.ORDER_ONLY_INDEX:
                expected.view(0, np.uint32)[slot] = index
            else:
                expected.view(0, dtype)[2 * slot + (order is Order.ORDER_INDEX_VALUE)] = value
                expected.view(0, index_type)[2 * slot + (order is Order.ORDER_VALUE_INDEX)] = index
        actual = image.after(partial, f"whole_reduce_{fold}", dtype, order, numbers=numbers, chip=chip)
        actual.assert_equals(expected, dtype, context=numbers)


def counted_repeats(n):
    asc.set_mask_count()
    asc.set_vector_mask(n[0], dtype=asc.float32, mode=asc.MaskMode.COUNTER)
    asc.repeat_reduce_sum(tensor(0, "float32"), tensor(1, "float32"), 1, 0, 0, 1, 1, 8, is_set_mask=False)
    asc.set_mask_norm()


@pytest.mark.parametrize("count", [1, 64, 200])
def test_counter_mode_gives_one_sum_for_each_repeat(count):
    values = random_values(np.random.default_rng(1), "float32", count)
    image = Image(None, values)
    expected = image.copy()
    sums = tree(np.pad(values, (0, -count % 64)).reshape(-1, 64))
    expected.view(0, "float32")[: len(sums)] = sums
    image.after(counted_repeats, numbers=[count]).assert_equals(expected)


def total(n, fold, dtype, is_counted, *options):
    extent = (n[0],) if is_counted else ([n[0], n[1]], n[2], n[3])
    getattr(asc, f"reduce_{fold}")(tensor(0, dtype), tensor(1, dtype), tensor(2, dtype), *extent, *options)


def total_cases(dtype, is_counted):
    """Each with its elements as rows, which of them count, and where each is in the tensor."""
    rng = np.random.default_rng([is_counted, *dtype.encode()])
    lanes = 256 // np.dtype(dtype).itemsize
    for size in (1, lanes, 3 * lanes + 5, *rng.integers(1, 120 * lanes, 5)):
        image = Image(None, random_values(rng, dtype, specials=rng.choice([0, 0, 0.001])))
        if is_counted:
            numbers, places = (size,), strided(dtype, -(-size // lanes), 1, 8)
            enabled = places < size
        else:
            words, enabled = random_mask(rng, lanes)
            numbers = (*words, size % 300 + 1, rng.integers(0, 4))
            places = strided(dtype, numbers[2], 1, numbers[3])
        yield image, numbers, image.view(1, dtype)[places], np.broadcast_to(enabled, places.shape), places


@pytest.mark.parametrize(
    ("dtype", "is_counted", "chip"),
    [
        *((dtype, form, A2) for dtype in FLOATS for form in (True, False)),
        ("float32", True, A950),
        ("int64", True, A950),
    ],
)
def test_sum_adds_in_the_documented_order(dtype, is_counted, chip):
    for image, numbers, values, enabled, _ in total_cases(dtype, is_counted):
        rows = np.where(enabled, values, 0).astype(dtype)
        if chip == A2 and is_counted:
            result = np.cumsum(tree(rows), dtype=dtype)[-1]
        elif chip == A950 and len(rows) <= 4:
            result = tree(np.cumsum(rows, axis=0, dtype=dtype)[-1])
        else:
            result = tree(tree(rows))
        expected = image.copy()
        expected.view(0, dtype)[0] = result
        if not is_counted:
            expected.view(2, dtype)[: len(rows)] = tree(rows)
        actual = image.after(total, "sum", dtype, is_counted, numbers=numbers, chip=chip)
        actual.assert_equals(expected, dtype, [2] * bool(np.isnan(result)), numbers)


@pytest.mark.parametrize(
    ("fold", "dtype", "is_counted", "with_index", "chip"),
    [
        ("max", "float16", True, True, A2),
        ("max", "float32", False, True, A2),
        ("min", "float16", False, True, A2),
        ("min", "float32", True, False, A2),
        ("max", "uint64", True, True, A950),
    ],
)
def test_extreme_of_a_tensor(fold, dtype, is_counted, with_index, chip):
    for image, numbers, values, enabled, places in total_cases(dtype, is_counted):
        value, index = extreme(fold, values.ravel(), enabled.ravel())
        expected = image.copy()
        expected.view(0, dtype)[0] = value
        if with_index:
            expected.view(0, f"u{values.itemsize}")[1] = places.ravel()[index]
        actual = image.after(total, fold, dtype, is_counted, with_index, numbers=numbers, chip=chip)
        actual.assert_equals(expected, dtype, [2] * (chip == A2), numbers)


def test_scratch_stays_within_the_documented_size():
    image = Image(None, random_values(np.random.default_rng(2), "float32"))
    # 4 whole repeats and a rest: a block for the first pass, and a block for the second.
    for with_index, nbytes in ((False, 32), (True, 64)):
        actual = image.after(total, "min", "float32", True, with_index, numbers=[4 * 64 + 9])
        np.testing.assert_array_equal(actual.view(2, np.uint8)[nbytes:], image.view(2, np.uint8)[nbytes:])


def test_nothing_to_reduce_writes_nothing():
    image = Image()
    image.after(total, "sum", "float32", True, numbers=[0]).assert_equals(image)
    image.after(total, "max", "float32", False, True, numbers=[0, 0, 5, 8]).assert_equals(image)
    image.after(partial, "block_reduce_max", "float32", numbers=[0, 0, 5, 1, 1, 8], chip=A950).assert_equals(image)


def test_what_the_chip_refuses():
    assert "float16, float32" in fault_of(total, "sum", "int32", True).message
    assert "from 0 to 255" in fault_of(partial, "block_reduce_max", "float32", numbers=[1, 0, 256, 1, 1, 8]).message
    assert fault_of(total, "sum", "float32", True, numbers=[10**6]).kind == "out-of-bounds"
