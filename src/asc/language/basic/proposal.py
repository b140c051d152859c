"""Sorts and merges, by descending score. Of equal scores, the earlier stays first.

A sorted record is a score and an index in 8 bytes. On Atlas inference it is a region proposal of eight elements.
"""

from __future__ import annotations

from typing import Any

from asc.language.core.array import array
from asc.language.core.dispatch import bind, call
from asc.language.core.ir_value import describe
from asc.language.core.tensor import LocalTensor
from asc.language.core.types.reorder import MrgSort4Info, MrgSortSrcList
from jumar import ir
from jumar.isa.records import Api
from jumar.isa.reorder import merge
from jumar.isa.reorder import sort as sorts
from jumar.isa.scalar.language import REFUSE
from jumar.library.vector.sorting import SORT

__all__ = [
    "get_mrg_sort_result",
    "get_sort_len",
    "get_sort_offset",
    "mrg_sort",
    "mrg_sort4",
    "proposal_concat",
    "proposal_extract",
    "rp_sort16",
    "sort",
    "sort32",
]


def sort32(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Sort 32 scores and their uint32 indices a repeat: `src0, src1, repeat_time`."""
    call(sorts.SORT32, dst, *args, **kwargs)


def sort(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Sort each repeat, or everything: `concat, index, tmp, repeat_time, [is_full_sort]`."""
    call(SORT, dst, *args, **kwargs)


def rp_sort16(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Sort 16 region proposals in each of `repeat_time` repeats."""
    call(sorts.RP_SORT16, dst, src, *args, **kwargs)


def proposal_concat(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Put 16 elements a repeat into one field of as many proposals: `repeat_time, mode_number`."""
    call(sorts.PROPOSAL_CONCAT, dst, src, *args, **kwargs)


def proposal_extract(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Take one field out of 16 proposals a repeat: `repeat_time, mode_number`."""
    call(sorts.PROPOSAL_EXTRACT, dst, src, *args, **kwargs)


def _queues(name: str, sort_list: MrgSortSrcList) -> tuple[Any, ...]:
    if not isinstance(sort_list, MrgSortSrcList):
        raise TypeError(f"{name}: the queues must be a MrgSortSrcList, not {describe(sort_list)}")
    if isinstance(sort_list.src1, LocalTensor) and sort_list.dtype is not sort_list.src1.dtype:
        REFUSE(f"{name}: the list's dtype is {sort_list.dtype}, but the tensors hold {sort_list.src1.dtype}")
    return sort_list.src1, sort_list.src2, sort_list.src3, sort_list.src4


def _merge_with_info(record: Api, dst: LocalTensor, sort_list: MrgSortSrcList, params: MrgSort4Info) -> None:
    if not isinstance(params, MrgSort4Info):
        raise TypeError(f"{record.name}: 'params' must be a MrgSort4Info, not {describe(params)}")
    info = params.element_lengths, params.if_exhausted_suspension, params.valid_bit, params.repeat_times
    call(record, dst, *_queues(record.name, sort_list), *info)


def mrg_sort(dst: LocalTensor, sort_list: MrgSortSrcList, *args: Any, **kwargs: Any) -> None:
    """Merge up to four sorted queues.

    It ends in a `MrgSort4Info`, or in `element_count_list, sorted_num, valid_bit, repeat_time,
    [is_exhausted_suspension]`. A suspended merge stops when a queue runs out, and leaves in `sorted_num`, a list or
    a uint32 array, how many records it took from each.
    """
    has_info = len(args) + len(kwargs) == 1
    try:
        given = bind(["params"] if has_info else merge.COUNTED_OPERANDS, args, kwargs)
    except TypeError as error:
        raise TypeError(f"mrg_sort: {error}") from None
    if has_info:
        _merge_with_info(merge.MRG_SORT, dst, sort_list, given["params"])
        return
    counts = given.get("sorted_num")
    if isinstance(counts, list | tuple):
        given["sorted_num"] = array(ir.u32, [0] * merge.QUEUES)
    call(merge.MRG_SORT_COUNTED, dst, *_queues("mrg_sort", sort_list), **given)
    if isinstance(counts, list) and given.get("is_exhausted_suspension"):
        counts[:] = [given["sorted_num"][number] for number in range(merge.QUEUES)]


def mrg_sort4(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge up to four sorted queues of region proposals."""
    _merge_with_info(merge.MRG_SORT4, dst, src, params)


def get_mrg_sort_result() -> tuple[ir.Value, ...]:
    """How many records the last merge took from each of its four queues."""
    counts = call(merge.GET_MRG_SORT_RESULT)
    return tuple(counts[number] for number in range(merge.QUEUES))


def get_sort_len(*args: Any, **kwargs: Any) -> ir.Value:
    """The elements that `elem_count` sorted records take, in a tensor of `dtype`, by default float32."""
    return call(sorts.GET_SORT_LEN, *args, **kwargs)


def get_sort_offset(*args: Any, **kwargs: Any) -> ir.Value:
    """The element at which sorted record `elem_offset` starts, in a tensor of `dtype`, by default float32."""
    return call(sorts.GET_SORT_OFFSET, *args, **kwargs)
