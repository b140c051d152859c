"""The keywords that SwiGLU's interfaces share."""

from typing import NamedTuple

import torch
from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.gating import COUNTERS, Gating, tile_height
from jumar.ops.common.launching import as_flat, dtype_of
from jumar.ops.common.tiling import Tiling


class Routing(NamedTuple):
    """Its fields, in order, are how a `torch.library` operator takes it."""

    weights: Tensor | None
    ends: Tensor | None
    factor: float
    alignment: int
    limit: float | None

    def gating(self, x: Tensor) -> Gating:
        dtypes = dtype_of(x), dtype_of(self.weights), dtype_of(self.ends)
        return Gating(x.shape[-1] // 2, *dtypes, self.limit is not None)

    def tensors(self) -> tuple[Tensor | None, Tensor | None]:
        # With no alignment there are no gaps, so only the last expert's end matters.
        return as_flat(self.weights), self.ends[-1:] if self.ends is not None and self.alignment == 1 else self.ends

    def scalars(self, x: Tensor, tiling: Tiling) -> tuple[float, float, int, int]:
        height = tile_height(tiling, x.shape[:-1].numel(), self.alignment)
        return self.factor, self.limit or 0.0, self.alignment, height


def checked_routing(
    x: Tensor,
    topk_weights: Tensor | None,
    routed_scaling_factor: float | None,
    psum_num_tokens_per_expert: Tensor | None,
    token_alignment: int,
    clamp_value: float | None,
    clamped_count: Tensor | None = None,
) -> Routing:
    checks.rows("x", x, even=True)
    if topk_weights is not None:
        is_column = isinstance(topk_weights, Tensor) and topk_weights.ndim == x.ndim
        checks.tensor("topk_weights", topk_weights, shape=x.shape[:-1] + (1,) * is_column)
    if routed_scaling_factor is not None:
        checks.number("routed_scaling_factor", routed_scaling_factor)
    checks.integer("token_alignment", token_alignment, 1)
    ends = psum_num_tokens_per_expert
    if ends is not None:
        checks.tensor("psum_num_tokens_per_expert", ends, checks.INDICES)
        if ends.ndim != 1 or not ends.numel():
            raise ValueError(
                f"psum_num_tokens_per_expert has shape {tuple(ends.shape)}, but must have (experts,), with at least one"
            )
    elif token_alignment != 1:
        raise ValueError("token_alignment needs a psum_num_tokens_per_expert, whose experts it aligns")
    if clamp_value is not None:
        checks.number("clamp_value", clamp_value, least=0)
    if clamped_count is not None:
        checks.tensor("clamped_count", clamped_count, [torch.int64], (COUNTERS,))
        if clamp_value is None:
            raise ValueError("clamped_count needs a clamp_value to count against")
    return Routing(
        topk_weights,
        ends,
        1.0 if routed_scaling_factor is None else float(routed_scaling_factor),
        int(token_alignment),
        None if clamp_value is None else float(clamp_value),
    )
