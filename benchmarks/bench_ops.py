"""The operators' kernels on the simulator, against a float32 add of the same shape and against eager PyTorch."""

from functools import partial

import tilelang
import torch

import jumar
from benchmarks.bench_check import against_plain
from benchmarks.harness import best_times, cost, speed

jumar.activate()

SIZE = 4096
BF16 = "bfloat16"


def cases():
    """Each kernel with its outputs made beforehand, its PyTorch reference, and the most that it may cost."""
    from jumar.ops import reference
    from jumar.ops.common.formats import Format
    from jumar.ops.common.gating import Gating
    from jumar.ops.fused_weight.kernel import fused_weight_kernel
    from jumar.ops.norm.kernel import Norm, norm_kernel
    from jumar.ops.swiglu.kernel import swiglu_kernel

    a, b = (torch.randn(SIZE, SIZE).bfloat16() for _ in range(2))
    x, y, weight = a.npu(), b.npu(), b[0].npu()

    product = x.new_empty(x.shape, dtype=torch.float32)
    launch = fused_weight_kernel(2), x.view(-1), y.view(-1), product.view(-1)
    yield "fused weight", launch, product, lambda: reference.engram_fused_weight(a, b), 2

    normal, kernel = torch.empty_like(x), norm_kernel(Norm(SIZE, BF16, BF16, None, False, False), Format("bf16"))
    launch = kernel, x, weight, None, None, normal, None, None, 1e-6, 1.0
    yield "RMSNorm", launch, normal, lambda: reference.rms_norm(a, b[0]), 3

    # The result has the add's shape, so the input is twice as wide.
    both, fmt = torch.cat([a, b], dim=1), Format("e4m3", 128)
    pair, kernel = fmt.empty(x, SIZE), swiglu_kernel(Gating(SIZE, BF16, None, None, False), fmt, False)
    launch = kernel, both.npu(), None, None, None, *pair, 1.0, 0.0, 1, SIZE
    yield "SwiGLU and cast", launch, pair, lambda: reference.swiglu_forward_and_per_token_cast(both, "e4m3", 128), 6


def run():
    from jumar.ops.suite.inputs import moved
    from jumar.ops.suite.testing import assert_matches
    from jumar.ops.topk.kernel import topk_kernel

    tilelang.set_log_level("WARNING")
    a, b, out = (torch.randn(SIZE, SIZE) for _ in range(3))
    for name, (kernel, *arguments), result, eager, at_most in cases():
        launch = partial(kernel, *arguments)
        ours, add, theirs = best_times(launch, lambda: torch.add(a, b, out=out), eager)
        assert_matches(moved(result, "cpu"), eager())
        yield cost(f"jumar.ops {name}, {SIZE} x {SIZE}: time / torch.add", ours, add, at_most)
        yield speed(f"jumar.ops {name}, {SIZE} x {SIZE} / eager PyTorch", ours, theirs)
        yield against_plain(f"jumar.ops {name}, {SIZE} x {SIZE}", launch, at_most=6)
    tensors = torch.randn(SIZE, 256), torch.zeros(SIZE, 8), torch.zeros(SIZE, 16, dtype=torch.int32)
    launch = partial(topk_kernel(256, 8, "float32"), *(each.npu() for each in tensors))
    yield against_plain(f"jumar.ops top 8 of {SIZE} x 256", launch, at_most=6)
