"""The unary, binary and scalar calls against NumPy, over random masks, strides and special values."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from tests.vector.harness import (
    A2,
    A950,
    REGION,
    SCALAR,
    Call,
    Case,
    Form,
    assert_same,
    check_against,
    image_of,
    is_float,
    region,
    run,
)

FLOATS = ("float16", "float32")
NUMBERS = (*FLOATS, "int16", "int32")
COUNT_ONLY = (Form.COUNT,)


def maximum(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b)) if is_float(a.dtype) else np.maximum(a, b)


def minimum(a, b):
    return -maximum(-a, -b) if is_float(a.dtype) else np.minimum(a, b)


def relu(x):
    return maximum(x, np.zeros_like(x))


def shift_left(x, amounts):
    """On Python integers. The top bit of a signed number stays."""
    bits, signed = x.itemsize * 8, x.dtype.kind == "i"
    shifted = [
        (int(v) << int(n)) % (1 << bits - signed) - ((v < 0) * 1 << bits - 1)
        for v, n in zip(x.tolist(), amounts, strict=True)
    ]
    return np.array(shifted, x.dtype)


def shift_right(x, amounts):
    return np.array([v >> n for v, n in zip(x.tolist(), amounts.tolist(), strict=True)], x.dtype)


def in_float64(function):
    return lambda x: function(x.astype(np.float64))


BINARY = {
    "add": (np.add, NUMBERS),
    "sub": (np.subtract, NUMBERS),
    "mul": (np.multiply, NUMBERS),
    "div": (np.divide, FLOATS),
    "max": (maximum, NUMBERS),
    "min": (minimum, NUMBERS),
    "bitwise_and": (np.bitwise_and, ("int16",)),
    "bitwise_or": (np.bitwise_or, ("uint16",)),
    "add_relu": (lambda a, b: relu(a + b), (*FLOATS, "int16")),
    "sub_relu": (lambda a, b: relu(a - b), ("float16", "int16")),
}
WITH_SCALAR = {
    "adds": (np.add, ("float16", "int32")),
    "muls": (np.multiply, ("float32", "int16")),
    "maxs": (maximum, ("float16", "int32")),
    "mins": (minimum, ("float32", "int16")),
    "leaky_relu": (lambda x, slope: np.where(np.signbit(x), x * slope, x), FLOATS),
}
UNARY = {
    "abs": (np.abs, FLOATS),
    "relu": (relu, (*FLOATS, "int32")),
    "bitwise_not": (np.invert, ("int16",)),
    "sqrt": (np.sqrt, FLOATS),
    "reciprocal": (np.reciprocal, FLOATS),
}
ELEMENTARY = {
    "exp": (in_float64(np.exp), FLOATS),
    "ln": (in_float64(np.log), FLOATS),
    "rsqrt": (in_float64(lambda x: 1 / np.sqrt(x)), FLOATS),
}
UPDATING = {
    "mul_add_dst": (lambda dst, a, b: a * b + dst, FLOATS),
    "fused_mul_add": (lambda dst, a, b: a * dst + b, FLOATS),
    "fused_mul_add_relu": (lambda dst, a, b: relu(a * dst + b), ("float16",)),
}


def each(table):
    cases = [(name, model, dtype) for name, (model, dtypes) in table.items() for dtype in dtypes]
    return pytest.mark.parametrize(("name", "model", "dtype"), cases, ids=[f"{n}-{d}" for n, _, d in cases])


@each(BINARY)
def test_binary(name, model, dtype):
    check_against(model, Call(name, (dtype,) * 3))


@each(WITH_SCALAR)
def test_with_scalar(name, model, dtype):
    check_against(model, Call(name, (dtype, dtype, SCALAR), strides=2))


@each(UNARY | ELEMENTARY)
def test_unary(name, model, dtype):
    check_against(model, Call(name, (dtype, dtype), strides=2), ulps=int(name in ELEMENTARY))


@each(UPDATING)
def test_a2_rounds_the_product_before_it_adds(name, model, dtype):
    check_against(model, Call(name, (dtype,) * 3), reads_dst=True)


@pytest.mark.parametrize(("name", "last"), [("mul_add_dst", "float16"), ("axpy", SCALAR)])
def test_float16_products_accumulate_into_float32(name, last):
    call = Call(name, ("float32", "float16", last), strides=2 if last == SCALAR else 3)
    check_against(lambda dst, a, b: a.astype(np.float32) * b + dst, call, reads_dst=True)


def test_axpy():
    check_against(lambda dst, x, a: x * a + dst, Call("axpy", ("float16", "float16", SCALAR), 2), reads_dst=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "uint32"])
def test_duplicate(dtype):
    check_against(lambda scalar: scalar, Call("duplicate", (dtype, SCALAR), strides=1))


@pytest.mark.parametrize("dtype", ["int16", "uint32"])
@pytest.mark.parametrize("model", [shift_left, shift_right])
def test_shifts(model, dtype):
    bits = np.dtype(dtype).itemsize * 8
    check_against(model, Call(model.__name__, (dtype, dtype, SCALAR), strides=2), scalars=[0, 1, 5, bits - 1, bits])


def truncating_divide(a, b):
    quotients = [int(Fraction(x, y)) if y else -1 for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    return np.array(quotients, np.int64)


@pytest.mark.parametrize(
    ("name", "model", "dtype"),
    [
        ("add", np.add, "bfloat16"),
        ("max", maximum, "bfloat16"),
        ("sub", np.subtract, "uint8"),
        ("mul", np.multiply, "int64"),
        ("min", minimum, "uint32"),
        ("div", truncating_divide, "int32"),
    ],
)
def test_dtypes_that_only_the_950_has(name, model, dtype):
    check_against(model, Call(name, (dtype,) * 3, forms=COUNT_ONLY), A950)


def exactly_rounded(dst, a, b):
    """`a * b + dst` in fractions, and then the nearest neighbour."""
    result = (a.astype(np.float64) * b.astype(np.float64) + dst.astype(np.float64)).astype(dst.dtype)
    for index in np.flatnonzero(np.isfinite(result) & (result != 0) & (abs(result) < ml_dtypes.finfo(dst.dtype).max)):
        exact = Fraction(float(a[index])) * Fraction(float(b[index])) + Fraction(float(dst[index]))
        codes = result[index : index + 1].view(f"i{dst.itemsize}") + np.array([-1, 0, 1], f"i{dst.itemsize}")
        ranks = [
            (abs(Fraction(float(x)) - exact), code % 2) for x, code in zip(codes.view(dst.dtype), codes, strict=True)
        ]
        result[index] = codes.view(dst.dtype)[ranks.index(min(ranks))]
    return result


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_950_rounds_a_multiply_add_once(dtype):
    call = Call("axpy", (dtype, dtype, SCALAR), forms=COUNT_ONLY)
    check_against(exactly_rounded, call, A950, reads_dst=True, scalars=[1.0078125, -2.75, 3])


def apply(name, values, chip=A2):
    call, length = Call(name, (values.dtype.name,) * 2, strides=2), REGION // values.itemsize
    chunks = np.split(values, range(length, len(values), length))
    results = [run(call, image_of(None, chunk), Case(Form.COUNT, len(chunk)), chip) for chunk in chunks]
    return np.concatenate([region(result, 0, values.dtype) for result in results])[: len(values)]


@each(ELEMENTARY)
def test_elementary_functions_are_within_one_ulp(name, model, dtype):
    if dtype == "float16":
        values = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    else:
        rng = np.random.default_rng(0)
        patterns = np.arange(0, 1 << 32, 16381, dtype=np.uint32).view(dtype)
        values = np.concatenate([patterns, rng.uniform(-105, 90, 1 << 17), rng.uniform(0.5, 2, 1 << 17)], dtype=dtype)
    with np.errstate(all="ignore"):
        exact, actual = model(values), apply(name, values)
        assert_same(actual, exact.astype(dtype), ulps=1)
        errors = abs(actual - exact) / np.spacing(abs(exact).astype(dtype))
    assert np.nanmax(errors[np.isfinite(actual)]) < 1


def test_the_950_flushes_denormals_and_a2_keeps_them():
    values = np.array([-100, -1, 1e-40], np.float32)
    assert_same(apply("exp", values, A950), np.array([0, np.exp(-1), 1], np.float32), ulps=1)
    assert apply("exp", values)[0] == np.float32(np.exp(-100))
    assert apply("ln", values, A950)[2] == -np.inf
