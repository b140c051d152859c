"""How a warp holds its values.

A scalar is the same in every thread. Anything else has `WARP * width` lanes, where `width` is how many each thread
has, and a thread's lanes are side by side.
"""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value

WARP = 32
MAX_THREADS = 2048
Mask = Value | None
"""The threads that run, or None for all of them. Code never runs under an empty mask."""


def filled(value: Value, width: int = 1) -> Value:
    """The value in all its lanes."""
    return value if value.lanes else ir.splat(value, WARP * width)


def repeated(value: Value, lanes: int) -> Value:
    """Repeat each lane, up to `lanes` in all."""
    return ir.shuffle(value, (lane * value.lanes // lanes for lane in range(lanes))) if value.lanes else value


def both(mask: Mask, condition: Value) -> Value:
    return filled(condition) if mask is None else mask & condition


def any_of(mask: Value) -> Value:
    return ir.reduce("or", mask)
