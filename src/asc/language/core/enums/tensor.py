"""The enumerations that describe a tensor."""

from jumar.isa.shape_info import DataFormat
from jumar.isa.tensor_methods import CacheMode, CacheRwMode, Hardware
from jumar.isa.tensors import TPosition

__all__ = ["CacheMode", "CacheRwMode", "DataFormat", "Hardware", "TPosition"]
