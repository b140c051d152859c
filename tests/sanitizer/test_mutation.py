"""Every mutant of an example is flagged, or the brute-force model shows that it is safe."""

from importlib import import_module

import numpy as np
import pytest
import torch

from tests.sanitizer.mutation import verdicts_of


def halves(*shape):
    return np.ones(shape, np.float16)


def unverified(example):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.testing, "assert_array_equal", lambda *args, **kwargs: None)
        patch.setattr(np.testing, "assert_allclose", lambda *args, **kwargs: None)
        example.main()


RUNS = {
    "add": lambda example: example.add(*np.ones((3, 1280), np.float32), tile=128, cores=2),
    "swiglu": lambda example: example.swiglu(halves(3, 2 * 4100), halves(3, 4100)),
    "softmax": lambda example: example.softmax(halves(3, 64), halves(3, 64)),
    "conv2d": lambda example: example.conv2d(halves(1, 40, 6, 6), halves(16, 40, 3, 3)),
    "matmul_basic": lambda example: example.matmul(halves(200, 300), halves(300, 16), blocks=1),
    "matmul_activation": lambda example: example.dense_silu(halves(32, 64), halves(64, 32), np.ones(32, np.float32)),
    "hccl_reduce_scatter": unverified,
    "hccl_two_groups": unverified,
    "hccl_expert_dispatch": unverified,
    "hccl_all_gather_matmul": unverified,
    "hccl_matmul_all_reduce": unverified,
    "tile_softmax": lambda example: example.softmax(1024)(torch.ones(200, 1024, device="npu")),
    "tile_linear_relu": lambda example: example.linear_relu(256, 384, 512)(
        *(torch.ones(rows, 512, device="npu", dtype=torch.bfloat16) for rows in (256, 384)),
        torch.ones(384, device="npu"),
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_no_mutant_is_missed(name, use_chip):
    if name.startswith("tile_"):
        use_chip("Ascend950PR")
    example = import_module(f"examples.{name}")
    verdicts = verdicts_of(lambda: RUNS[name](example))
    print(name, verdicts)
    assert verdicts["flagged"]
