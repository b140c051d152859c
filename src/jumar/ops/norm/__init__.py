"""RMSNorm and LayerNorm over the last dimension."""

from dataclasses import astuple
from typing import Any

from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.formats import Format, format_like, scaled_format
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.norm.grad import check_norm, norm_gradients
from jumar.ops.norm.kernel import Norm, norm_kernel


def rms_norm(
    x: Tensor,
    weight: Tensor,
    eps: float = 1e-6,
    *,
    residual: Tensor | None = None,
    out_scale: float | None = None,
    fmt: str | None = None,
    num_per_channels: int | None = None,
    round_sf: bool = False,
    use_packed_ue8m0: bool = False,
) -> Any:
    """As `torch.nn.functional.rms_norm`, in `x`'s dtype, times `out_scale`.

    With `fmt`, the result is the pair that `per_token_cast` would make of it in float32, by default per 128 channels.
    With `residual`, `x + residual` is normalised instead, and the call returns `(result, x + residual)`.
    """
    scale = check_norm(x, weight, None, eps, out_scale)
    target = _result_format(x, fmt, num_per_channels, round_sf, use_packed_ue8m0)
    return _normalise(x, weight, None, residual, eps, scale, target, centres=False)


def layer_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    eps: float = 1e-6,
    *,
    residual: Tensor | None = None,
    out_scale: float | None = None,
    fmt: str | None = None,
    num_per_channels: int | None = None,
    round_sf: bool = False,
    use_packed_ue8m0: bool = False,
) -> Any:
    """As `torch.nn.functional.layer_norm`, in `x`'s dtype, with the keywords of `rms_norm`."""
    scale = check_norm(x, weight, bias, eps, out_scale)
    target = _result_format(x, fmt, num_per_channels, round_sf, use_packed_ue8m0)
    return _normalise(x, weight, bias, residual, eps, scale, target, centres=True)


def _result_format(
    x: Tensor, fmt: str | None, num_per_channels: int | None, round_sf: bool, use_packed_ue8m0: bool
) -> Format:
    if fmt is not None:
        group = 128 if num_per_channels is None else num_per_channels
        return scaled_format(fmt, x.shape[-1], group, round_sf, use_packed_ue8m0)
    if num_per_channels is not None or round_sf or use_packed_ue8m0:
        raise ValueError("num_per_channels, round_sf and use_packed_ue8m0 need an fmt, which is 'e4m3' or 'e2m1'")
    return format_like(x)


def _normalise(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    eps: float,
    scale: float,
    target: Format,
    centres: bool,
) -> Any:
    if residual is not None:
        checks.tensor("residual", residual, [x.dtype], x.shape)
    values, scales, summed = _norm(x, weight, bias, residual, centres, float(eps), scale, *astuple(target))
    result = (values, scales) if target.group else values
    return result if residual is None else (result, summed)


@operator("norm")
def _norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    centres: bool,
    eps: float,
    out_scale: float,
    name: str,
    group: int,
    rounds: bool,
    packs: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    fmt = Format(name, group, rounds, packs)
    values, scales = fmt.empty(x, x.shape[-1])
    summed = x.new_empty(0 if residual is None else x.shape)
    if has_data(x):
        norm = Norm(x.shape[-1], dtype_of(x), dtype_of(weight), dtype_of(bias), centres, residual is not None)
        outputs = *fmt.for_kernel(values, scales), None if residual is None else as_rows(summed)
        norm_kernel(norm, fmt)(as_rows(x), weight, bias, as_rows(residual), *outputs, eps, out_scale)
    return values, scales, summed


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    x, weight, bias, residual, *ctx.scalars, _, group, _, _ = inputs
    values, scales, summed = output
    ctx.mark_non_differentiable(*((values, scales) if group else (scales,)))
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(x if residual is None else summed, weight, bias)


def _differentiate(ctx: Any, grad: Tensor | None, _: None, summed_grad: Tensor | None) -> tuple[Tensor | None, ...]:
    gradients: tuple[Any, ...] = summed_grad, None, None
    if grad is not None:
        added = None if summed_grad is None else summed_grad.contiguous()
        x, weight, bias = ctx.saved_tensors
        gradients = norm_gradients(grad.contiguous(), x, weight, bias, added, *ctx.scalars)
    return *gradients, gradients[0] if ctx.needs_input_grad[3] else None, *[None] * 7


_norm.register_autograd(_differentiate, setup_context=_save)
