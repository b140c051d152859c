"""Reductions along one axis of a matrix whose rows are padded to 32 bytes. Each may be given a `temp_buffer`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from asc.language.core.params import Params
from jumar.library.vector import reductions
from jumar.library.vector.reductions import CumSumConfig, ReducePattern

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = [
    "CumSumConfig",
    "CumSumInfo",
    "ReducePattern",
    "SumParams",
    "cumsum",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_sum",
    "sum",
]


class SumParams(Params, struct=reductions.SUM_PARAMS):
    """`outter` rows of `inner` elements, of which the first `n` count."""


class CumSumInfo(Params, struct=reductions.CUMSUM_INFO):
    """The shape of `cumsum`'s source: `outter` rows of `inner` elements."""


def sum(dst: LocalTensor, src: LocalTensor, params: SumParams, *args: Any, **kwargs: Any) -> None:
    """The sum of each row, packed."""
    call(reductions.SUM, dst, src, params, *args, **kwargs)


def cumsum(dst: LocalTensor, last_row: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Running sums along the rows, or with `config` down the columns: `info`. `last_row` gets a copy of dst's."""
    call(reductions.CUMSUM, dst, last_row, src, *args, **kwargs)


def reduce_sum(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The sum of each row with `ReducePattern.AR`, or of each column with `RA`: `src_shape, pattern`."""
    call(reductions.REDUCE_SUM, dst, src, *args, **kwargs)


def reduce_mean(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The mean of each row with `ReducePattern.AR`, or of each column with `RA`: `src_shape, pattern`."""
    call(reductions.REDUCE_MEAN, dst, src, *args, **kwargs)


def reduce_max(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The maximum of each row with `ReducePattern.AR`, or of each column with `RA`: `src_shape, pattern`."""
    call(reductions.REDUCE_MAX, dst, src, *args, **kwargs)


def reduce_min(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The minimum of each row with `ReducePattern.AR`, or of each column with `RA`: `src_shape, pattern`."""
    call(reductions.REDUCE_MIN, dst, src, *args, **kwargs)
