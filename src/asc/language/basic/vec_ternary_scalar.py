"""Vector calls that update a tensor from another and a number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import arithmetic

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor
    from jumar.ir import Value

__all__ = ["axpy"]


def axpy(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst += src * scalar`, over `count` or `mask, repeat_times, repeat_params`."""
    call(arithmetic.AXPY.apis, dst, src, scalar, *args, **kwargs)
