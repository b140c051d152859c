import ml_dtypes
import numpy as np
import pytest

from tests.simd.rig import Case, Rig, S, as_register, integers, merged, numpy_type, zeroed

E4M3, E5M2, E2M1 = "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"
TO_WHOLE = {
    "ROUND_R": np.rint,
    "ROUND_F": np.floor,
    "ROUND_C": np.ceil,
    "ROUND_Z": np.trunc,
    "ROUND_A": lambda x: np.trunc(x + np.copysign(0.5, x)),
}


def rounded(x, target, rounding):
    """Round float64s to the grid of the target's binade, by scaling them to whole numbers."""
    limits = ml_dtypes.finfo(target)
    spacing = np.ldexp(1.0, np.maximum(np.frexp(x)[1] - 1, limits.minexp) - limits.nmant)
    steps = x / spacing
    if rounding == "ROUND_O":
        whole = np.trunc(steps)
        return np.where((whole != steps) & (whole % 2 == 0), whole + np.sign(steps), whole) * spacing
    return TO_WHOLE[rounding](steps) * spacing


def converted(x, target, rounding, sat):
    x = x.astype(np.float64)
    if target.kind in "iu":
        limits = np.iinfo(target)
        whole = np.nan_to_num(TO_WHOLE[rounding](x))
        return (np.clip(whole, limits.min, limits.max) if sat else whole).astype(np.int64).astype(target)
    largest = float(ml_dtypes.finfo(target).max)
    return rounded(np.clip(np.nan_to_num(x), -largest, largest) if sat else x, target, rounding).astype(target)


def conversion(source, target, rounding="ROUND_R", sat=True, part=0):
    source_type, target_type = numpy_type(source), numpy_type(target)
    widest = max(source_type.itemsize, target_type.itemsize)

    def expect(v):
        elements, on = v.a.view(source_type), v.mask[:: source_type.itemsize]
        if source_type.itemsize < widest:
            chosen = slice(part, None, widest // source_type.itemsize)
            return zeroed(on[chosen], converted(elements[chosen], target_type, rounding, target_type.kind in "iu"))
        result = np.zeros(256 // target_type.itemsize, target_type)
        result[part :: widest // target_type.itemsize] = zeroed(on, converted(elements, target_type, rounding, sat))
        return result

    return Case(lambda r: S.vcvt(as_register(r.a, source), target, r.mask, rounding, sat, part), expect)


def table(source, *rows):
    return {str((source, *row)): conversion(source, *row) for row in rows}


def spread(rng, count):
    """Numbers of many sizes, with few enough digits that ties are common."""
    return rng.integers(-(2**13), 2**13, count) * 2.0 ** rng.integers(-16, 3, count)


def test_from_float32():
    cases = table(
        "float32",
        *((target, rounding, True, 1) for target in ("float16", "bfloat16", "int16") for rounding in TO_WHOLE),
        *((target, "ROUND_R", sat, part) for target in (E4M3, E5M2) for sat, part in ((True, 3), (False, 0))),
        ("float16", "ROUND_O"),
        ("int32", "ROUND_F"),
        ("int64", "ROUND_C", True, 1),
    )
    cases["merging"] = Case(
        lambda r: merged(as_register(r.b, "float16"), S.vcvt(r.a, "float16", r.mask, part=1, mode="MODE_MERGING")),
        lambda v: np.stack([v.b.view("f2")[::2], np.where(v.on, v.a.astype("f2"), v.b.view("f2")[1::2])], axis=1),
    )
    Rig("float32", cases).check(spread)


def test_saturation_decides_what_overflow_and_nan_become():
    def source(rng, count):
        return rng.choice([1e9, -1e9, np.inf, -np.inf, np.nan, 70000.0, 1.0], count)

    rows = [(target, "ROUND_R", sat) for target in ("float16", "bfloat16", E4M3, E5M2) for sat in (True, False)]
    Rig("float32", table("float32", *rows, ("int16",), ("int32",))).check(source, rounds=3)


def to_nibbles(v):
    codes = converted(v.a, numpy_type(E2M1), "ROUND_R", True).view(np.uint8)
    result = np.zeros(256, np.uint8)
    result[2::4] = zeroed(v.mask[::4], codes[0::2] | codes[1::2] << 4)
    return result


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_from_16_bit_floats(dtype):
    cases = table(dtype, ("float32", "ROUND_R", True, 1), ("int32", "ROUND_A"), (E4M3, "ROUND_R", True, 1))
    if dtype == "float16":
        cases |= table(dtype, ("bfloat16", "ROUND_Z"), ("int16", "ROUND_F"), ("int8",), ("uint8", "ROUND_C", False, 1))
    else:
        cases |= table(dtype, ("float16", "ROUND_C"))
        cases["fp4"] = Case(lambda r: S.vcvt(r.a, E2M1, r.mask, part=2), to_nibbles)
    Rig(dtype, cases).check(spread)


def from_nibbles(v):
    packed = v.a[1::4]
    codes = np.stack([packed & 15, packed >> 4], axis=1).view(numpy_type(E2M1))
    return zeroed(v.mask[1::4, None], codes.astype(numpy_type("bfloat16")))


def test_from_integers_and_small_floats():
    odd = ("ROUND_R", True, 1)
    cases = {
        **table(E4M3, ("float32", "ROUND_R", True, 2)),
        **table(E5M2, ("float32", "ROUND_R", True, 3)),
        **table("int8", ("float16", *odd), ("int16",), ("int32", "ROUND_R", True, 3)),
        **table("uint8", ("float16",), ("uint16", *odd), ("uint32", *odd)),
        **table("int16", ("float16", "ROUND_Z"), ("float32", *odd), ("uint32",), ("uint8",), ("int32", *odd)),
        **table("int32", ("float32", "ROUND_F"), ("int16", *odd), ("uint16", "ROUND_R", False), ("uint8", *odd)),
        **table("int32", ("int64", *odd)),
        **table("uint32", ("int16",), ("uint8", "ROUND_R", False, 2)),
        **table("int64", ("int32", *odd)),
        "vdup fp8": Case(
            lambda r: S.vdup(1.5, E4M3, r.mask), lambda v: zeroed(v.on, np.full(256, 1.5, numpy_type(E4M3)))
        ),
        "fp4": Case(lambda r: S.vcvt(as_register(r.a, E2M1), "bfloat16", r.mask, part=1), from_nibbles),
    }
    Rig("uint8", cases).check(integers)
