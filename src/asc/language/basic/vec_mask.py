"""The mask register, for vector calls made with `is_set_mask=False`."""

from __future__ import annotations

from typing import Any

from asc.language.core.dispatch import call
from jumar.isa.vector import mask

__all__ = ["reset_mask", "set_mask_count", "set_mask_norm", "set_vector_mask"]


def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """Give `length` or `mask_high, mask_low`, and then `dtype` and `mode`. It does not switch the mode."""
    call([mask.SET_MASK_LENGTH, mask.SET_MASK_BITS], *args, **kwargs)


def reset_mask() -> None:
    """Turn every lane on."""
    call(mask.RESET_MASK)


def set_mask_count() -> None:
    """From now on the mask is the number of elements of a whole call, and `repeat_times` is ignored."""
    call(mask.SET_MASK_COUNT)


def set_mask_norm() -> None:
    """From now on the mask picks the lanes of each repeat."""
    call(mask.SET_MASK_NORM)
