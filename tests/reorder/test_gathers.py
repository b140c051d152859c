import numpy as np
import pytest

import asc
from tests.reorder.image import A2, A950, INFERENCE, REGION, Image, fault_of, random_mask, strided, tensor


def indexed(n, name, dtype, is_counted):
    extent = (n[1],) if is_counted else ([n[1], n[2]], n[3], n[4])
    getattr(asc, name)(tensor(0, dtype), tensor(1, dtype), tensor(2, "uint32"), n[0], *extent)


@pytest.mark.parametrize(
    ("name", "dtype", "is_counted", "chip"),
    [
        ("gather", "float16", True, A2),
        ("gather", "float16", False, A2),
        ("gather", "int32", False, A2),
        ("gather", "uint8", True, A950),
        ("scatter", "float32", True, A950),
        ("scatter", "int64", False, A950),
        ("scatter", "uint16", False, INFERENCE),
    ],
)
def test_elements_by_offset(name, dtype, is_counted, chip):
    rng, size = np.random.default_rng(3), np.dtype(dtype).itemsize
    for _ in range(8):
        places, base = rng.permutation(3000), rng.integers(0, 100)
        image = Image(None, None, (places * size).astype(np.uint32))
        if is_counted:
            extent = (rng.integers(0, 3000),)
            dense = slots = np.arange(extent[0])
        else:
            words, enabled = random_mask(rng, 256 // size)
            extent = (*words, rng.integers(0, 12), rng.integers(8, 20))
            dense, slots = (strided(dtype, extent[2], 1, step)[:, enabled] for step in (extent[3], 8))
        targets, sources = (dense, places[slots] + base)[:: 1 if name == "gather" else -1]
        expected = image.copy()
        expected.view(0, f"u{size}")[targets] = image.view(1, f"u{size}")[sources]
        image.after(indexed, name, dtype, is_counted, numbers=(base * size, *extent), chip=chip).assert_equals(expected)


def test_bad_offsets_are_faults():
    def fault(offset):
        image = Image(None, None, np.full(8, offset, np.uint32))
        return fault_of(indexed, "gather", "float16", True, image=image, numbers=(0, 8))

    assert fault(3).kind == "misaligned"
    assert fault(2**32 - 2).kind == "out-of-bounds"
    assert "Ascend 950" in fault_of(indexed, "scatter", "float16", True).message


def scatter_over_its_offsets(n):
    asc.scatter(tensor(0, "uint32"), tensor(1, "uint32"), tensor(0, "uint32"), 0, 256)


def test_a_scatter_that_overwrites_its_offsets_writes_only_where_they_pointed():
    image = Image(np.arange(256, dtype=np.uint32)[::-1] * 4, np.full(256, 2 * REGION, np.uint32))
    expected = image.copy()
    expected.view(0, np.uint32)[:256] = 2 * REGION
    image.after(scatter_over_its_offsets, chip=A950).assert_equals(expected)


def blocks(n, name, dtype):
    if name == "brcb":
        asc.brcb(tensor(0, dtype), tensor(1, dtype), n[0], asc.BrcbRepeatParams(n[1], n[2]))
    else:
        asc.gatherb(tensor(0, dtype), tensor(1, dtype), tensor(2, "uint32"), n[0], asc.GatherRepeatParams(n[1], n[2]))


@pytest.mark.parametrize(("name", "dtype"), [("brcb", "uint16"), ("brcb", "int32"), ("gatherb", "uint16")])
def test_whole_blocks(name, dtype):
    rng, per_block = np.random.default_rng(4), 32 // np.dtype(dtype).itemsize
    for _ in range(8):
        repeats, block = rng.integers((0, 1), (20, 4))
        step, chosen = 8 * block + rng.integers(0, 9), rng.integers(0, 1024, repeats * 8)
        image = Image(None, None, (chosen * 32).astype(np.uint32))
        source = image.view(1, dtype)
        moved = source[: repeats * 8].repeat(per_block) if name == "brcb" else source.reshape(-1, per_block)[chosen]
        expected = image.copy()
        expected.view(0, dtype)[strided(dtype, repeats, block, step).ravel()] = moved.ravel()
        image.after(blocks, name, dtype, numbers=(repeats, block, step)).assert_equals(expected)


def compress(n, dtype, has_tensor):
    pattern = tensor(2, f"u{np.dtype(dtype).itemsize}") if has_tensor else n[0]
    kept = asc.gather_mask(tensor(0, dtype), tensor(1, dtype), pattern, n[1], n[2], asc.GatherMaskParams(*n[3:7]))
    tensor(3, "uint64").set_value(0, kept)
    tensor(3, "uint64").set_value(1, asc.get_gather_mask_remain_count())


BUILT_IN = {1: "1010", 2: "0101", 3: "1000", 4: "0100", 5: "0010", 6: "0001", 7: "1111"}


@pytest.mark.filterwarnings("ignore:.*gives 0 for this count")
@pytest.mark.parametrize(
    ("dtype", "has_tensor", "chip"),
    [
        ("uint16", True, A2),
        ("int32", True, A2),
        ("int32", False, A2),
        ("uint8", True, A950),
        ("int16", False, INFERENCE),
    ],
)
def test_gather_mask(dtype, has_tensor, chip):
    rng, lanes, image = np.random.default_rng(5), 256 // np.dtype(dtype).itemsize, Image()
    for case in range(14):
        pattern, counts = case // 2 % (6 if chip == INFERENCE else 7) + 1, case % 2
        mask, block, repeats, step, pattern_step = rng.integers((1, 0, 0, 0, 0), (300, 3, 6, 20, 3))
        numbers = (pattern, counts, mask, block, repeats, step, pattern_step)
        lengths = [mask if counts else lanes] * repeats
        if counts and chip == INFERENCE:
            lengths = np.diff([*range(0, mask, lanes), mask])
        kept = []
        for repeat, length in enumerate(lengths):
            bits = np.unpackbits(image.view(2, np.uint8)[repeat * pattern_step * 32 :], bitorder="little")[:length]
            if not has_tensor:
                bits = np.resize([int(bit) for bit in BUILT_IN[pattern]], length)
            kept += list(image.view(1, dtype)[strided(dtype, repeat + 1, block, step, length)[-1][bits == 1]])
        expected = image.copy()
        expected.view(0, dtype)[: len(kept)] = kept
        expected.view(3, np.uint64)[:2] = len(kept), 0 if chip == A950 else len(kept)
        image.after(compress, dtype, has_tensor, numbers=numbers, chip=chip).assert_equals(expected, context=numbers)


def compress_over_its_pattern(n):
    result = tensor(0, "uint32")
    kept = asc.gather_mask(result, tensor(1, "uint32"), result, False, 0, asc.GatherMaskParams(1, 4, 8, 1))
    tensor(3, "uint64").set_value(0, kept)


def test_a_gather_mask_that_overwrites_its_pattern_writes_no_more_than_it_counts():
    pattern = np.zeros(32, np.uint32)
    pattern[0] = 0xFF
    image = Image(pattern, np.full(256, 0xFFFFFFFF, np.uint32))
    result = image.after(compress_over_its_pattern)
    assert result.view(3, np.uint64)[0] == 8
    np.testing.assert_array_equal(result.view(0, np.uint32)[8:], image.view(0, np.uint32)[8:])


def copy(n, dtype, counts):
    if counts:
        asc.set_mask_count()
    asc.copy(tensor(0, dtype), tensor(1, dtype), n[0] if counts else [n[0], n[1]], n[2], asc.CopyRepeatParams(*n[3:7]))
    asc.set_mask_norm()


@pytest.mark.parametrize(("dtype", "counts"), [("int16", False), ("uint32", False), ("uint32", True)])
def test_copy(dtype, counts):
    rng, image = np.random.default_rng(6), Image()
    for _ in range(8):
        words, enabled = random_mask(rng, 256 // np.dtype(dtype).itemsize)
        if counts:
            words = [rng.integers(1, 200), 0]
            enabled = np.ones(words[0], bool)
        repeats, dst_block, src_block, src_step = rng.integers((0, 1, 0, 0), (8, 3, 4, 40))
        targets = strided(dtype, repeats, dst_block, 60, len(enabled))[:, enabled]
        expected = image.copy()
        sources = strided(dtype, repeats, src_block, src_step, len(enabled))[:, enabled]
        expected.view(0, dtype)[targets] = image.view(1, dtype)[sources]
        numbers = (*words, repeats, dst_block, src_block, 60, src_step)
        image.after(copy, dtype, counts, numbers=numbers).assert_equals(expected, context=numbers)
