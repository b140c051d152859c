"""The parameter structs of the lane-by-lane vector calls. Strides count blocks of 32 bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from asc.language.core.params import Params
from jumar.isa.vector.dequantize import DEQ_TABLE_LENGTH, VDEQ_INFO
from jumar.isa.vector.family import BINARY_PARAMS, UNARY_PARAMS

__all__ = ["BinaryRepeatParams", "UnaryRepeatParams", "VdeqInfo"]


class UnaryRepeatParams(Params, struct=UNARY_PARAMS):
    """The strides of `dst` and `src`, in blocks: from one block to the next in a repeat, and between repeats."""


class BinaryRepeatParams(Params, struct=BINARY_PARAMS):
    """The strides of the three tensors, in blocks: from one block to the next in a repeat, and between repeats."""


class VdeqInfo(Params, struct=VDEQ_INFO):
    """A scale, an offset and a sign mode for each of the 16 elements of a block."""

    def __init__(self, scale: Sequence[Any], offset: Sequence[Any], sign_mode: Sequence[Any]) -> None:
        for name, items in {"scale": scale, "offset": offset, "sign_mode": sign_mode}.items():
            if len(items) != DEQ_TABLE_LENGTH:
                raise ValueError(f"VdeqInfo: '{name}' must have {DEQ_TABLE_LENGTH} items, not {len(items)}")
        super().__init__(scale, offset, sign_mode)
