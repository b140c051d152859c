import numpy as np
import pytest

import asc
from asc.codegen.errors import CodegenError
from tests.reorder.image import A2, A950, INFERENCE, Image, fault_of, random_values, tensor


def scores_for(rng, dtype, count):
    values = random_values(rng, dtype, count, specials=0.1)
    return np.where(np.isnan(values), -0.0, values).astype(dtype)


def descending(scores):
    return np.argsort(-scores, axis=-1, kind="stable")


def pairs(scores, indices):
    return scores.view(f"u{scores.itemsize}").astype(np.uint64) | indices.astype(np.uint64) << np.uint64(32)


def sort32(n, dtype):
    asc.sort32(tensor(0, dtype), tensor(1, dtype), tensor(2, "uint32"), n[0])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_sort32_is_stable(dtype):
    scores = scores_for(np.random.default_rng(7), dtype, 320).reshape(10, 32)
    image = Image(None, scores)
    records = pairs(scores, image.view(2, np.uint32)[:320].reshape(10, 32))
    expected = image.copy()
    expected.view(0, np.uint64)[:320] = np.take_along_axis(records, descending(scores), 1).ravel()
    image.after(sort32, dtype, numbers=[10]).assert_equals(expected)


def full_sort(n, dtype):
    packed = tensor(0, dtype)
    asc.adv.concat(packed, tensor(1, dtype), tensor(4, dtype), n[0] // 16)
    asc.sort(tensor(0, dtype), packed, tensor(2, "uint32"), tensor(3, dtype), n[1], is_full_sort=True)
    asc.adv.extract(tensor(1, dtype), tensor(2, "uint32"), tensor(0, dtype), n[1])


@pytest.mark.parametrize(
    ("dtype", "chip"), [("float16", A2), ("float32", A950), ("float16", INFERENCE), ("float32", INFERENCE)]
)
def test_concat_sort_extract(dtype, chip):
    rng = np.random.default_rng(8)
    for count in (32, 96, 128, 160, 544, 1024):
        scores = scores_for(rng, dtype, count)
        image = Image(None, scores)
        expected = image.copy()
        expected.view(1, dtype)[:count] = scores[descending(scores)]
        expected.view(2, np.uint32)[:count] = image.view(2, np.uint32)[descending(scores)]
        actual = image.after(full_sort, dtype, numbers=(count, count // (16 if chip == INFERENCE else 32)), chip=chip)
        actual.assert_equals(expected, scratch=[0, 3, 4], context=count)


def merge(n, dtype, form):
    lengths, valid_bit, repeats, suspends, pitch = list(n[:4]), *n[4:8]
    queues = asc.MrgSortSrcList(asc.DataType(dtype), *(tensor(1, dtype)[pitch * number] for number in range(4)))
    if form == "counted":
        taken = [0, 0, 0, 0]
        asc.mrg_sort(tensor(0, dtype), queues, lengths, taken, valid_bit, repeats, is_exhausted_suspension=True)
    else:
        getattr(asc, form)(tensor(0, dtype), queues, asc.MrgSort4Info(lengths, suspends, valid_bit, repeats))
        taken = asc.get_mrg_sort_result()
    for number, count in enumerate(taken):
        tensor(2, "uint32").set_value(number, count)


@pytest.mark.parametrize(
    ("form", "dtype", "chip"),
    [("mrg_sort", "float32", A2), ("counted", "float16", A2), ("mrg_sort4", "float16", INFERENCE)],
)
def test_merge(form, dtype, chip):
    rng = np.random.default_rng(9)
    fields, score = (8, 4) if chip == INFERENCE else (8 // np.dtype(dtype).itemsize, 0)
    for case in range(12):
        queues, suspends, lengths = 2 + case % 3, form == "counted" or case % 2, rng.integers(case > 1, 100, 4)
        image = Image()
        records = image.view(1, dtype)[: 400 * fields].reshape(4, 100, fields)
        records[:, :, score] = -np.sort(-scores_for(rng, dtype, 400).reshape(4, 100))
        rows = np.concatenate([records[queue, : lengths[queue]] for queue in range(queues)])
        origins = np.repeat(np.arange(queues), lengths[:queues])
        order = descending(rows[:, score])
        if suspends:
            order = order[: min(np.flatnonzero(origins[order] == queue).max(initial=-1) + 1 for queue in range(queues))]
        expected = image.copy()
        expected.view(0, dtype)[: order.size * fields] = rows[order].ravel()
        expected.view(2, np.uint32)[:4] = np.bincount(origins[order], minlength=4)
        numbers = (*lengths, 2**queues - 1, 1, suspends, 100 * fields)
        image.after(merge, dtype, form, numbers=numbers, chip=chip).assert_equals(expected, context=numbers)


def test_repeated_merge_and_its_rules():
    scores = -np.sort(-scores_for(np.random.default_rng(10), "float32", 3 * 4 * 20).reshape(3, 4, 20)).reshape(3, 80)
    records = pairs(scores, np.arange(240).reshape(3, 80))
    actual = Image(None, records).after(merge, "float32", "mrg_sort", numbers=(20, 20, 20, 20, 15, 3, 0, 40))
    np.testing.assert_array_equal(
        actual.view(0, np.uint64)[:240], np.take_along_axis(records, descending(scores), 1).ravel()
    )
    assert "one length" in fault_of(merge, "float32", "mrg_sort", numbers=(20, 20, 20, 9, 15, 3, 0, 40)).message
    assert "3 or 7 or 15" in fault_of(merge, "float32", "mrg_sort", numbers=(20, 20, 20, 20, 5, 1, 0, 40)).message


def merge_as(n, dtype, keyword):
    queues = asc.MrgSortSrcList(dtype, tensor(1, "float32"), tensor(2, "float32"))
    asc.mrg_sort(tensor(0, "float32"), queues, **{keyword: asc.MrgSort4Info([4, 4, 0, 0], False, 3)})


def test_a_merge_says_what_is_wrong_with_its_arguments():
    assert "dtype is float16, but the tensors hold float32" in fault_of(merge_as, asc.float16, "params").message
    with pytest.raises(CodegenError, match="mrg_sort: it has no parameter 'info'"):
        Image().after(merge_as, asc.float32, "info")


def proposals(n, dtype):
    asc.proposal_concat(tensor(1, dtype), tensor(2, dtype), n[0], 4)
    asc.rp_sort16(tensor(0, dtype), tensor(1, dtype), n[0])
    asc.proposal_extract(tensor(3, dtype), tensor(0, dtype), n[0], n[1])


@pytest.mark.parametrize(("dtype", "field"), [("float16", 5), ("float32", 0)])
def test_region_proposals(dtype, field):
    scores, bits = scores_for(np.random.default_rng(11), dtype, 48), f"u{np.dtype(dtype).itemsize}"
    image = Image(None, None, scores)
    expected = image.copy()
    expected.view(1, dtype)[4 : 48 * 8 : 8] = scores
    order = (descending(scores.reshape(3, 16)) + np.arange(3)[:, None] * 16).ravel()
    ordered = expected.view(1, bits).reshape(-1, 8)[order]
    expected.view(0, bits)[: ordered.size], expected.view(3, bits)[:48] = ordered.ravel(), ordered[:, field]
    image.after(proposals, dtype, numbers=(3, field), chip=INFERENCE).assert_equals(expected)
    assert "Atlas inference" in fault_of(proposals, dtype).message


def lengths(n):
    sizes = asc.get_sort_len(n[0]), asc.get_sort_offset(n[0]), asc.get_sort_len(n[0], dtype=asc.float16)
    for index, size in enumerate(sizes):
        tensor(0, "uint32").set_value(index, size)


@pytest.mark.parametrize(("chip", "sizes"), [(A2, [20, 20, 40]), (INFERENCE, [80, 80, 80])])
def test_sizes_of_sorted_records(chip, sizes):
    assert list(Image().after(lengths, numbers=[10], chip=chip).view(0, np.uint32)[:3]) == sizes
