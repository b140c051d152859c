"""Reductions. Sums add neighbours in a tree, and round at each level.

`mask` is a count of lanes or two words of bits. `dst_rep_stride` counts the results of whole repeats, and the
source's strides count blocks.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.reduce import partial, total
from jumar.isa.reduce.folds import Fold

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor
    from jumar.ir import DType, Value

__all__ = [
    "block_reduce_max",
    "block_reduce_min",
    "block_reduce_sum",
    "get_acc_val",
    "pair_reduce_sum",
    "reduce_max",
    "reduce_min",
    "reduce_sum",
    "repeat_reduce_sum",
    "whole_reduce_max",
    "whole_reduce_min",
    "whole_reduce_sum",
]


def block_reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of each block: `repeat, mask, dst_rep_stride, src_blk_stride, src_rep_stride`."""
    call(partial.BLOCK_REDUCE[Fold.SUM], dst, src, *args, **kwargs)


def block_reduce_max(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The maximum of each block: `repeat, mask, dst_rep_stride, src_blk_stride, src_rep_stride`."""
    call(partial.BLOCK_REDUCE[Fold.MAX], dst, src, *args, **kwargs)


def block_reduce_min(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The minimum of each block: `repeat, mask, dst_rep_stride, src_blk_stride, src_rep_stride`."""
    call(partial.BLOCK_REDUCE[Fold.MIN], dst, src, *args, **kwargs)


def pair_reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of each pair of neighbours: `repeat_time, mask, dst_rep_stride, src_blk_stride, src_rep_stride`."""
    call(partial.PAIR_REDUCE_SUM, dst, src, *args, **kwargs)


def repeat_reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of each repeat.

    It ends in `repeat_time, mask, dst_blk_stride, src_blk_stride, dst_rep_stride, src_rep_stride`.
    """
    call(partial.REPEAT_REDUCE_SUM, dst, src, *args, **kwargs)


def whole_reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of each repeat: `mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride`."""
    call(partial.WHOLE_REDUCE[Fold.SUM], dst, src, *args, **kwargs)


def whole_reduce_max(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The maximum of each repeat: `mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, [order]`."""
    call(partial.WHOLE_REDUCE[Fold.MAX], dst, src, *args, **kwargs)


def whole_reduce_min(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The minimum of each repeat: `mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, [order]`."""
    call(partial.WHOLE_REDUCE[Fold.MIN], dst, src, *args, **kwargs)


def reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of a tensor: `shared_tmp_buffer`, then `count` or `mask, repeat_time, src_rep_stride`."""
    call(total.REDUCE[Fold.SUM], dst, src, *args, **kwargs)


def reduce_max(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The maximum of a tensor: `shared_tmp_buffer`, then `count` or `mask, repeat_time, src_rep_stride`.

    With `cal_index=True`, `dst[1]` gets the bits of the first index that has it.
    """
    call(total.REDUCE[Fold.MAX], dst, src, *args, **kwargs)


def reduce_min(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The minimum of a tensor: `shared_tmp_buffer`, then `count` or `mask, repeat_time, src_rep_stride`.

    With `cal_index=True`, `dst[1]` gets the bits of the first index that has it.
    """
    call(total.REDUCE[Fold.MIN], dst, src, *args, **kwargs)


def get_acc_val(dtype: DType) -> Value:
    """The result of the last `reduce_sum` over a count, from the register that added it up."""
    return call(total.GET_ACC_VAL, dtype)
