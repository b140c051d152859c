"""Each operator in plain PyTorch, under the same name and with the same arguments. They run on any device."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from jumar.ops.common.formats import LARGEST, LEAST_PEAK, PLAIN

_E2M1 = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
_E8M0_BIAS, _E8M0_NAN = 127, 255


def engram_fused_weight(weight_hidden: Tensor, weight_embed: Tensor) -> Tensor:
    return weight_hidden.float() * weight_embed.float()


def _live_rows(x: Tensor, ends: Tensor, alignment: int) -> Tensor:
    live, start = torch.zeros(x.shape[:-1].numel(), dtype=torch.bool, device=x.device), 0
    for end in ends.tolist():
        live[start:end] = True
        start = -(-end // alignment) * alignment
    return live.view(*x.shape[:-1], 1)


def swiglu_forward(
    x: Tensor,
    fmt: str,
    *,
    topk_weights: Tensor | None = None,
    routed_scaling_factor: float | None = None,
    psum_num_tokens_per_expert: Tensor | None = None,
    token_alignment: int = 1,
    clamp_value: float | None = None,
    clamped_count: Tensor | None = None,
) -> Tensor:
    ends = psum_num_tokens_per_expert
    live = None if ends is None else _live_rows(x, ends, token_alignment)
    gate, up = (x if live is None else x.where(live, 0)).float().chunk(2, dim=-1)
    if clamp_value is not None:
        if clamped_count is not None:
            seen = torch.ones_like(gate, dtype=torch.bool) if live is None else live.expand_as(gate)
            events = gate > clamp_value, up > clamp_value, up < -clamp_value, seen
            clamped_count += torch.stack([event.sum() for event in events])
        gate, up = gate.clamp(max=clamp_value), up.clamp(-clamp_value, clamp_value)
    result = F.silu(gate) * up
    weight = None if topk_weights is None else topk_weights.float().view(*x.shape[:-1], 1)
    if routed_scaling_factor is not None:
        weight = routed_scaling_factor * (1.0 if weight is None else weight)
    if weight is not None:
        result = result * weight
    return (result if live is None else result.where(live, 0)).to(PLAIN[fmt])


def _to_e2m1(values: Tensor) -> Tensor:
    """The nearest code, or the even one of two. The format has no NaN, which becomes 0."""
    codes = torch.zeros_like(values, dtype=torch.uint8)
    for code in range(1, len(_E2M1)):
        middle = (_E2M1[code - 1] + _E2M1[code]) / 2
        codes += values.abs() > middle if code % 2 else values.abs() >= middle
    codes += (values.signbit() & ~values.isnan()).to(torch.uint8) * 8
    return (codes[..., 0::2] | codes[..., 1::2] << 4).view(torch.float4_e2m1fn_x2)


def decode(values: Tensor) -> Tensor:
    """The float32 numbers of e4m3 or e2m1 values. Of two e2m1 values in a byte, the low nibble is first."""
    if values.dtype != torch.float4_e2m1fn_x2:
        return values.float()
    pairs = values.view(torch.uint8)
    codes = torch.stack([pairs & 15, pairs >> 4], dim=-1).flatten(-2).long()
    return torch.tensor([*_E2M1, *(-value for value in _E2M1)], device=values.device)[codes]


def per_token_cast(
    x: Tensor, fmt: str, num_per_channels: int, *, round_sf: bool = False, use_packed_ue8m0: bool = False
) -> tuple[Tensor, Tensor]:
    width, largest = x.shape[-1], LARGEST[fmt]
    groups = F.pad(x.float(), (0, -width % num_per_channels)).unflatten(-1, (-1, num_per_channels))
    peaks = groups.abs().amax(-1).clamp(min=LEAST_PEAK)
    scales, inverses = peaks / largest, torch.full_like(peaks, largest) / peaks
    if round_sf or use_packed_ue8m0:
        exponents = scales.double().log2().ceil()
        scales, inverses = exponents.exp2().float(), (-exponents).exp2().float()
        if use_packed_ue8m0:
            scales = (exponents + _E8M0_BIAS).nan_to_num(_E8M0_NAN, _E8M0_NAN).to(torch.uint8)
    scaled = (groups * inverses[..., None]).flatten(-2)[..., :width].contiguous()
    return scaled.to(torch.float8_e4m3fn) if fmt == "e4m3" else _to_e2m1(scaled), scales


def cast_back(x: tuple[Tensor, Tensor], fmt: str = "fp32", num_per_channels: int | None = None) -> Tensor:
    values, scales = decode(x[0]), x[1]
    width = values.shape[-1]
    group = num_per_channels or (128 if scales.shape[-1] == -(-width // 128) else 32)
    if scales.dtype == torch.uint8:
        scales = scales.view(torch.float8_e8m0fnu).float()
    return (values * scales.repeat_interleave(group, dim=-1)[..., :width]).to(PLAIN[fmt])


def swiglu_forward_and_per_token_cast(
    x: Tensor, fmt: str, num_per_channels: int, *, round_sf: bool = False, use_packed_ue8m0: bool = False, **gating: Any
) -> tuple[Tensor, Tensor]:
    result = swiglu_forward(x, "fp32", **gating)
    return per_token_cast(result, fmt, num_per_channels, round_sf=round_sf, use_packed_ue8m0=use_packed_ue8m0)


def _norm(
    normalise: Callable[[Tensor], Tensor],
    x: Tensor,
    residual: Tensor | None = None,
    out_scale: float | None = None,
    fmt: str | None = None,
    num_per_channels: int | None = None,
    **rounding: bool,
) -> Any:
    summed = x if residual is None else x + residual
    normal = normalise(summed.float())
    scaled = normal if out_scale is None else normal * out_scale
    result = scaled.to(x.dtype) if fmt is None else per_token_cast(scaled, fmt, num_per_channels or 128, **rounding)
    return result if residual is None else (result, summed)


def rms_norm(x: Tensor, weight: Tensor, eps: float = 1e-6, **fused: Any) -> Any:
    return _norm(lambda rows: F.rms_norm(rows, weight.shape, weight.float(), eps), x, **fused)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor | None = None, eps: float = 1e-6, **fused: Any) -> Any:
    shift = None if bias is None else bias.float()
    return _norm(lambda rows: F.layer_norm(rows, weight.shape, weight.float(), shift, eps), x, **fused)


def rope(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False) -> Tensor:
    if cos.ndim == 2 and x.ndim > 2:
        cos, sin = cos[:, None], sin[:, None]
    a, b = (x.float()[..., 0::2], x.float()[..., 1::2]) if interleaved else x.float().chunk(2, dim=-1)
    rotated = a * cos - b * sin, b * cos + a * sin
    return (torch.stack(rotated, dim=-1).flatten(-2) if interleaved else torch.cat(rotated, dim=-1)).to(x.dtype)


def topk_gate(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    values, indices = scores.sort(dim=-1, descending=True, stable=True)
    return values[..., :k], indices[..., :k]


def cross_entropy(logits: Tensor, target: Tensor, ignore_index: int = -100) -> Tensor:
    return F.cross_entropy(logits.float(), target.long(), ignore_index=ignore_index, reduction="none")


def _gradients(function: Callable[..., Tensor], grad: Tensor, *inputs: Tensor | None) -> tuple[Any, ...]:
    leaves = [None if tensor is None else tensor.detach().requires_grad_() for tensor in inputs]
    with torch.enable_grad():
        result = function(*leaves)
        result.backward(grad.to(result.dtype))
    return tuple(None if leaf is None else leaf.grad for leaf in leaves)


def swiglu_backward(grad: Tensor, x: Tensor, *, topk_weights: Tensor | None = None, **gating: Any) -> tuple[Any, ...]:
    return _gradients(lambda x, w: swiglu_forward(x, "fp32", topk_weights=w, **gating), grad, x, topk_weights)


def rms_norm_backward(grad: Tensor, x: Tensor, weight: Tensor, eps: float = 1e-6, **fused: Any) -> tuple[Any, ...]:
    return _gradients(lambda x, weight: rms_norm(x, weight, eps, **fused), grad, x, weight)


def layer_norm_backward(
    grad: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None = None, eps: float = 1e-6, **fused: Any
) -> tuple[Any, ...]:
    return _gradients(lambda x, weight, bias: layer_norm(x, weight, bias, eps, **fused), grad, x, weight, bias)
