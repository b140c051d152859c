"""The modes of the lane-by-lane vector calls."""

from jumar.isa.vector.casts import RoundMode
from jumar.isa.vector.comparisons import CMPMODE
from jumar.isa.vector.mask import MaskMode
from jumar.isa.vector.selection import SelMode

__all__ = ["CMPMODE", "MaskMode", "RoundMode", "SelMode"]
