"""The product of Engram's two norm weights."""

import torch
from torch import Tensor

from jumar.ops import config
from jumar.ops.common import checks
from jumar.ops.common.launching import as_flat, has_data, operator
from jumar.ops.fused_weight.kernel import BLOCK, fused_weight_kernel


def engram_fused_weight(weight_hidden: Tensor, weight_embed: Tensor) -> Tensor:
    """The exact float32 product of two bfloat16 tensors of one shape."""
    checks.tensor("weight_hidden", weight_hidden, [torch.bfloat16])
    checks.tensor("weight_embed", weight_embed, [torch.bfloat16], weight_hidden.shape)
    if weight_hidden.numel() >= 2**31 - BLOCK:
        raise ValueError(f"weight_hidden has {weight_hidden.numel()} elements, but must have under {2**31 - BLOCK}")
    return _multiply(weight_hidden, weight_embed)


@operator("engram_fused_weight")
def _multiply(hidden: Tensor, embed: Tensor) -> Tensor:
    out = hidden.new_empty(hidden.shape, dtype=torch.float32)
    if has_data(out):
        versions = 2 if out.numel() > BLOCK * config.get_num_vector_cores() else 1
        fused_weight_kernel(versions)(as_flat(hidden), as_flat(embed), as_flat(out))
    return out
