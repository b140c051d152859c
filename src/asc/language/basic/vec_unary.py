"""Vector calls on one tensor.

Each call ends in `count`, or in `mask, repeat_times, repeat_params`, where `mask` is a count of lanes or two words
of bits. With `is_set_mask=False`, the mask is the one that `set_vector_mask` gave.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import arithmetic

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor

__all__ = ["abs", "bitwise_not", "exp", "ln", "reciprocal", "relu", "rsqrt", "sqrt"]


def abs(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = |src|`"""
    call(arithmetic.ABS.apis, dst, src, *args, **kwargs)


def exp(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = e ** src`"""
    call(arithmetic.EXP.apis, dst, src, *args, **kwargs)


def ln(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The natural logarithm."""
    call(arithmetic.LN.apis, dst, src, *args, **kwargs)


def sqrt(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """The square root."""
    call(arithmetic.SQRT.apis, dst, src, *args, **kwargs)


def rsqrt(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = 1 / sqrt(src)`"""
    call(arithmetic.RSQRT.apis, dst, src, *args, **kwargs)


def reciprocal(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = 1 / src`"""
    call(arithmetic.RECIPROCAL.apis, dst, src, *args, **kwargs)


def relu(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = max(src, 0)`"""
    call(arithmetic.RELU.apis, dst, src, *args, **kwargs)


def bitwise_not(dst: LocalTensor, src: LocalTensor, *args: Any, **kwargs: Any) -> None:
    """`dst = ~src`"""
    call(arithmetic.NOT.apis, dst, src, *args, **kwargs)
