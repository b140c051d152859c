"""Vector calls on a tensor and a number.

Each call ends in `count`, or in `mask, repeat_times, repeat_params`, where `mask` is a count of lanes or two words
of bits. With `is_set_mask=False`, the mask is the one that `set_vector_mask` gave.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from asc.language.core.dispatch import call
from jumar.isa.vector import arithmetic

if TYPE_CHECKING:
    from asc.language.core.tensor import LocalTensor
    from jumar.ir import Value

__all__ = ["adds", "leaky_relu", "maxs", "mins", "muls", "shift_left", "shift_right"]


def adds(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = src + scalar`"""
    call(arithmetic.ADDS.apis, dst, src, scalar, *args, **kwargs)


def muls(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = src * scalar`"""
    call(arithmetic.MULS.apis, dst, src, scalar, *args, **kwargs)


def maxs(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = max(src, scalar)`"""
    call(arithmetic.MAXS.apis, dst, src, scalar, *args, **kwargs)


def mins(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = min(src, scalar)`"""
    call(arithmetic.MINS.apis, dst, src, scalar, *args, **kwargs)


def leaky_relu(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`src`, times `scalar` where it is negative."""
    call(arithmetic.LEAKY_RELU.apis, dst, src, scalar, *args, **kwargs)


def shift_left(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = src << scalar`, except that before the 950 a signed number keeps its sign bit."""
    call(arithmetic.SHIFT_LEFT.apis, dst, src, scalar, *args, **kwargs)


def shift_right(dst: LocalTensor, src: LocalTensor, scalar: Value | float, *args: Any, **kwargs: Any) -> None:
    """`dst = src >> scalar`, filling with the sign of a signed number. Under a mask, `round_en=True` rounds that."""
    call(arithmetic.SHIFT_RIGHT.apis, dst, src, scalar, *args, **kwargs)
