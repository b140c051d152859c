"""SwiGLU's backward pass."""

import torch
from torch import Tensor

from jumar.ops import config
from jumar.ops.common import checks
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.common.routing import Routing, checked_routing
from jumar.ops.swiglu.grad_kernel import swiglu_grad_kernel, swiglu_grad_tiling


def swiglu_backward(
    grad: Tensor,
    x: Tensor,
    *,
    topk_weights: Tensor | None = None,
    routed_scaling_factor: float | None = None,
    psum_num_tokens_per_expert: Tensor | None = None,
    token_alignment: int = 1,
    clamp_value: float | None = None,
) -> tuple[Tensor, Tensor | None]:
    """The gradients of `x` and `topk_weights`, given that of `swiglu_forward`'s result. Autograd calls this for you."""
    routing = checked_routing(
        x, topk_weights, routed_scaling_factor, psum_num_tokens_per_expert, token_alignment, clamp_value
    )
    checks.tensor("grad", grad, shape=(*x.shape[:-1], x.shape[-1] // 2))
    return swiglu_gradients(grad, x, routing)


def swiglu_gradients(grad: Tensor, x: Tensor, routing: Routing) -> tuple[Tensor, Tensor | None]:
    x_grad, weights_grad = _backward(grad, x, *routing)
    return x_grad, None if routing.weights is None else weights_grad


@operator("swiglu_backward")
def _backward(
    grad: Tensor,
    x: Tensor,
    weights: Tensor | None,
    ends: Tensor | None,
    factor: float,
    alignment: int,
    limit: float | None,
) -> tuple[Tensor, Tensor]:
    x_grad = x.new_empty(x.shape)
    if not has_data(x):
        return x_grad, x.new_empty(0) if weights is None else torch.empty_like(weights)
    routing = Routing(weights, ends, factor, alignment, limit)
    variant = routing.gating(x), dtype_of(grad)
    tiling = swiglu_grad_tiling(config.get_num_vector_cores(), *variant)
    # Each strip of columns gives its share of a weight's gradient.
    shares = None if weights is None else x.new_empty((tiling.strips, weights.numel()), dtype=torch.float32)
    tensors = as_rows(grad), as_rows(x), *routing.tensors(), as_rows(x_grad), shares
    swiglu_grad_kernel(*variant)(*tensors, *routing.scalars(x, tiling))
    if weights is None or shares is None:
        return x_grad, x.new_empty(0)
    return x_grad, shares.sum(0).to(weights.dtype).view(weights.shape)
