"""The modes of the reductions, gathers and transposes."""

from jumar.isa.reduce.partial import ReduceOrder
from jumar.isa.reorder.compress import GatherMaskMode
from jumar.isa.reorder.transpose import TransposeType

__all__ = ["GatherMaskMode", "ReduceOrder", "TransposeType"]
