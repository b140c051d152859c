"""How a warp holds its values.

A scalar is the same in every thread. Anything else has `WARP * width` lanes, where `width` is how many each thread
has, and a thread's lanes are side by side.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from jumar import ir
from jumar.ir import DType, Value
from jumar.tile.arithmetic import floor_div, floor_mod

WARP = 32
Mask = Value | None
"""The threads that run, or None for all of them. Code never runs under an empty mask."""

_LARGEST_OFFSET = 1 << 28


def filled(value: Value, width: int = 1) -> Value:
    """The value in all its lanes."""
    return value if value.lanes else ir.splat(value, WARP * width)


def repeated(value: Value, lanes: int) -> Value:
    """Repeat each lane, up to `lanes` in all."""
    return ir.shuffle(value, (lane * value.lanes // lanes for lane in range(lanes))) if value.lanes else value


def interleaved(parts: list[Value]) -> Value:
    """Give each thread one lane of each part."""
    if len(parts) == 1:
        return parts[0]
    padded = parts + parts[:1] * ((1 << (len(parts) - 1).bit_length()) - len(parts))
    joined = ir.concat([filled(part) for part in padded])
    return ir.shuffle(joined, (part * WARP + thread for thread in range(WARP) for part in range(len(parts))))


def both(mask: Mask, condition: Value) -> Value:
    return filled(condition) if mask is None else mask & condition


def any_of(mask: Value) -> Value:
    return ir.reduce("or", mask)


def constant(offsets: np.ndarray, dtype: DType) -> Value:
    return ir.const(offsets.ravel().tolist(), dtype)


@dataclass(frozen=True, eq=False)
class Affine:
    """An index that is one run-time number for the whole warp, plus a constant for each lane.

    That is what lets an access be one vector load instead of a gather. `offsets` broadcasts to (thread, lane), and
    `base` is known to be a multiple of `multiple`, which is 0 if it is 0.
    """

    base: Value
    offsets: np.ndarray
    multiple: int

    @staticmethod
    def of(value: Value) -> Affine:
        """A scalar."""
        if isinstance(value, ir.Const) and abs(value.value) < _LARGEST_OFFSET:
            return Affine(ir.const(0, ir.i64), np.array([[value.value]]), 0)
        return Affine(value.to(ir.i64), np.array([[0]]), 1)

    @property
    def is_uniform(self) -> bool:
        return bool((self.offsets == self.offsets.flat[0]).all())

    @property
    def known(self) -> int | None:
        return int(self.offsets.flat[0]) if self.multiple == 0 and self.is_uniform else None

    def value(self, width: int = 1) -> Value:
        if self.is_uniform:
            return self.base + int(self.offsets.flat[0])
        return self.base + constant(np.broadcast_to(self.offsets, (WARP, width)), ir.i64)

    def plus(self, other: Affine) -> Affine:
        return Affine(self.base + other.base, self.offsets + other.offsets, math.gcd(self.multiple, other.multiple))

    def times(self, factor: int) -> Affine | None:
        if int(abs(self.offsets).max()) * abs(factor) > _LARGEST_OFFSET:
            return None
        return Affine(self.base * factor, self.offsets * factor, abs(self.multiple * factor))

    def divided(self, divisor: int) -> tuple[Affine, Affine] | None:
        """The floored quotient and the remainder, if no lane's carry depends on `base`."""
        by = ir.const(divisor, ir.i64)
        if self.multiple % divisor == 0:
            quotient = Affine(floor_div(self.base, by), self.offsets // divisor, self.multiple // divisor)
            return quotient, Affine(ir.const(0, ir.i64), self.offsets % divisor, 0)
        step = math.gcd(self.multiple, divisor)
        steps = self.offsets // step
        if (steps != steps.flat[0]).any():
            return None
        whole = self.base + int(steps.flat[0]) * step
        return Affine.of(floor_div(whole, by)), Affine(floor_mod(whole, by), self.offsets % step, step)


Index = Affine | Value


def combine(op: str, a: Index, b: Index) -> Affine | None:
    """A TIR operator on two indices, if the result is affine."""
    if not (isinstance(a, Affine) and isinstance(b, Affine)):
        return None
    if op in ("Add", "Sub"):
        term = b if op == "Add" else b.times(-1)
        return term and a.plus(term)
    if op == "Mul":
        scaled, factor = (a, b.known) if b.known is not None else (b, a.known)
        return None if factor is None else scaled.times(factor)
    parts = a.divided(b.known) if b.known is not None and b.known > 0 else None
    return parts and parts[op == "FloorMod"]


def value_of(index: Index, width: int = 1) -> Value:
    return index.value(width) if isinstance(index, Affine) else index
