"""Comparisons, which make one bit for each element, and selection by such bits.

Each call ends in `count`, or in `mask, repeat_times, repeat_params`, where `mask` is a count of lanes or two words
of bits. With `is_set_mask=False`, the mask is the one that `set_vector_mask` gave.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import comparisons, selection

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["compare", "compare_scalar", "get_cmp_mask", "select", "set_cmp_mask"]


def compare(*args: Any, **kwargs: Any) -> None:
    """`compare(dst, src0, src1, cmp_mode, ...)` packs the results into `dst`, lowest bit first.

    `compare(src0, src1, cmp_mode, mask, repeat_params)` puts those of one repeat into the compare register.
    """
    call([*comparisons.COMPARE.apis, *comparisons.COMPARE_INTO_REGISTER], *args, **kwargs)


def compare_scalar(dst: LocalTensor, src0: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """As `compare`, against a number: `src1_scalar, cmp_mode` come next."""
    call(comparisons.COMPARE_SCALAR.apis, dst, src0, *args, **kwargs)


def select(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`select(dst, sel_mask, src0, src1, sel_mode, ...)` takes `src0` where a bit is 1, and `src1` where it is 0.

    Two forms read the compare register: `(dst, sel_mask, src0, repeat_times, repeat_params)` for the number `src1`,
    and `(dst, src0, src1, repeat_times, repeat_params, sel_mode)` for the bits or their address.
    """
    call(selection.SELECTS, dst, *args, **kwargs)


def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the 16 bytes of the compare register."""
    call(comparisons.GET_CMP_MASK, dst)


def set_cmp_mask(src: LocalTensor) -> None:
    """Load the 16 bytes of the compare register."""
    call(comparisons.SET_CMP_MASK, src)
