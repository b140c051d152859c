import numpy as np
import pytest
import torch

from examples.conv2d import conv2d
from examples.matmul_basic import matmul
from tests.cube.rig import exact, small


@pytest.mark.parametrize(("m", "n", "k"), [(1, 1, 1), (129, 257, 65), (300, 40, 200), (17, 600, 130)])
def test_matmul(m, n, k):
    rng = np.random.default_rng(0)
    a, b = small(rng, (m, k), np.float16), small(rng, (k, n), np.float16)
    np.testing.assert_array_equal(matmul(a, b, blocks=3), exact(a, b))


@pytest.mark.parametrize(("channels", "filters", "size", "stride", "pad"), [(3, 8, 5, 2, 2), (40, 33, 3, 1, 1)])
def test_conv2d(channels, filters, size, stride, pad):
    rng = np.random.default_rng(1)
    x, w = small(rng, (2, channels, 19, 23), np.float16), small(rng, (filters, channels, size, size), np.float16)
    expected = torch.nn.functional.conv2d(torch.from_numpy(x).float(), torch.from_numpy(w).float(), None, stride, pad)
    np.testing.assert_array_equal(conv2d(x, w, stride, pad), expected.numpy())
