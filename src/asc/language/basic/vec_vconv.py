"""Vector calls that change the dtype. The wider dtype sets the lanes of a repeat.

Each call ends in `count`, or in `mask, repeat_times, repeat_params`, where `mask` is a count of lanes or two words
of bits. With `is_set_mask=False`, the mask is the one that `set_vector_mask` gave.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import casts, dequantize

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["add_relu_cast", "cast", "cast_deq", "set_deq_scale", "sub_relu_cast"]


def cast(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Convert `src` to the dtype of `dst`. `round_mode` comes next; integer results saturate."""
    call(casts.CAST.apis, dst, src, *args, **kwargs)


def cast_deq(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """Scale by what `set_deq_scale` set: int32 to float16, or int16 to 8 bits with an offset.

    Each block of int16 fills the second half of a block of `dst`, or the first with `half_block=False`. With
    `is_vec_deq=False` one scale serves all lanes, instead of a table of 16.
    """
    call(dequantize.CAST_DEQ.apis, dst, src, *args, **kwargs)


def add_relu_cast(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`max(src0 + src1, 0)`, in the dtype of `dst`."""
    call(casts.ADD_RELU_CAST.apis, dst, src0, src1, *args, **kwargs)


def sub_relu_cast(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`max(src0 - src1, 0)`, in the dtype of `dst`."""
    call(casts.SUB_RELU_CAST.apis, dst, src0, src1, *args, **kwargs)


def set_deq_scale(*args: Any, **kwargs: Any) -> None:
    """Give `scale` for int32 sources; for int16, `scale, offset, sign_mode` or the table `vdeq, vdeq_info`."""
    call([dequantize.SET_DEQ_SCALE, dequantize.SET_DEQ_SCALE_AND_OFFSET, dequantize.SET_DEQ_TABLE], *args, **kwargs)
