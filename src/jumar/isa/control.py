"""The 950's control register, CTRL. Its bits for atomic copies, HF32 and the mask's mode are kept with those modes."""

from __future__ import annotations

from enum import IntEnum

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine, Register


class Bit(IntEnum):
    E4M3_AS_HIFLOAT8 = 45
    HF32 = 46
    HF32_TIES_AWAY = 47
    FLOATS_OVERFLOW = 48
    """To infinity or NaN, where they would otherwise saturate."""
    FLOAT8_KEEPS_NAN = 50
    MMAD_BY_ROWS = 51
    INTEGERS_SATURATE = 53
    MASK_COUNTS = 56
    CASTS_WRAP = 59
    OVERRIDES_CALLS = 60
    """`FLOATS_OVERFLOW` and `CASTS_WRAP` count only with this bit."""


AT_START = 1 << Bit.OVERRIDES_CALLS | 1 << 3
_CHANGED = Register("changed control bits", ir.i64)


def read(m: Machine) -> Value:
    return m.register(_CHANGED).get() ^ AT_START


def write(m: Machine, word: Value) -> None:
    m.register(_CHANGED).set(word ^ AT_START)


def is_set(word: Value, bit: Bit) -> Value:
    return word >> bit & 1 != 0


def reset(m: Machine) -> None:
    """As `init_soc_state` does, which leaves one bit alone."""
    write(m, read(m) & 1 << Bit.FLOATS_OVERFLOW | AT_START)
