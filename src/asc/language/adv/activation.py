"""Activation functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from asc.language.core.ops import number
from asc.language.core.params import Params
from asc.language.core.tensor import LocalTensor
from jumar.library.vector import activations
from jumar.library.vector.flash_softmax import SOFTMAX_FLASH_V2
from jumar.library.vector.softmax import ADJUST, LOG_SOFTMAX, SOFTMAX, SOFTMAX_ALONE, SOFTMAX_SHAPE_INFO, SoftmaxConfig
from jumar.library.vector.softmax_grad import SOFTMAX_GRAD, SOFTMAX_GRAD_FRONT
from jumar.library.vector.swiglu import SWIGLU

if TYPE_CHECKING:
    from asc.language.adv.tiling import SoftmaxTiling
    from asc.language.core.ir_value import RuntimeInt, RuntimeNumeric

__all__ = [
    "SoftMaxShapeInfo",
    "SoftmaxConfig",
    "adjust_softmax_res",
    "faster_gelu",
    "geglu",
    "gelu",
    "log_softmax",
    "sigmoid",
    "silu",
    "softmax",
    "softmax_flash_v2",
    "softmax_grad",
    "softmax_grad_front",
    "swiglu",
    "swish",
]


class SoftMaxShapeInfo(Params, struct=SOFTMAX_SHAPE_INFO):
    """The padded shape `src_m, src_k`, and the part of it that counts, `ori_src_m, ori_src_k`."""


def softmax(dst: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The softmax of each row: `[sum, max], src, tiling, [temp_buffer]`, and three switches.

    Those are `reuse_source`, `basic_block` and, with `sum` and `max`, `data_format_nz`.
    The shape is the one that `src.set_shape_info` gave, or else `shape_info=`. `sum` and `max` get one block for each
    row, filled with the row's sum of exponentials and its maximum. `dst` may be `src`.
    """
    call((SOFTMAX, SOFTMAX_ALONE), dst, *args, **kwargs)


def softmax_flash_v2(
    dst_tensor: LocalTensor,
    exp_sum_tensor: LocalTensor,
    max_tensor: LocalTensor,
    src_tensor: LocalTensor,
    exp_max_tensor: LocalTensor,
    in_exp_sum_tensor: LocalTensor,
    in_max_tensor: LocalTensor,
    tiling: SoftmaxTiling,
    softmax_shape_info: SoftMaxShapeInfo | None = None,
    shared_tmp_buffer: LocalTensor | None = None,
    out_reduce_max: LocalTensor | None = None,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
) -> None:
    """One tile of an online softmax: `dst = exp(src - max)`, with each row's maximum and sum. It does not divide.

    With `is_update`, the maximum and the sum also cover the earlier tiles, whose own are the two `in_` tensors.
    `exp_max_tensor` then gets the factor that rescales the earlier results, and `out_reduce_max` this tile's maximum.
    """
    tensors = dst_tensor, exp_sum_tensor, max_tensor, src_tensor, exp_max_tensor, in_exp_sum_tensor, in_max_tensor
    flags = is_update, is_reuse_source, is_basic_block, is_data_format_nz
    call(SOFTMAX_FLASH_V2, *tensors, tiling, softmax_shape_info, shared_tmp_buffer, out_reduce_max, *flags, config)


def swiglu(
    dst_tensor: LocalTensor,
    src_tensor0: LocalTensor,
    src_tensor1: LocalTensor,
    scalar_value: RuntimeNumeric = 1.0,
    shared_tmp_buffer: LocalTensor | None = None,
    cal_count: RuntimeInt | None = None,
) -> None:
    """`dst = src0 * src1 * sigmoid(scalar_value * src1)`. As in pyasc, the scalar is first rounded to dst's dtype."""
    beta = number(scalar_value, dst_tensor.dtype) if hasattr(dst_tensor, "dtype") else scalar_value
    if cal_count is None and shared_tmp_buffer is None and isinstance(src_tensor0, LocalTensor):
        cal_count = src_tensor0.get_size()  # The vendor's form with neither takes no slice as a source.
    call(SWIGLU, dst_tensor, src_tensor0, src_tensor1, beta, shared_tmp_buffer, cal_count)


def log_softmax(
    dst: LocalTensor, sum: LocalTensor, max: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any
) -> None:
    """The logarithm of `softmax`, to base 10 as the vendor has it: `tiling, temp_buffer`, with a `LogSoftmaxTiling`."""
    call(LOG_SOFTMAX, dst, sum, max, src, *args, **kwargs)


def adjust_softmax_res(
    dst: LocalTensor, max: LocalTensor, bits: RuntimeInt, value: RuntimeNumeric, shape_info: SoftMaxShapeInfo
) -> Any:
    """Fill with `value` each row of a softmax whose maximum has these bits. Tells whether there was one."""
    return call(ADJUST, dst, max, bits, value, shape_info)


def softmax_grad(dst: LocalTensor, grad: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`(grad - sum(grad * src)) * src` by rows, where `src` is the softmax: `tiling, [is_front], [shape_info]`."""
    call(SOFTMAX_GRAD, dst, grad, src, *args, **kwargs)


def softmax_grad_front(dst: LocalTensor, grad: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`sum(grad * src)` of each row, which fills a block of `dst`: `tiling, [shape_info]`."""
    call(SOFTMAX_GRAD_FRONT, dst, grad, src, *args, **kwargs)


def sigmoid(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`1 / (1 + exp(-src))`. It takes the options of the math functions."""
    call(activations.SIGMOID, dst, src, *args, **kwargs)


def silu(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src * sigmoid(src)`."""
    call(activations.SILU, dst, src, *args, **kwargs)


def swish(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src * sigmoid(scalar * src)`, with `scalar` after `src`."""
    call(activations.SWISH, dst, src, *args, **kwargs)


def gelu(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """GELU, in its approximation by tanh."""
    call(activations.GELU, dst, src, *args, **kwargs)


def faster_gelu(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src * sigmoid(1.702 * src)`."""
    call(activations.FASTER_GELU, dst, src, *args, **kwargs)


def geglu(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`src0 * gelu(src1)`."""
    call(activations.GEGLU, dst, src0, src1, *args, **kwargs)
