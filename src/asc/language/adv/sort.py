"""What comes before and after `asc.sort`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector import sorting

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["concat", "extract"]


def concat(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Make `dst` name the scores in the form that `sort` takes: `tmp, repeat_time`, of 16 scores each."""
    call(sorting.CONCAT, dst, src, *args, **kwargs)


def extract(*args: Any, **kwargs: Any) -> None:
    """Split sorted records into scores and indices: `dst_value, dst_index, src, repeat_time`."""
    call(sorting.EXTRACT, *args, **kwargs)
