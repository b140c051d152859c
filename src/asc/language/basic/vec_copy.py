"""The vector unit's copy within UB."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.reorder.copy import COPY

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["copy"]


def copy(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Copy under a mask: `mask, repeat_time, repeat_params`. In counter mode the count is of each repeat.

    On the 950, `copy(dst, src, count)` takes elements of any width.
    """
    call(COPY, dst, src, *args, **kwargs)
