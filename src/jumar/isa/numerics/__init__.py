"""Conversions and elementary functions, as inline IR on scalars or on vectors of any width.

They use only operations that IEEE 754 defines exactly, so every host gives the same bits.
"""

from jumar.isa.numerics.arithmetic import flush_denormals, fused_multiply_add, maximum, minimum, relu
from jumar.isa.numerics.conversions import convert, narrow, pack_nibbles, scale_in, unpack_nibbles, widen
from jumar.isa.numerics.elementary import exp, exp2, ln, log2, rsqrt, sqrt
from jumar.isa.numerics.rounding import Rounding, round_integral

__all__ = [
    "Rounding",
    "convert",
    "exp",
    "exp2",
    "flush_denormals",
    "fused_multiply_add",
    "ln",
    "log2",
    "maximum",
    "minimum",
    "narrow",
    "pack_nibbles",
    "relu",
    "round_integral",
    "rsqrt",
    "scale_in",
    "sqrt",
    "unpack_nibbles",
    "widen",
]
