"""The choice of experts."""

import torch
from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.launching import as_rows, dtype_of, has_data, operator
from jumar.ops.topk.kernel import topk_kernel


def topk_gate(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`(values, indices)` as from `torch.topk` over the last dimension. Of equal scores, the lower index is first."""
    checks.rows("scores", scores, dims=1)
    checks.integer("k", k, 0, scores.shape[-1])
    return torch.return_types.topk(_topk(scores, int(k)))


@operator("topk_gate")
def _topk(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    values = scores.new_empty((*scores.shape[:-1], k))
    indices = scores.new_empty(values.shape, dtype=torch.int64)
    if has_data(values):
        kernel = topk_kernel(scores.shape[-1], k, dtype_of(scores))
        kernel(as_rows(scores), as_rows(values), as_rows(indices).view(torch.int32))
    return values, indices
