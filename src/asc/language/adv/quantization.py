"""Quantisation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector.quant import QUANT, QuantConfig

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["QuantConfig", "quant"]


def quant(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`round(src * scale + offset)` as int8, computed in float16.

    It ends in `scale, offset, [count], [temp_buffer], [reuse_source], [config]`.
    """
    call(QUANT, dst, src, *args, **kwargs)
