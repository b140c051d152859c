"""Figures from the worked examples in the vendor's API pages, where they pin down more than a model does."""

import numpy as np
import pytest

import asc
from asc.lib import host
from tests.reorder.image import Image, tensor

INF, NAN = np.inf, np.nan


def function(n, name):
    getattr(asc.adv, name)(tensor(0, "float32"), tensor(1, "float32"), n[0], tensor(2, "uint8"))


@pytest.mark.parametrize(
    ("name", "inputs", "outputs"),
    [
        ("acosh", [-1, 0, 1, 2], [NAN, NAN, 0, 1.316958]),
        ("atanh", [0.02, 0.99, 1, 1.01], [0.020003, 2.646650, INF, NAN]),
        ("digamma", [5.3675685, 0.26528683, -2.872628], [1.5843406, -3.978809, -6.2081366]),
        ("frac", [9.33, -8.07], [0.33, -0.07]),
        ("lgamma", [0, 0.01, 0.04], [INF, 4.599480, 3.197078]),
        ("sign", [-INF, -0.0, NAN, -NAN, 2, INF], [-1, 0, 0, 0, 1, 1]),
    ],
)
def test_math_at_the_edges(name, inputs, outputs):
    actual = Image(None, np.array(inputs, np.float32)).after(function, name, numbers=[len(inputs)])
    np.testing.assert_allclose(actual.view(0, np.float32)[: len(outputs)], outputs, rtol=2e-6, atol=1e-6)


def maxima(n):
    asc.whole_reduce_max(tensor(0, "float16"), tensor(1, "float16"), 128, 2, 1, 1, 8)


def test_an_index_read_as_float16():
    x = np.ones((2, 128), np.float16)
    x[0, 52], x[1, 100] = 11, 12
    actual = Image(None, x).after(maxima).view(0, np.float16)[:4]
    np.testing.assert_array_equal(actual, np.array([11, 3.09944e-06, 12, 5.96046e-06], np.float16))


def many_ones(n):
    asc.reduce_sum(*(tensor(region, "float16") for region in range(3)), 128, 65, 8)


def test_a_tree_counts_past_what_a_running_float16_sum_can():
    assert Image(None, np.ones(8320, np.float16)).after(many_ones).view(0, np.float16)[0] == 8320


def normalised(n):
    x, scratch = tensor(1, "float32"), tensor(4, "uint8")
    x.set_shape_info(asc.ShapeInfo([1, 8]))
    asc.adv.softmax(x, tensor(2, "float32"), tensor(3, "float32"), x, asc.adv.SoftmaxTiling(), scratch)
    tiling = host.get_rms_norm_tiling_info((1, 1, 16), (1, 1, 16), 1024, 4)
    asc.adv.rmsnorm(tensor(0, "float32"), x[8], x[8], 1e-5, tiling, scratch)


def test_softmax_in_place_and_rmsnorm():
    actual = Image(None, np.array([1.5, 2, 3, 4, 5, 6, 7, 8, *range(16)], np.float32)).after(normalised)
    np.testing.assert_allclose(actual.view(1, np.float32)[[0, 6, 7]], [0.00095032, 0.2325352, 0.63209623], atol=1e-7)
    np.testing.assert_allclose(actual.view(2, np.float32)[:8], 1.5820376, rtol=2e-7)
    np.testing.assert_allclose(actual.view(0, np.float32)[[1, 8, 15]], [0.11359233, 7.269909, 25.558275], rtol=1e-6)
