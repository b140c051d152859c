"""Random numbers: Philox 4x32-10 (Salmon et al., 2011), and floats from its words. The caller keeps the counter."""

from __future__ import annotations

import math

from jumar import ir
from jumar.ir import Value
from jumar.isa import numerics
from jumar.isa.builtins.functions import LANEWISE, libm
from jumar.isa.builtins.operands import U32, U64, unspelt
from jumar.isa.machine import Machine

WORDS = 4
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_ROUNDS = 10
_SMALLEST_UNIFORM = 1e-7
"""Box-Muller's floor, which keeps its logarithm finite."""


def _halves(value: Value) -> list[Value]:
    return [value.to(ir.u32), (value >> 32).to(ir.u32)]


def _uniform(word: Value) -> Value:
    return word.to(ir.u32).to(ir.f32) * 2.0**-32 + 2.0**-33


@unspelt(
    "philox",
    {"key": U64, "low": U64, "high": U64},
    result=ir.struct("Words", **{f"word{index}": ir.u32 for index in range(WORDS)}),
    **LANEWISE,
)
def PHILOX(m: Machine, key: Value, low: Value, high: Value) -> tuple[Value, ...]:
    return philox(key, low, high)


def philox(key: Value, low: Value, high: Value, rounds: int = _ROUNDS) -> tuple[Value, ...]:
    """Four words from a key and the two halves of a counter."""
    type_ = ir.common_type(key, low, high)
    key, low, high = (ir.coerce(operand, type_) for operand in (key, low, high))
    keys, words = ([ir.variable(part) for part in parts] for parts in (_halves(key), _halves(low) + _halves(high)))
    with ir.loop(rounds):
        (low0, high0), (low1, high1) = (_halves(words[2 * i].get().to(ir.u64) * _MULTIPLIERS[i]) for i in range(2))
        mixed = (high1 ^ words[1].get() ^ keys[0].get(), low1, high0 ^ words[3].get() ^ keys[1].get(), low0)
        for word, value in zip(words, mixed, strict=True):
            word.set(value)
        for part, step in zip(keys, _KEY_STEPS, strict=True):
            part.set(part.get() + step)
    return tuple(word.get() for word in words)


@unspelt("uniform", {"word": U32}, result=ir.f32, **LANEWISE)
def UNIFORM(m: Machine, word: Value) -> Value:
    return _uniform(word)


@unspelt("normal", {"first": U32, "second": U32}, result=ir.struct("Pair", first=ir.f32, second=ir.f32), **LANEWISE)
def NORMAL_PAIR(m: Machine, first: Value, second: Value) -> tuple[Value, Value]:
    """Box-Muller."""
    radius = ir.unary("sqrt", numerics.ln(ir.maximum(_uniform(first), _SMALLEST_UNIFORM)) * -2.0)
    angle = _uniform(second) * (2 * math.pi)
    return libm("sin")(angle) * radius, libm("cos")(angle) * radius
