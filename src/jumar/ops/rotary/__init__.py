"""Rotary position embedding."""

import math
from typing import Any

from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.rotary.kernel import rotary_kernel


def rope(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False) -> Tensor:
    """Rotate the pairs `(i, i + d/2)` of each row of `d`, or `(2i, 2i + 1)` if `interleaved`, by the i-th angle.

    Tables of `(tokens, d/2)` go with an `x` of `(tokens, d)`, `(tokens, heads, d)` or `(batch, tokens, heads, d)`.
    Tables with as many dimensions as `x` broadcast over its first and last ones, as `(1, 1, tokens, d/2)` does over
    `(batch, heads, tokens, d)`.
    """
    checks.rows("x", x, even=True)
    checks.rows("cos", cos)
    checks.tensor("sin", sin, [cos.dtype], cos.shape)
    _layout(x, cos)
    return _rope(x, cos, sin, bool(interleaved), 1.0)


def _layout(x: Tensor, cos: Tensor) -> tuple[int, int]:
    """How many times `x` runs through the tables, and how many rows in a run share an angle."""
    own, table, half = tuple(x.shape[:-1]), tuple(cos.shape[:-1]), x.shape[-1] // 2
    if len(table) == 1 and len(own) > 1:
        table = (1,) * (len(own) - 2) + table + (1,)
    varying = [axis for axis, size in enumerate(table) if size != 1]
    first, last = (varying[0], varying[-1] + 1) if varying else (0, 0)
    if cos.shape[-1] != half or len(table) != len(own) or table[first:last] != own[first:last]:
        tokens = own[-2] if len(own) > 1 else own[0]
        raise ValueError(
            f"cos has shape {tuple(cos.shape)}, but for x of {tuple(x.shape)} it must have {(tokens, half)}, "
            f"or {(*own, half)} with any of the first and last sizes before {half} set to 1"
        )
    return math.prod(own[:first]), math.prod(own[last:])


@operator("rope")
def _rope(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool, direction: float) -> Tensor:
    out = x.new_empty(x.shape)
    if has_data(x):
        (batches, heads), size = _layout(x, cos), x.shape[-1]
        shape = batches, -1, size if interleaved else size // 2
        kernel = rotary_kernel(heads, size, dtype_of(x), dtype_of(cos), interleaved)
        kernel(x.view(shape), as_rows(cos), as_rows(sin), out.view(shape), direction)
    return out


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, cos, sin, ctx.interleaved, ctx.direction = inputs
    ctx.save_for_backward(cos, sin)


def _rotate_back(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    if any(ctx.needs_input_grad[1:]):
        raise NotImplementedError("rope has no gradient for cos and sin; detach them")
    return _rope(grad.contiguous(), *ctx.saved_tensors, ctx.interleaved, -ctx.direction), None, None, None, None


_rope.register_autograd(_rotate_back, setup_context=_save)
