"""Each operator's test cases, and its workloads at the sizes of real models."""

from dataclasses import dataclass

import torch

from jumar.ops.suite.inputs import FP32, Call, awkward, cast, expert_ends, labels, listed, normal


@dataclass(frozen=True)
class Entry:
    summary: str
    cases: dict[str, Call]
    workloads: dict[str, Call]
    """The first is the large one: it moves more bytes than the L2 cache holds, if the operator is bound by memory."""
    is_exact: bool = False
    """The result has the reference's very numbers."""
    is_memory_bound: bool = True


def _routed(rows: int, ends: object, alignment: int, **more: object) -> dict[str, object]:
    experts = {"psum_num_tokens_per_expert": ends, "token_alignment": alignment}
    return {"topk_weights": normal(rows, dtype=FP32), "routed_scaling_factor": 2.5, **experts, **more}


_SMALL_MOE = _routed(300, listed(5, 8, 8, 131, 136, 270, dtype=torch.int32), 8, clamp_value=1.5)
_LARGE_MOE = _routed(32768, expert_ends(32, 32768, 128), 128, clamp_value=10.0)
_COUNTERS = listed(1, 2, 3, 1 << 40)

CATALOG = {
    "engram_fused_weight": Entry(
        "bf16 x bf16 -> fp32, exactly",
        {
            "special-values": Call(awkward(7, 1001), awkward(7, 1001)),
            "more-blocks-than-cores": Call(normal(3, 400_001), normal(3, 400_001)),
        },
        {
            "8192x4096": Call(normal(8192, 4096), normal(8192, 4096)),
            "engram-4x7168": Call(normal(4, 7168), normal(4, 7168)),
        },
        is_exact=True,
    ),
    "swiglu_forward": Entry(
        "silu(g) * u, with routing weights, experts and clamping",
        {
            "two-strips": Call(awkward(400, 2 * 4100), "bf16"),
            "experts": Call(awkward(300, 2 * 75, FP32), "fp32", **_SMALL_MOE, clamped_count=_COUNTERS),
        },
        {
            "deepseek-v3-experts": Call(normal(32768, 4096), "bf16", **_LARGE_MOE, clamped_count=_COUNTERS),
            "llama-3-8b-decode": Call(normal(128, 2 * 14336), "bf16"),
        },
    ),
    "swiglu_backward": Entry(
        "the gradients of swiglu_forward",
        {
            "two-strips": Call(normal(200, 4100), normal(200, 2 * 4100), topk_weights=normal(200, 1)),
            "experts": Call(normal(300, 75, dtype=FP32), awkward(300, 2 * 75, FP32), **_SMALL_MOE),
        },
        {"deepseek-v3-experts": Call(normal(32768, 2048), normal(32768, 4096), **_LARGE_MOE)},
    ),
    "per_token_cast": Entry(
        "e4m3 or e2m1 values with a scale per 32 or 128 channels",
        {
            "e4m3-128": Call(awkward(700, 4200), "e4m3", 128),
            "e4m3-32-rounded": Call(awkward(70, 77, FP32), "e4m3", 32, round_sf=True),
            "e2m1-32-packed": Call(awkward(70, 330, FP32), "e2m1", 32, use_packed_ue8m0=True),
            "e4m3-32-packed": Call(awkward(600, 64), "e4m3", 32, use_packed_ue8m0=True),
        },
        {
            "deepseek-v3-prefill": Call(normal(16384, 7168), "e4m3", 128),
            "deepseek-v3-decode": Call(normal(128, 7168), "e4m3", 128),
            "mxfp4-prefill": Call(normal(16384, 7168), "e2m1", 32, use_packed_ue8m0=True),
        },
        is_exact=True,
    ),
    "cast_back": Entry(
        "undoes per_token_cast",
        {
            "e4m3-128": Call(cast(awkward(700, 4200), "e4m3", 128), "bf16"),
            "e2m1-32-packed": Call(cast(awkward(70, 330, FP32), "e2m1", 32, use_packed_ue8m0=True), "fp32", 32),
        },
        {"deepseek-v3-prefill": Call(cast(normal(128, 7168), "e4m3", 128, repeats=128), "bf16")},
        is_exact=True,
    ),
    "swiglu_forward_and_per_token_cast": Entry(
        "SwiGLU and the cast in one kernel",
        {
            "e2m1-128": Call(awkward(300, 2 * 4100), "e2m1", 128),
            "experts": Call(awkward(300, 2 * 75), "e4m3", 32, **_SMALL_MOE, clamped_count=_COUNTERS, round_sf=True),
        },
        {
            "deepseek-v3-experts": Call(normal(32768, 4096), "e4m3", 128, **_LARGE_MOE, use_packed_ue8m0=True),
            "llama-3-8b-prefill": Call(normal(4096, 2 * 14336), "e4m3", 128),
        },
    ),
    "rms_norm": Entry(
        "RMSNorm, with a fused residual, output scale and cast",
        {
            "many-tiles": Call(awkward(1100, 4096), normal(4096)),
            "fused": Call(awkward(70, 333), normal(333, dtype=FP32), residual=normal(70, 333), out_scale=3, fmt="e4m3"),
        },
        {
            "deepseek-v3-prefill": Call(normal(8192, 7168), normal(7168)),
            "deepseek-v3-decode": Call(normal(128, 7168), normal(7168)),
            "residual-fp8-prefill": Call(normal(8192, 7168), normal(7168), residual=normal(8192, 7168), fmt="e4m3"),
        },
    ),
    "rms_norm_backward": Entry(
        "the gradients of rms_norm",
        {"many-tiles": Call(normal(700, 4000), normal(700, 4000), normal(4000), out_scale=0.5)},
        {"deepseek-v3-training": Call(normal(8192, 7168), normal(8192, 7168), normal(7168))},
    ),
    "layer_norm": Entry(
        "LayerNorm, with the same fusions",
        {
            "bias": Call(awkward(70, 333, FP32), normal(333, dtype=FP32), normal(333, dtype=FP32), 1e-5),
            "residual": Call(normal(9, 100, 4096), normal(4096), residual=normal(9, 100, 4096), out_scale=0.5),
        },
        {
            "gpt-3-prefill": Call(normal(4096, 12288), normal(12288), normal(12288)),
            "bert-large": Call(normal(4096, 1024), normal(1024), normal(1024)),
        },
    ),
    "layer_norm_backward": Entry(
        "the gradients of layer_norm",
        {"bias": Call(*(normal(*shape, dtype=FP32) for shape in ((70, 333), (70, 333), (333,), (333,))))},
        {"gpt-j-training": Call(normal(16384, 4096), normal(16384, 4096), normal(4096), normal(4096))},
    ),
    "rope": Entry(
        "rotary embedding, on halves or on neighbours",
        {
            "halves": Call(normal(2, 150, 5, 80), normal(150, 40, dtype=FP32), normal(150, 40, dtype=FP32)),
            "interleaved": Call(awkward(70, 134, FP32), normal(70, 67), normal(70, 67), interleaved=True),
            "many-heads": Call(normal(130, 301, 128), normal(130, 64), normal(130, 64)),
        },
        {
            "llama-3-8b-prefill": Call(normal(2, 8192, 32, 128), *[normal(8192, 64, dtype=FP32)] * 2),
            "deepseek-v3-prefill": Call(normal(8192, 128, 64), *[normal(8192, 32, dtype=FP32)] * 2, interleaved=True),
        },
    ),
    "topk_gate": Entry(
        "the k best scores of each row, ties to the lower index",
        {"ties": Call(awkward(300, 256), 8), "all": Call(awkward(9, 70, FP32), 70)},
        {"deepseek-v3-prefill": Call(normal(16384, 256, dtype=FP32), 8)},
        is_exact=True,
        is_memory_bound=False,
    ),
    "cross_entropy": Entry(
        "the loss of each row, for any vocabulary",
        {
            "gpt-2": Call(awkward(140, 50257), labels(140, 50257)),
            "few-classes": Call(awkward(70, 10, FP32), labels(70, 10, ignored=3), ignore_index=3),
        },
        {"deepseek-v3": Call(normal(1024, 129280), labels(1024, 129280))},
    ),
}
