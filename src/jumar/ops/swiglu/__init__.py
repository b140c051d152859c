"""SwiGLU, alone or fused with the cast."""

from dataclasses import astuple
from typing import Any

import torch
from torch import Tensor

from jumar.ops import config
from jumar.ops.common.formats import Format, plain_format, scaled_format
from jumar.ops.common.launching import as_rows, has_data, operator
from jumar.ops.common.routing import Routing, checked_routing
from jumar.ops.swiglu.grad import swiglu_gradients
from jumar.ops.swiglu.kernel import swiglu_kernel, swiglu_tiling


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
    """`silu(g) * u` for the halves `g` and `u` of each row, times its weight and the factor, in "bf16" or "fp32".

    `clamp_value` c limits `g` to at most c and `u` to [-c, c]. `clamped_count` gains how often `g > c`, `u > c` and
    `u < -c`, and how many elements were seen. Expert e ends at row `psum_num_tokens_per_expert[e]`, and the next starts
    at a multiple of `token_alignment`. Rows of no expert are not read, and give zeros.
    """
    routing = checked_routing(
        x, topk_weights, routed_scaling_factor, psum_num_tokens_per_expert, token_alignment, clamp_value, clamped_count
    )
    plain_format(fmt)
    return _swiglu(x, *routing, fmt) if clamped_count is None else _Counting.apply(x, *routing, fmt, clamped_count)


def swiglu_forward_and_per_token_cast(
    x: Tensor,
    fmt: str,
    num_per_channels: int,
    *,
    topk_weights: Tensor | None = None,
    routed_scaling_factor: float | None = None,
    psum_num_tokens_per_expert: Tensor | None = None,
    token_alignment: int = 1,
    clamp_value: float | None = None,
    clamped_count: Tensor | None = None,
    round_sf: bool = False,
    use_packed_ue8m0: bool = False,
) -> tuple[Tensor, Tensor]:
    """`per_token_cast` of the float32 result of `swiglu_forward`, in one kernel."""
    routing = checked_routing(
        x, topk_weights, routed_scaling_factor, psum_num_tokens_per_expert, token_alignment, clamp_value, clamped_count
    )
    target = scaled_format(fmt, x.shape[-1] // 2, num_per_channels, round_sf, use_packed_ue8m0)
    with torch.no_grad():
        return _swiglu_to_format(x, *routing, clamped_count, *astuple(target))


def _run(x: Tensor, routing: Routing, counters: Tensor | None, fmt: Format) -> tuple[Tensor, Tensor]:
    values, scales = fmt.empty(x, x.shape[-1] // 2)
    if has_data(x):
        variant = routing.gating(x), fmt, counters is not None
        scalars = routing.scalars(x, swiglu_tiling(config.get_num_vector_cores(), *variant))
        swiglu_kernel(*variant)(as_rows(x), *routing.tensors(), counters, *fmt.for_kernel(values, scales), *scalars)
    return values, scales


@operator("swiglu_forward")
def _swiglu(
    x: Tensor, weights: Tensor | None, ends: Tensor | None, factor: float, alignment: int, limit: float | None, fmt: str
) -> Tensor:
    return _run(x, Routing(weights, ends, factor, alignment, limit), None, Format(fmt))[0]


@operator("swiglu_forward_to_format", mutates=("counters",))
def _swiglu_to_format(
    x: Tensor,
    weights: Tensor | None,
    ends: Tensor | None,
    factor: float,
    alignment: int,
    limit: float | None,
    counters: Tensor | None,
    name: str,
    group: int,
    rounds: bool,
    packs: bool,
) -> tuple[Tensor, Tensor]:
    return _run(x, Routing(weights, ends, factor, alignment, limit), counters, Format(name, group, rounds, packs))


class _Counting(torch.autograd.Function):
    """`torch.library` gives no derivative to an operator that changes an argument, so this lends it one."""

    @staticmethod
    def forward(*inputs: Any) -> Tensor:
        *arguments, fmt, counters = inputs
        return _swiglu_to_format(*arguments, counters, *astuple(Format(fmt)))[0]

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:3])
        ctx.scalars = inputs[3:6]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, *tensors = ctx.saved_tensors
        gradients = swiglu_gradients(grad.contiguous(), x, Routing(*tensors, *ctx.scalars))
        return *gradients, *[None] * (len(ctx.needs_input_grad) - 2)


_swiglu.register_autograd(_Counting.backward, setup_context=_Counting.setup_context)
