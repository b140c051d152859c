"""Packing together the elements that a pattern of bits selects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar import ir
from jumar.isa.reorder import compress

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["gather_mask", "get_gather_mask_remain_count"]


def gather_mask(dst: LocalTensor, *args: Any, **kwargs: Any) -> ir.Value:
    """Keep the selected elements and return how many: `src0, src1_pattern, reduce_mode, mask, params`.

    The pattern is a tensor of bits, or a number: 1 and 2 keep the even and the odd elements, 3 to 6 one of every
    four, and 7 all. With `reduce_mode`, each repeat has `mask` elements instead of 256 bytes.
    """
    return call(compress.GATHER_MASK, dst, *args, **kwargs)


def get_gather_mask_remain_count() -> ir.Value:
    """How many elements the last `gather_mask` kept."""
    return call(compress.GET_GATHER_MASK_REMAIN_COUNT)
