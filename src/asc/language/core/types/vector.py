"""The parameter structs of the lane-by-lane vector calls. Strides count blocks of 32 bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from asc.language.core.params import Params
from jumar.isa.vector.dequantize import DEQ_TABLE_LENGTH, VDEQ_INFO
from jumar.isa.vector.family import BINARY_PARAMS, UNARY_PARAMS

__all__ = ["BinaryRepeatParams", "UnaryRepeatParams", "VdeqInfo"]


class UnaryRepeatParams(Params, struct=UNARY_PARAMS):
    """`dst_blk_stride=1, src_blk_stride=1, dst_rep_stride=8, src_rep_stride=8`"""


class BinaryRepeatParams(Params, struct=BINARY_PARAMS):
    """The block strides of `dst`, `src0` and `src1`, which are 1 by default, and then their repeat strides, 8."""


class VdeqInfo(Params, struct=VDEQ_INFO):
    """A scale, an offset and a sign mode for each of the 16 elements of a block."""

    def __init__(self, scale: Sequence[Any], offset: Sequence[Any], sign_mode: Sequence[Any]) -> None:
        for name, items in {"scale": scale, "offset": offset, "sign_mode": sign_mode}.items():
            if len(items) != DEQ_TABLE_LENGTH:
                raise ValueError(f"VdeqInfo: '{name}' must have {DEQ_TABLE_LENGTH} items, not {len(items)}")
        super().__init__(scale, offset, sign_mode)
