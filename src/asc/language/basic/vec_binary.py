"""Vector calls on two tensors.

Each call ends in `count`, or in `mask, repeat_times, repeat_params`, where `mask` is a count of lanes or two words
of bits. With `is_set_mask=False`, the mask is the one that `set_vector_mask` gave.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import arithmetic, bilinear, casts, dequantize

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = [
    "add",
    "add_deq_relu",
    "add_relu",
    "bilinear_interpolation",
    "bitwise_and",
    "bitwise_or",
    "div",
    "fused_mul_add",
    "fused_mul_add_relu",
    "max",
    "min",
    "mul",
    "mul_add_dst",
    "mul_cast",
    "sub",
    "sub_relu",
]


def add(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 + src1`"""
    call(arithmetic.ADD.apis, dst, src0, src1, *args, **kwargs)


def sub(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 - src1`"""
    call(arithmetic.SUB.apis, dst, src0, src1, *args, **kwargs)


def mul(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 * src1`"""
    call(arithmetic.MUL.apis, dst, src0, src1, *args, **kwargs)


def div(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 / src1`"""
    call(arithmetic.DIV.apis, dst, src0, src1, *args, **kwargs)


def max(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The larger of each pair, or NaN if either is."""
    call(arithmetic.MAX.apis, dst, src0, src1, *args, **kwargs)


def min(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The smaller of each pair, or NaN if either is."""
    call(arithmetic.MIN.apis, dst, src0, src1, *args, **kwargs)


def bitwise_and(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 & src1`"""
    call(arithmetic.AND.apis, dst, src0, src1, *args, **kwargs)


def bitwise_or(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 | src1`"""
    call(arithmetic.OR.apis, dst, src0, src1, *args, **kwargs)


def add_relu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = max(src0 + src1, 0)`"""
    call(arithmetic.ADD_RELU.apis, dst, src0, src1, *args, **kwargs)


def sub_relu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = max(src0 - src1, 0)`"""
    call(arithmetic.SUB_RELU.apis, dst, src0, src1, *args, **kwargs)


def add_deq_relu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = max((src0 + src1) * scale, 0)`, from int32 to float16, with the scale of `set_deq_scale`."""
    call(dequantize.ADD_DEQ_RELU.apis, dst, src0, src1, *args, **kwargs)


def mul_add_dst(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst += src0 * src1`"""
    call(arithmetic.MUL_ADD_DST.apis, dst, src0, src1, *args, **kwargs)


def fused_mul_add(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = src0 * dst + src1`"""
    call(arithmetic.FUSED_MUL_ADD.apis, dst, src0, src1, *args, **kwargs)


def fused_mul_add_relu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = max(src0 * dst + src1, 0)`"""
    call(arithmetic.FUSED_MUL_ADD_RELU.apis, dst, src0, src1, *args, **kwargs)


def mul_cast(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src0 * src1`, rounded and saturated to the dtype of `dst`."""
    call(casts.MUL_CAST.apis, dst, src0, src1, *args, **kwargs)


def bilinear_interpolation(
    dst: LocalTensor, src0: LocalTensor, src0_offset: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any
) -> None:
    """Gather blocks of `src0` at the byte offsets `src0_offset`, weight them by `src1`, and add up each row.

    Then come `mask, h_repeat, repeat_mode, dst_blk_stride, v_r_offset, v_repeat, shared_tmp_buffer`. There are
    `v_repeat` rows of `h_repeat` repeats, with a weight for each block if `repeat_mode` is set, or else each repeat.
    """
    call(bilinear.BILINEAR_INTERPOLATION, dst, src0, src0_offset, src1, *args, **kwargs)
