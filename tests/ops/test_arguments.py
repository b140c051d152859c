"""What the operators refuse, and what the environment changes."""

import re

import pytest
import torch

import jumar
from jumar import ops
from jumar.ops import config
from jumar.ops.suite.inputs import FP32, Call, normal
from jumar.ops.suite.testing import compare


def ones(*shape, dtype=torch.bfloat16):
    return torch.ones(shape, dtype=dtype, device="npu")


X, W, LONG = ones(4, 64), ones(64), torch.int64
REFUSED = {
    "weight_hidden is on cpu, but must be on npu": lambda: ops.engram_fused_weight(X.cpu(), X),
    "weight_embed has dtype torch.float32, but must have torch.bfloat16": lambda: ops.engram_fused_weight(X, X.float()),
    "weight_embed has shape (64,), but must have (4, 64)": lambda: ops.engram_fused_weight(X, W),
    "x has strides (1, 64), but must be contiguous": lambda: ops.swiglu_forward(X.t(), "bf16"),
    "x must be a torch.Tensor, not list": lambda: ops.swiglu_forward([1.0], "bf16"),
    "last dimension must be even": lambda: ops.swiglu_forward(ones(4, 7), "bf16"),
    "x has shape (64,), but must have at least 2": lambda: ops.swiglu_forward(W, "bf16"),
    "fmt is 'e4m3', but must be 'bf16' or 'fp32'": lambda: ops.swiglu_forward(X, "e4m3"),
    "topk_weights has shape (64,), but must have (4,)": lambda: ops.swiglu_forward(X, "bf16", topk_weights=W),
    "psum_num_tokens_per_expert has dtype": lambda: ops.swiglu_forward(X, "bf16", psum_num_tokens_per_expert=W),
    "psum_num_tokens_per_expert has shape (0,)": lambda: ops.swiglu_forward(
        X, "bf16", psum_num_tokens_per_expert=ones(0, dtype=LONG)
    ),
    "token_alignment is 0, but must be an integer from 1": lambda: ops.swiglu_forward(X, "bf16", token_alignment=0),
    "clamp_value is nan, but must be a number of at least 0": lambda: ops.swiglu_forward(
        X, "bf16", clamp_value=torch.nan
    ),
    "clamped_count needs a clamp_value": lambda: ops.swiglu_forward(X, "bf16", clamped_count=ones(4, dtype=LONG)),
    "clamped_count has shape (3,)": lambda: ops.swiglu_forward(
        X, "bf16", clamp_value=1, clamped_count=ones(3, dtype=LONG)
    ),
    "grad has shape (4, 64), but must have (4, 32)": lambda: ops.swiglu_backward(X, X),
    "x has dtype torch.float16, but must have torch.bfloat16 or torch.float32": lambda: ops.per_token_cast(
        X.half(), "e4m3", 32
    ),
    "num_per_channels is 64, but must be 32 or 128": lambda: ops.per_token_cast(X, "e4m3", 64),
    "fmt is ['e4m3'], but must be 'e4m3' or 'e2m1'": lambda: ops.per_token_cast(X, ["e4m3"], 32),
    "'e2m1' packs pairs": lambda: ops.swiglu_forward_and_per_token_cast(ones(4, 6), "e2m1", 32),
    "x must be the pair (values, scales)": lambda: ops.cast_back(X),
    "scales has shape (4, 64), but must have (4, 2)": lambda: ops.cast_back((X.to(torch.float8_e4m3fn), X.float())),
    "weight has shape (4, 64), but must have (64,)": lambda: ops.rms_norm(X, X),
    "bias is on cpu": lambda: ops.layer_norm(X, W, W.cpu()),
    "residual has dtype torch.float32": lambda: ops.rms_norm(X, W, residual=X.float()),
    "eps is -1": lambda: ops.rms_norm(X, W, -1),
    "round_sf and use_packed_ue8m0 need an fmt": lambda: ops.rms_norm(X, W, round_sf=True),
    "num_per_channels, round_sf and": lambda: ops.rms_norm(X, W, num_per_channels=32),
    "need an fmt, which is 'e4m3' or 'e2m1'": lambda: ops.layer_norm(X, W, num_per_channels=128),
    "num_per_channels is 0, but must be": lambda: ops.rms_norm(X, W, fmt="e4m3", num_per_channels=0),
    "token_alignment needs a psum_num_tokens_per_expert": lambda: ops.swiglu_forward(X, "bf16", token_alignment=8),
    "cos has shape (4, 64), but for x of (4, 64) it must have (4, 32)": lambda: ops.rope(X, X, X),
    "sin has dtype": lambda: ops.rope(X, ones(4, 32), ones(4, 32).float()),
    "k is 65, but must be an integer from 0 to 64": lambda: ops.topk_gate(X, 65),
    "target has dtype": lambda: ops.cross_entropy(X, ones(4)),
    "logits has shape (1, 4, 64)": lambda: ops.cross_entropy(X[None], ones(1, dtype=LONG)),
    "target holds 64, but must hold 0 to 63 or -100": lambda: ops.cross_entropy(X, ones(4, dtype=LONG) * 64),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_argument_and_what_is_allowed(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        REFUSED[message]()


WIDE = {
    "rms_norm": lambda width: Call(normal(2, width), normal(width), fmt="e4m3"),
    "layer_norm_backward": lambda width: Call(normal(2, width), normal(2, width), normal(width), normal(width)),
    "topk_gate": lambda width: Call(normal(2, width, dtype=FP32), 3),
    "rope": lambda width: Call(normal(2, width), normal(2, width // 2), normal(2, width // 2)),
}


@pytest.mark.parametrize("name", WIDE)
def test_the_widest_row_that_a_refusal_allows_does_fit(name):
    with pytest.raises(ValueError, match=r"(x|scores) has rows of 200000 elements, which do not fit.*UB") as refusal:
        compare(name, WIDE[name](200_000))
    compare(name, WIDE[name](int(str(refusal.value).split()[-1])))


def test_vector_cores_are_twice_the_ai_cores_unless_capped(monkeypatch):
    assert config.get_num_vector_cores() == 2 * torch.npu.get_device_properties().cube_core_num == 64
    monkeypatch.setenv("OPS_TILELANG_NUM_VECTOR_CORES", "1000")
    assert config.get_num_vector_cores() == 64
    for wrong in ("0", "-2", "many"):
        monkeypatch.setenv("OPS_TILELANG_NUM_VECTOR_CORES", wrong)
        with pytest.raises(ValueError, match="OPS_TILELANG_NUM_VECTOR_CORES"):
            config.get_num_vector_cores()


def test_the_cap_limits_a_launch_and_its_source_is_printed_once(monkeypatch, capsys):
    monkeypatch.setenv("OPS_TILELANG_NUM_VECTOR_CORES", "3")
    monkeypatch.setenv("OPS_TILELANG_PRINT_KERNEL_SOURCE", "1")
    with jumar.profile() as profile:
        for size in (50_000, 90_001):
            compare("engram_fused_weight", Call(normal(size), normal(size)))
    assert [launch.blocks for launch in profile.launches] == [3, 3]
    assert capsys.readouterr().out.count('extern "C"') == 1
