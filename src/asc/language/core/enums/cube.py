"""The enumerations of the cube's calls."""

from jumar.isa.cube.fixpipe import CO2Layout
from jumar.isa.cube.image import AippInputFormat
from jumar.isa.cube.params import BlockMode, DeqScale, FmatrixMode, QuantModes, pad_t

__all__ = ["AippInputFormat", "BlockMode", "CO2Layout", "DeqScale", "FmatrixMode", "QuantModes", "pad_t"]
