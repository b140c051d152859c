"""Every cast of the 950, which has all of A2's: sources of up to 16 bits take every value they can hold."""

from dataclasses import dataclass

import numpy as np
import pytest

import asc
import jumar
from jumar.chips import Arch
from jumar.isa.vector.casts import CASTS
from tests.vector import rounding_model as model
from tests.vector.harness import (
    A2,
    A950,
    Call,
    Case,
    Form,
    assert_same,
    assert_written,
    check_against,
    image_of,
    numpy_type,
    random_cases,
    random_values,
    region,
    run,
    run_steps,
    tensor,
)

CHUNK = 2048
Mode = asc.RoundMode


@dataclass(frozen=True)
class EveryMode:
    """One cast for each mode, side by side in the first three regions. The source is in the last."""

    src: object
    dst: object
    modes: tuple
    count: int

    def __call__(self):
        for index, mode in enumerate(self.modes):
            start = index * self.count * self.dst.bits // 8
            asc.cast(tensor(self.dst, *divmod(start, 16384)), tensor(self.src, 3), mode, self.count)


def cast_in_modes(src, dst, modes, codes):
    """One row of results for each mode, as codes."""
    count = CHUNK // 2 if 64 in (src.bits, dst.bits) else CHUNK
    padded = np.resize(codes, -(-len(codes) // count) * count)
    rows = []
    for chunk in padded.reshape(-1, count):
        packed = chunk[::2] | chunk[1::2] << 4 if src.bits == 4 else chunk
        result = run_steps(EveryMode(src, dst, modes, count), image_of(None, None, None, packed), A950)
        result = result[: len(modes) * count * dst.bits // 8]
        unpacked = np.stack([result & 15, result >> 4], 1) if dst.bits == 4 else result.view(f"u{dst.size}")
        rows.append(unpacked.reshape(len(modes), count))
    return np.concatenate(rows, 1)[:, : len(codes)]


def source_codes(src):
    if src.bits <= 16:
        return np.arange(1 << src.bits, dtype=f"u{src.size}")
    rng, dtype = np.random.default_rng(1), numpy_type(src.name)
    if src.is_float:
        # Few digits make ties common.
        spread = rng.integers(-4096, 4096, 8192) * 2.0 ** rng.integers(-36, 30, 8192)
        values = np.concatenate([spread, spread * (1 + 2.0**-24), spread * (1 + 2.0**-20)], dtype=dtype)
        if src.bits == 32:
            values = np.concatenate([values, random_values(rng, dtype)])
    else:
        shifts = rng.integers(0, src.bits, (2, 16384 // src.size)).astype(dtype)
        values = np.concatenate([random_values(rng, dtype), random_values(rng, dtype) >> shifts[0] << shifts[1] // 3])
    return values.view(f"u{src.size}")


def numbers(codes, dtype):
    values = model.values_of(dtype.name)[codes] if dtype.bits <= 16 else codes.view(dtype.name)
    return values.astype(np.longdouble)


def expected_numbers(x, src, dst, mode):
    if not dst.is_float:
        return model.to_integer(x, dst.name, mode)
    if src is dst:
        return model.to_whole(x, mode)
    if dst.bits <= 16:
        return model.to_narrow_float(x, dst.name, mode)
    return x if src.bits <= 16 else model.to_wide_float(x, dst.name, mode)


PAIRS = {
    (src, dst): tuple(mode for mode in modes if mode is not Mode.CAST_HYBRID)
    for (src, dst), modes in CASTS[Arch.A950].items()
    if (src.name, dst.name) != ("int32", "float16")
}


@pytest.mark.parametrize(("src", "dst"), PAIRS, ids=str)
def test_every_mode_of_every_pair(src, dst):
    codes, modes = source_codes(src), PAIRS[src, dst]
    if len(modes) > 5 and dst.bits == 32:
        modes = modes[1:]
    for mode, row in zip(modes, cast_in_modes(src, dst, modes, codes), strict=True):
        with np.errstate(all="ignore"):
            expected = expected_numbers(numbers(codes, src), src, dst, mode.name.removeprefix("CAST_"))
            actual = numbers(row, dst)
        np.testing.assert_array_equal(actual, expected, mode.name)
        if dst.is_float and src is not dst and dst.name != "hifloat8":
            zeros = expected == 0
            np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]), mode.name)


@pytest.mark.parametrize("src", [asc.float16, asc.float32], ids=str)
def test_hybrid_rounding_compares_the_dropped_bits_with_the_lowest_ones(src):
    codes, dst = source_codes(src), asc.DataType("hifloat8")
    actual = numbers(cast_in_modes(src, dst, (Mode.CAST_HYBRID,), codes)[0], dst)
    with np.errstate(all="ignore"):
        x = numbers(codes, src)
        low, high, nearest = (model.to_narrow_float(abs(x), dst.name, mode) for mode in ("FLOOR", "CEIL", "ROUND"))
        threshold = (codes % 2 * 2 + 1) / 4 if src.bits == 16 else codes % 2**14 / 2**14
        chosen = np.where((abs(x) - low) / (high - low) >= threshold, high, low)
    expected = np.where((abs(x) >= 2.0**-3) & (abs(x) < 16), nearest, chosen)
    # With a threshold of 0, even an exact value goes up.
    judged = (abs(x) >= 2.0**-22) & (threshold > 0)
    np.testing.assert_array_equal(abs(actual[judged]), expected[judged])


def saturated(x, dtype):
    return model.to_integer(x.astype(np.float64), dtype, "RINT")


@pytest.mark.parametrize(
    ("dst", "src", "reference"),
    [
        ("float32", "float16", lambda x: x),
        ("bfloat16", "float32", lambda x: x),
        ("int8", "float16", lambda x: saturated(x, "int8")),
        ("float32", "int64", lambda x: x),
    ],
)
def test_the_wider_dtype_sets_the_lanes(dst, src, reference):
    mode = Mode.CAST_NONE if src == "float16" else Mode.CAST_RINT
    check_against(reference, Call("cast", (dst, src, mode), strides=2))


def test_int4_under_masks_and_strides():
    rng, call = np.random.default_rng(2), Call("cast", ("int4", "float16", Mode.CAST_RINT), 2, (Form.MASK,))
    for case in random_cases(rng, 128, call.forms):
        case = Case(case.form, case.count // 2 * 2, case.repeats, case.blocks, case.steps)
        image = image_of(random_values(rng, np.dtype("u1")), random_values(rng, np.dtype("f2")))
        with np.errstate(all="ignore"):
            codes = saturated(region(image, 1, "f2")[case.indices(1, 2, 128)], "int4").astype("i1").view("u1") & 15
        assert_written(
            run(call, image, case), image, case.indices(0, 0.5, 128)[::2] // 2, codes[::2] | codes[1::2] << 4
        )


@pytest.mark.parametrize(
    ("name", "dst", "src", "reference"),
    [
        ("add_relu_cast", "int8", "float16", lambda a, b: saturated(np.maximum(a + b, 0), "int8")),
        ("add_relu_cast", "int8", "int16", lambda a, b: np.clip(a.astype(int) + b, 0, 127)),
        ("sub_relu_cast", "float16", "float32", lambda a, b: np.maximum(a - b, 0) + 0.0),
        ("mul_cast", "uint8", "float16", lambda a, b: saturated(a * b, "uint8")),
    ],
)
def test_operations_that_end_in_a_cast(name, dst, src, reference):
    check_against(reference, Call(name, (dst, src, src)))


@dataclass(frozen=True)
class Scaled:
    settings: tuple
    call: Call

    def __call__(self, form, numbers):
        asc.set_deq_scale(*self.settings)
        self.call(form, numbers)

    def __getattr__(self, name):
        return getattr(self.call, name)


@pytest.mark.parametrize(
    ("call", "reference"),
    [
        (Call("cast", ("float16", "int32", Mode.CAST_NONE), 2), lambda x: x),
        (Call("cast_deq", ("float16", "int32"), 2), lambda x: x),
        (Call("add_deq_relu", ("float16", "int32", "int32")), lambda a, b: np.maximum(a + b, 0)),
    ],
)
def test_int32_is_dequantised_with_a_float16_scale(call, reference):
    scale = np.float32(np.float16(0.1))
    chip = A950 if call.name == "add_deq_relu" else A2  # A2 also overwrites the sources.
    check_against(lambda *x: reference(*x).astype(np.float32) * scale, Scaled((0.1,), call), chip)


@pytest.mark.parametrize(("dst", "half_block"), [("int8", False), ("uint8", True)])
def test_int16_is_requantised_into_half_blocks(dst, half_block):
    call = Call("cast_deq", (dst, "int16"), 2, options=(("is_vec_deq", False), ("half_block", half_block)))
    rng, info = np.random.default_rng(3), np.iinfo(dst)
    for case in random_cases(rng, 128):
        image = image_of(random_values(rng, np.dtype(dst)), random_values(rng, np.dtype("i2")))
        # The scale keeps 10 bits of mantissa, so this one acts as 1.5.
        result = run(Scaled((1.5004, -7, dst == "int8"), call), image, case)
        scaled = np.clip(np.rint(region(image, 1, "i2")[case.indices(1, 2, 128)] * 1.5), -256, 255)
        block, lane = np.divmod(case.indices(0, 2, 128), 16)
        expected = np.clip(scaled - 7, info.min, info.max).astype(dst)
        assert_written(result, image, block * 32 + 16 * half_block + lane, expected, context=case)


def requantise_by_table():
    info = asc.VdeqInfo([lane / 4 for lane in range(16)], list(range(-8, 8)), [True] * 16)
    asc.set_deq_scale(tensor(asc.uint64, 2), info)
    asc.cast_deq(tensor(asc.int8, 0), tensor(asc.int16, 1), 160, half_block=False)


def test_each_lane_of_a_block_has_its_own_scale():
    x = np.arange(-80, 80, dtype=np.int16)
    result = region(run_steps(requantise_by_table, image_of(None, x)), 0, "i1")[:320].reshape(10, 2, 16)
    expected = np.clip(np.rint(x.reshape(10, 16) * np.arange(16) / 4) + np.arange(-8, 8), -128, 127)
    assert_same(result[:, 0].ravel(), expected.astype("i1").ravel())
    assert not result[:, 1].any()


@pytest.mark.parametrize(
    "steps",
    [
        lambda: asc.set_deq_scale(1.0, 256, True),
        lambda: asc.set_deq_scale(tensor(asc.uint64, 2), asc.VdeqInfo([1.0] * 16, [0] * 15 + [256], [True] * 16)),
    ],
    ids=["scalar", "table"],
)
def test_an_offset_has_nine_bits(steps):
    with pytest.raises(jumar.KernelError, match="offset is 256, but must be from -256 to 255"):
        run_steps(steps, image_of())
