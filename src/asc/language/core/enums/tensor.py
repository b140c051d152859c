"""The enumerations that describe a tensor."""

from jumar.isa.tensor.methods import CacheMode, CacheRwMode, Hardware
from jumar.isa.tensor.shape_info import DataFormat
from jumar.isa.tensor.types import TPosition

__all__ = ["CacheMode", "CacheRwMode", "DataFormat", "Hardware", "TPosition"]
