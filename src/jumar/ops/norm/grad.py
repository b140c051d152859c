"""The norms' backward passes. Autograd calls these for you."""

import torch
from torch import Tensor

from jumar.ops import config
from jumar.ops.common import checks
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.norm.grad_kernel import norm_grad_kernel
from jumar.ops.norm.kernel import Norm


def rms_norm_backward(
    grad: Tensor, x: Tensor, weight: Tensor, eps: float = 1e-6, *, out_scale: float | None = None
) -> tuple[Tensor, Tensor]:
    """The gradients of `x` and `weight`, given that of `rms_norm`'s result."""
    scale = check_norm(x, weight, None, eps, out_scale)
    checks.tensor("grad", grad, [x.dtype], x.shape)
    return norm_gradients(grad, x, weight, None, None, False, eps, scale)[:2]


def layer_norm_backward(
    grad: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    eps: float = 1e-6,
    *,
    out_scale: float | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The gradients of `x`, `weight` and `bias`, given that of `layer_norm`'s result."""
    scale = check_norm(x, weight, bias, eps, out_scale)
    checks.tensor("grad", grad, [x.dtype], x.shape)
    return norm_gradients(grad, x, weight, bias, None, True, eps, scale)


def check_norm(x: Tensor, weight: Tensor, bias: Tensor | None, eps: float, out_scale: float | None) -> float:
    """Returns the output scale."""
    checks.rows("x", x, dims=1)
    checks.tensor("weight", weight, shape=x.shape[-1:])
    if bias is not None:
        checks.tensor("bias", bias, shape=x.shape[-1:])
    checks.number("eps", eps, least=0)
    if out_scale is None:
        return 1.0
    checks.number("out_scale", out_scale)
    return float(out_scale)


def norm_gradients(
    grad: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    summed_grad: Tensor | None,
    centres: bool,
    eps: float,
    out_scale: float,
) -> tuple[Tensor, Tensor, Tensor | None]:
    x_grad, sums = _backward(grad, x, weight, bias, summed_grad, centres, eps, out_scale)
    return x_grad, sums[0].to(weight.dtype), None if bias is None else sums[1].to(bias.dtype)


@operator("norm_backward")
def _backward(
    grad: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    summed_grad: Tensor | None,
    centres: bool,
    eps: float,
    out_scale: float,
) -> tuple[Tensor, Tensor]:
    x_grad, shape = x.new_empty(x.shape), (1 if bias is None else 2, x.shape[-1])
    if not has_data(x):
        return x_grad, x.new_zeros(shape, dtype=torch.float32)
    norm = Norm(x.shape[-1], dtype_of(x), dtype_of(weight), dtype_of(bias), centres, summed_grad is not None)
    # The cores' shares are summed afterwards and not by atomic adds, so that every run rounds alike.
    shares = x.new_empty((min(config.get_num_vector_cores(), x.shape[:-1].numel()), *shape), dtype=torch.float32)
    tensors = as_rows(grad), as_rows(x), weight, as_rows(summed_grad), as_rows(x_grad), shares
    norm_grad_kernel(norm)(*tensors, eps, out_scale)
    return x_grad, shares.sum(0)
