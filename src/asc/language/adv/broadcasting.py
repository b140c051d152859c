"""Broadcasting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector.broadcast import BROADCAST

if TYPE_CHECKING:
    from asc.language.core.ir_value import RuntimeInt
    from asc.language.core.tensor import LocalTensor

__all__ = ["broadcast"]


def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[RuntimeInt],
    src_shape: Sequence[RuntimeInt],
    axis: int,
    **kwargs: Any,
) -> None:
    """Repeat the source along `axis`, where its length is 1. The shapes have one or two axes."""
    call(BROADCAST, dst, src, dst_shape, src_shape, len(dst_shape), axis, **kwargs)
