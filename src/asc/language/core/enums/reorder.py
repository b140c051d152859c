"""The modes of the reductions, gathers, transposes and softmax."""

from jumar.isa.reduce.partial import ReduceOrder
from jumar.isa.reorder.compress import GatherMaskMode
from jumar.isa.reorder.transpose import TransposeType
from jumar.library.vector.flash_softmax import SoftmaxMode

__all__ = ["GatherMaskMode", "ReduceOrder", "SoftmaxMode", "TransposeType"]
