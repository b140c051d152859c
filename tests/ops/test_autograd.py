"""The operators as PyTorch sees them: derivatives, schemas and tracing."""

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

import jumar
from jumar import ops
from jumar.ops import reference
from jumar.ops.suite.inputs import FP32, Call, listed, moved, normal
from jumar.ops.suite.testing import assert_matches

ROUTING = {
    "topk_weights": normal(40, dtype=FP32),
    "psum_num_tokens_per_expert": listed(5, 30, dtype=torch.int32),
    "token_alignment": 8,
    "routed_scaling_factor": 2.5,
    "clamp_value": 1.0,
}
X, VECTOR = normal(2, 35, 333, dtype=FP32), normal(333, dtype=FP32)
CALLS = {
    "swiglu": ("swiglu_forward", Call(normal(40, 150, dtype=FP32), "fp32", **ROUTING)),
    "counting": (
        "swiglu_forward",
        Call(normal(40, 150, dtype=FP32), "fp32", **ROUTING, clamped_count=listed(0, 0, 0, 0)),
    ),
    "layer_norm": ("layer_norm", Call(X, VECTOR, VECTOR, out_scale=0.5)),
    "residual": ("rms_norm", Call(X, VECTOR, residual=X)),
    "rope": ("rope", Call(normal(70, 134, dtype=FP32), normal(70, 67), normal(70, 67), interleaved=True)),
}


def gradients(module, name, call, device, used=slice(None)):
    args, kwargs = moved(call.arguments(), device)
    leaves = [leaf.requires_grad_() for leaf in tree_leaves((args, kwargs)) if getattr(leaf, "dtype", None) == FP32]
    results = tree_leaves(getattr(module, name)(*args, **kwargs))[used]
    # The sum's gradient has no strides, and the square's differs from element to element.
    sum((result * result).sum() / 2 if index else result.sum() for index, result in enumerate(results * 2)).backward()
    return [None if leaf.grad is None else leaf.grad.cpu() for leaf in leaves]


@pytest.mark.parametrize("label", CALLS)
def test_gradients_are_autograds(label):
    with jumar.check() as report:
        ours = gradients(ops, *CALLS[label], "npu")
    torch.testing.assert_close(ours, gradients(reference, *CALLS[label], "cpu"), rtol=1e-4, atol=1e-4)
    assert not report.findings, str(report)


@pytest.mark.parametrize("used", [slice(1), slice(1, 2)])
def test_either_result_of_a_fused_residual_may_go_unused(used):
    assert_matches(
        gradients(ops, *CALLS["residual"], "npu", used), gradients(reference, *CALLS["residual"], "cpu", used)
    )


def test_a_missing_derivative_is_an_error():
    logits = torch.randn(3, 10, device="npu", requires_grad=True)
    with pytest.raises(RuntimeError, match=r"jumar\.cross_entropy"):
        ops.cross_entropy(logits, torch.zeros(3, dtype=torch.int64, device="npu")).sum().backward()
    x, cos = torch.randn(2, 134, device="npu"), torch.ones(2, 67, device="npu", dtype=torch.bfloat16)
    with pytest.raises(NotImplementedError, match="cos and sin"):
        ops.rope(x, cos.requires_grad_(), cos, interleaved=True).sum().backward()


def test_the_registration_is_sound():
    x, vector = torch.randn(3, 333, device="npu", requires_grad=True), torch.randn(333, device="npu")
    arguments = x, vector, vector, None, True, 1e-6, 1.0, "fp32", 0, False, False
    results = torch.library.opcheck(torch.ops.jumar.norm, arguments, test_utils=("test_schema", "test_faketensor"))
    assert set(results.values()) == {"SUCCESS"}


def test_tracing_launches_nothing():
    with jumar.profile() as profile, FakeTensorMode():
        values, scales = ops.swiglu_forward_and_per_token_cast(torch.empty(5, 600, device="npu"), "e4m3", 128)
    assert (values.shape, values.dtype, scales.shape) == ((5, 300), torch.float8_e4m3fn, (5, 3))
    assert not profile.launches
