"""The language-model loss."""

import torch
from torch import Tensor

from jumar.ops.common import checks
from jumar.ops.common.launching import dtype_of, has_data, operator
from jumar.ops.loss.kernel import loss_kernel


def cross_entropy(logits: Tensor, target: Tensor, ignore_index: int = -100) -> Tensor:
    """PyTorch's loss for each row of `logits`, in float32. It is 0 where `target` is `ignore_index`."""
    checks.rows("logits", logits)
    if logits.ndim != 2:
        raise ValueError(f"logits has shape {tuple(logits.shape)}, but must have (rows, classes)")
    checks.tensor("target", target, checks.INDICES, logits.shape[:1])
    checks.integer("ignore_index", ignore_index, -(2**31))
    return _cross_entropy(logits, target, int(ignore_index))


@operator("cross_entropy")
def _cross_entropy(logits: Tensor, target: Tensor, ignore_index: int) -> Tensor:
    loss, classes = logits.new_empty(logits.shape[:1], dtype=torch.float32), logits.shape[1]
    if has_data(logits):
        strays = ((target < 0) | (target >= classes)) & (target != ignore_index)
        if strays.any():
            raise ValueError(
                f"target holds {int(target[strays][0])}, but must hold 0 to {classes - 1} or {ignore_index}"
            )
        loss_kernel(classes, dtype_of(logits), dtype_of(target))(logits, target, loss, ignore_index)
    return loss
