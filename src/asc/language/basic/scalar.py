"""Scalar bit counts and conversions."""

from __future__ import annotations

from asc.language.core.dispatch import call
from asc.language.core.ir_value import RuntimeInt, RuntimeNumeric
from jumar.ir import DType, Value
from jumar.isa.scalar import arithmetic as scalars
from jumar.isa.vector.casts import RoundMode

__all__ = [
    "count_bits_cnt_same_as_sign_bit",
    "scalar_cast",
    "scalar_count_leading_zero",
    "scalar_get_count_of_value",
    "scalar_get_sff_value",
]


def scalar_cast(value_in: RuntimeNumeric, dtype: DType, round_mode: RoundMode) -> Value:
    """A float32 as an int32 or a float16, in a rounding mode."""
    return call(scalars.SCALAR_CAST, value_in, dtype, round_mode)


def scalar_get_sff_value(value_in: RuntimeInt, count_value: int) -> Value:
    """The place of the lowest bit that equals `count_value`, or -1."""
    return call(scalars.FIND_FIRST, value_in, count_value)


def scalar_get_count_of_value(value_in: RuntimeInt, count_value: int) -> Value:
    """How many of the 64 bits equal `count_value`."""
    return call(scalars.COUNT_OF_VALUE, value_in, count_value)


def scalar_count_leading_zero(value_in: RuntimeInt) -> Value:
    """How many of the 64 bits are zero above the highest one."""
    return call(scalars.COUNT_LEADING_ZERO, value_in)


def count_bits_cnt_same_as_sign_bit(value_in: RuntimeInt) -> Value:
    """How many bits after the sign repeat it; -1 if all do."""
    return call(scalars.COUNT_SIGN_BITS, value_in)
