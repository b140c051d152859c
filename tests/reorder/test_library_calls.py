"""The library's activations, reductions and broadcast, against NumPy in float64."""

import numpy as np
import pytest

import asc
from asc.lib import host
from tests.reorder.image import A2, A950, Image, fault_of, tensor

RNG = np.random.default_rng(3)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def scratch(nbytes=None):
    return tensor(3, "uint8", nbytes)


def elementwise(n, name, dtype, sources):
    operands = [tensor(each, dtype) if isinstance(each, int) else each for each in sources]
    getattr(asc.adv, name)(tensor(0, dtype), *operands, count=n[0], temp_buffer=scratch(2048))


ELEMENTWISE = [
    ("sigmoid", (1,), sigmoid),
    ("silu", (1,), lambda x: x * sigmoid(x)),
    ("swish", (1, 0.5), lambda x, beta: x * sigmoid(beta * x)),
    ("gelu", (1,), gelu),
    ("faster_gelu", (1,), lambda x: x * sigmoid(1.702 * x)),
    ("geglu", (2, 1), lambda x, gate: x * gelu(gate)),
    ("log2", (2,), np.log2),
    ("log10", (2,), np.log10),
    ("fmod", (1, 2), np.fmod),
    ("clamp_min", (1, 0.5), np.maximum),
    ("clamp_max", (1, 0.5), np.minimum),
    ("power", (2, 1.5), np.power),
    ("power", (1.5, 1), np.power),
]


@pytest.mark.parametrize(
    ("name", "sources", "reference", "dtype", "chip"),
    [
        *((*case, "float32", A2) for case in ELEMENTWISE),
        *((*ELEMENTWISE[index], "float16", A2) for index in (1, 5)),
        (*ELEMENTWISE[1], "float16", A950),
    ],
)
def test_elementwise(name, sources, reference, dtype, chip):
    data = [None, RNG.uniform(-4, 4, 1001).astype(dtype), RNG.uniform(0.5, 3, 1001).astype(dtype)]
    image = Image(*data)
    result = image.after(elementwise, name, dtype, sources, numbers=[1001], chip=chip)
    expected = reference(*(data[each].astype(float) if isinstance(each, int) else each for each in sources))
    tolerance = 2e-6 if dtype == "float32" else 2e-3
    np.testing.assert_allclose(result.view(0, dtype)[:1001], expected, rtol=tolerance, atol=tolerance)
    image.view(0, dtype)[:1001] = result.view(0, dtype)[:1001]
    result.assert_equals(image, scratch=[3])


def row_sums(n):
    asc.adv.sum(tensor(0, "float32"), tensor(1, "float32"), asc.adv.SumParams(n[0], n[1], n[2]), scratch(n[3]))


@pytest.mark.parametrize(("rows", "width", "count"), [(300, 8, 5), (3, 200, 193), (2, 128, 128), (1, 8000, 7999)])
def test_sum(rows, width, count):
    x = RNG.integers(-9, 9, (rows, width)).astype(np.float32)
    result = Image(None, x).after(row_sums, numbers=(rows, width, count, 512))
    np.testing.assert_array_equal(result.view(0, np.float32)[:rows], x[:, :count].sum(1))


def test_sum_refuses_unpadded_rows_and_too_little_scratch():
    assert "padded to a multiple of 8" in str(fault_of(row_sums, numbers=(2, 9, 9, 512)))
    assert "bytes of scratch" in str(fault_of(row_sums, numbers=(1, 8000, 8000, 32)))


def along(n, name, pattern, dtype="float32"):
    getattr(asc.adv, f"reduce_{name}")(tensor(0, dtype), tensor(1, dtype), (n[0], n[1]), pattern, temp_buffer=scratch())


@pytest.mark.parametrize(("name", "pattern"), [("sum", "RA"), ("mean", "AR"), ("max", "RA"), ("min", "AR")])
def test_reductions_along_an_axis(name, pattern):
    x = RNG.integers(-99, 99, (13, 152)).astype(np.float32)
    result = Image(None, x).after(along, name, asc.adv.ReducePattern[pattern], numbers=(13, 150))
    expected = getattr(x[:, :150], name)(pattern.index("R"))
    np.testing.assert_allclose(result.view(0, np.float32)[: len(expected)], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "pattern", "dtype"), [("sum", "RA", "float32"), ("mean", "AR", "float32"), ("min", "AR", "float16")]
)
def test_the_950_reduces_rows_that_are_not_padded(name, pattern, dtype):
    for shape in ((13, 150), (5, 1), (3, 160)):
        x = RNG.integers(-99, 99, shape).astype(dtype)
        result = Image(None, x).after(along, name, asc.adv.ReducePattern[pattern], dtype, numbers=shape, chip=A950)
        expected = getattr(x, name)(pattern.index("R"))
        np.testing.assert_allclose(result.view(0, dtype)[: len(expected)], expected, rtol=1e-6)


def running(n, config):
    dst, src, last = (tensor(region, "float16") for region in range(3))
    asc.adv.cumsum(dst, last, src, asc.adv.CumSumInfo(5, 32), config=config)


@pytest.mark.parametrize("axis", [0, 1])
def test_cumsum(axis):
    x = RNG.standard_normal((5, 32)).astype(np.float16)
    result = Image(None, x).after(running, asc.adv.CumSumConfig(bool(axis), False, True))
    expected = x.cumsum(axis, np.float32).astype(np.float16)
    np.testing.assert_array_equal(result.view(0, np.float16)[:160], expected.ravel())
    np.testing.assert_array_equal(result.view(2, np.float16)[:32], expected[-1])


def spread(n, axis):
    asc.adv.broadcast(tensor(0, "int16"), tensor(1, "int16"), (n[0], n[1]), (n[2], n[3]), axis)


@pytest.mark.parametrize(
    ("target", "source", "axis"), [((7, 48), (1, 48), 0), ((7, 13), (7, 1), 1), ((3, 5), (1, 1), 1)]
)
def test_broadcast(target, source, axis):
    x = RNG.integers(-99, 99, source, np.int16)
    Image(None, x).after(spread, axis, numbers=target + source).assert_equals(Image(np.broadcast_to(x, target), x))


def test_broadcast_refuses_shapes_that_do_not_match():
    assert "does not become" in str(fault_of(spread, 1, numbers=(7, 16, 6, 1)))
    assert "multiple of 32 bytes" in str(fault_of(spread, 0, numbers=(7, 13, 1, 13)))


def softmax_form(n, form, dtype):
    dst, src, other, last = (tensor(region, dtype) for region in (0, 1, 2, 4))
    shape, temp = asc.adv.SoftMaxShapeInfo(10, 96, 10, 96), scratch(4096)
    if form == "alone":
        asc.adv.softmax(dst, src, asc.adv.SoftmaxTiling(), temp, shape_info=shape)
    elif form == "log":
        asc.adv.log_softmax(dst, other, last, src, asc.adv.LogSoftmaxTiling(), temp, shape_info=shape)
    elif form == "adjust":
        asc.adv.softmax(dst, other, last, src, asc.adv.SoftmaxTiling(), temp, shape_info=shape)
        asc.adv.adjust_softmax_res(dst, last, n[0], 7.0, shape)
    else:
        getattr(asc.adv, form)(dst, other, src, asc.adv.SoftmaxTiling(), shape_info=shape, temp_buffer=temp)


@pytest.mark.parametrize(
    ("form", "dtype"),
    [
        *((form, "float32") for form in ("alone", "log", "adjust", "softmax_grad_front")),
        ("softmax_grad", "float16"),
    ],
)
def test_forms_of_softmax(form, dtype):
    x, grad = RNG.standard_normal((2, 10, 96)).astype(dtype)
    marked = x[3].max().astype(np.float32).view(np.uint32)
    result = Image(None, x, grad).after(softmax_form, form, dtype, numbers=[marked]).view(0, dtype)
    x, grad = x.astype(float), grad.astype(float)
    softmax, sums = np.exp(x) / np.exp(x).sum(1, keepdims=True), (x * grad).sum(1, keepdims=True)
    expected = {
        "alone": softmax,
        "log": np.log10(softmax),
        "adjust": np.where(np.arange(10)[:, None] == 3, 7, softmax),
        "softmax_grad": (grad - sums) * x,
        "softmax_grad_front": np.tile(sums, 8),
    }[form]
    np.testing.assert_allclose(
        result[: expected.size], expected.ravel(), rtol=1e-3 if dtype == "float16" else 1e-5, atol=1e-5
    )


def flash(n):
    tiling = asc.adv.SoftmaxTiling(src_m=20, src_k=128, split_m=n[0])
    dst, src, sums, maxima = (tensor(region, "float32") for region in (0, 1, 2, 4))
    shape = asc.adv.SoftMaxShapeInfo(20, 128, 20, 128)
    asc.adv.softmax_flash_v2(dst, sums, maxima, src, sums, sums, maxima, tiling, shape, scratch(n[1]))


@pytest.mark.parametrize("size_of", [host.get_softmax_flash_v2_min_tmp_size, host.get_softmax_flash_v2_max_tmp_size])
def test_a_flash_tiling_fits_its_scratch(size_of):
    x, nbytes = RNG.standard_normal((20, 128), np.float32), size_of((20, 128), 4, 4, False)
    tiling = host.softmax_flash_v2_tiling_func(x.shape, 4, 4, nbytes, False)
    result = Image(None, x).after(flash, numbers=(tiling.split_m, nbytes)).view(0, np.float32)
    np.testing.assert_allclose(result[: x.size], np.exp(x - x.max(1, keepdims=True)).ravel(), rtol=1e-6)
