"""Filling a tensor with a number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import arithmetic

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor
    from jumar.ir import Value

__all__ = ["duplicate"]


def duplicate(dst: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = scalar`, over `count` or `mask, repeat_times, dst_block_stride, dst_repeat_stride`."""
    call(arithmetic.DUPLICATE.apis, dst, scalar, *args, **kwargs)
