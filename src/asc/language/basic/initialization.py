"""Filling a tensor with a sequence, or global memory with a number."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.library.vector import global_fill, sequences

if TYPE_CHECKING:
    from asc.language.core.ir_value import RuntimeInt
    from asc.language.core.tensor import GlobalTensor, LocalTensor
    from jumar.ir import Value

__all__ = ["arith_progression", "create_vec_index", "init_global_memory", "init_output"]


def create_vec_index(dst: LocalTensor, first_value: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst[i] = first_value + i`, over `count` or `mask, repeat_time, dst_blk_stride, dst_rep_stride`."""
    call(sequences.CREATE_VEC_INDEX, dst, first_value, *args, **kwargs)


def arith_progression(
    dst: LocalTensor, first_value: Value | float, diff_value: Value | float, count: RuntimeInt
) -> None:
    """`dst[i] = first_value + i * diff_value`. A count of more than one block is rounded up to whole blocks."""
    call(sequences.ARITH_PROGRESSION, dst, first_value, diff_value, count)


def init_global_memory(dst: GlobalTensor, size: RuntimeInt, value: Value | float) -> None:
    """Fill `size` elements, through the UB above the pipe's buffers. Later copies to global memory follow it."""
    call(global_fill.INIT_GLOBAL_MEMORY, dst, size, value)


def init_output(dst: GlobalTensor, size: RuntimeInt, value: Value | float = 0) -> None:
    """Fill `size` elements of global memory. Unlike with `init_global_memory`, later copies may overtake it."""
    call(global_fill.INIT_OUTPUT, dst, size, value)
