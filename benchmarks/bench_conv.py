"""The cube's basic instructions, with all their data movement, against PyTorch in float32."""

from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.harness import Result, best_times, speed
from examples.conv2d import conv2d_planes, in_planes
from examples.matmul_basic import matmul


def run() -> Iterator[Result]:
    rng = np.random.default_rng(0)

    x, w = (rng.standard_normal(shape).astype(np.float16) for shape in ((8, 64, 56, 56), (64, 64, 3, 3)))
    planes, tensors = (in_planes(x), in_planes(w)), [torch.from_numpy(array).float() for array in (x, w)]
    times = best_times(lambda: conv2d_planes(*planes, pad=1), lambda: torch.nn.functional.conv2d(*tensors, padding=1))
    yield speed("3 x 3 convolution, 8 x 64 x 56 x 56, 64 filters, against `conv2d`", *times, at_least=0.3)

    a, b = rng.standard_normal((2, 2048, 2048)).astype(np.float16)
    left, right = torch.from_numpy(a).float(), torch.from_numpy(b).float()
    times = best_times(lambda: matmul(a, b), lambda: left @ right, rounds=3)
    yield speed("float16 2048³ from basic instructions, against `torch.matmul`", *times, at_least=0.5)
