"""Broadcasting elements to blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.reorder.broadcast import BRCB

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["brcb"]


def brcb(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Fill a block with each element, eight a repeat: `src0, repeat_times, repeat_params`."""
    call(BRCB, dst, *args, **kwargs)
