"""Activation functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector.softmax import SOFTMAX

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["softmax"]


def softmax(dst: LocalTensor, sum: LocalTensor, max: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The softmax of each row: `tiling, [temp_buffer], [reuse_source], [basic_block], [data_format_nz]`.

    The shape is the one that `src.set_shape_info` gave. `sum` and `max` get one block for each row, filled with the
    row's sum of exponentials and its maximum. `dst` may be `src`.
    """
    call(SOFTMAX, dst, sum, max, src, *args, **kwargs)
