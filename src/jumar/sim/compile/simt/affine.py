"""Integers that are one run-time number for the whole warp, plus a constant for each lane.

An address of that form is one vector load or store instead of a gather. Only addresses are computed from it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.simt.lanes import WARP

OPERATIONS = frozenset({"add", "sub", "mul", "shl", "shr", "and", "div", "rem", "convert", "copy", "splat", "offset"})
_LARGEST_OFFSET = 1 << 28


def constant(offsets: np.ndarray, dtype: DType) -> Value:
    return ir.const(offsets.ravel().tolist(), dtype)


@dataclass(frozen=True, eq=False)
class Affine:
    """`offsets` broadcasts to (thread, lane). `base` is a multiple of `multiple`, which is 0 if it is 0."""

    base: Value
    offsets: np.ndarray
    multiple: int
    is_natural: bool = False
    """`base` is known not to be negative."""

    @staticmethod
    def of(value: Value, is_natural: bool = False) -> Affine | None:
        """Of a scalar, or of the constant lanes that every thread has."""
        if isinstance(value, ir.Const):
            lanes = value.value if isinstance(value.value, tuple) else (value.value,)
            numbers = [ir.signed(value.dtype.bits).wrap(number) for number in lanes]
            if max(map(abs, numbers)) < _LARGEST_OFFSET:
                return Affine(ir.const(0, ir.i64), np.array([numbers]), 0, True)
        if value.lanes:
            return None
        return Affine(value.to(ir.i64), np.array([[0]]), 1, is_natural or value.dtype is ir.u32)

    @property
    def is_uniform(self) -> bool:
        return bool((self.offsets == self.offsets.flat[0]).all())

    @property
    def known(self) -> int | None:
        return int(self.offsets.flat[0]) if self.multiple == 0 and self.is_uniform else None

    @property
    def is_never_negative(self) -> bool:
        return self.is_natural and int(self.offsets.min()) >= 0

    def value(self, dtype: DType, width: int = 1) -> Value:
        if self.is_uniform:
            return (self.base + int(self.offsets.flat[0])).to(dtype)
        return self.base.to(dtype) + constant(np.broadcast_to(self.offsets, (WARP, width)), dtype)

    def plus(self, other: Affine) -> Affine:
        multiple, is_natural = math.gcd(self.multiple, other.multiple), self.is_natural and other.is_natural
        return Affine(self.base + other.base, self.offsets + other.offsets, multiple, is_natural)

    def times(self, factor: int) -> Affine | None:
        if max(int(abs(self.offsets).max()), 1) * abs(factor) > _LARGEST_OFFSET:
            return None
        multiple = abs(self.multiple * factor)
        return Affine(
            self.base * factor, self.offsets * factor, multiple, not multiple or (self.is_natural and factor > 0)
        )

    def wrapped(self, dtype: DType) -> Affine:
        """Sums and products were not cut to their type. Cut them now, as the last lane would be."""
        if dtype.bits == 64 or self.multiple == 0:
            return self
        last = int(self.offsets.max())
        base = (self.base + last).to(dtype).to(ir.i64) - last
        return replace(self, base=base, multiple=self.multiple if dtype.is_signed else math.gcd(self.multiple, 1 << 32))

    def divided(self, divisor: int) -> tuple[Affine, Affine] | None:
        """The floored quotient and the remainder, if no lane's carry depends on `base`."""
        if self.multiple % divisor == 0:
            base, _ = _floored(self.base, divisor)
            quotient = Affine(base, self.offsets // divisor, self.multiple // divisor, self.is_natural)
            return quotient, Affine(ir.const(0, ir.i64), self.offsets % divisor, 0, True)
        step = math.gcd(self.multiple, divisor)
        steps = self.offsets // step
        if (steps != steps.flat[0]).any():
            return None
        whole, rest = _floored(self.base + int(steps.flat[0]) * step, divisor)
        return Affine(whole, np.array([[0]]), 1, self.is_never_negative), Affine(rest, self.offsets % step, step, True)


def _floored(number: Value, divisor: int) -> tuple[Value, Value]:
    """A divisor that is no power of two only meets numbers that are not negative."""
    if divisor.bit_count() == 1:
        return number >> divisor.bit_length() - 1, number & divisor - 1
    return number // divisor, number % divisor


def apply(op: str, dtype: DType, a: Affine, b: Affine) -> Affine | None:
    """A binary operation on two integers of this type, if the result is affine."""
    if op in ("add", "sub"):
        term = b if op == "add" else b.times(-1)
        return term and a.plus(term)
    if op in ("mul", "and") and b.known is None:
        a, b = b, a
    if (number := b.known) is None:
        return None
    if op in ("mul", "shl"):
        return a.times(number if op == "mul" else 1 << number % dtype.bits)
    if op == "and":
        if a.known is not None:
            return Affine.of(ir.const(a.known & number, ir.i64))
        parts = a.divided(number + 1) if number >= 0 and (number + 1).bit_count() == 1 else None
        return parts and parts[1]
    if op == "shr" and dtype.is_signed and number == dtype.bits - 1:
        return Affine.of(ir.const(0, ir.i64)) if a.is_never_negative else None
    if not (a.is_never_negative or (op == "shr" and dtype.is_signed)) or number < (op != "shr"):
        return None
    parts = a.wrapped(dtype).divided(1 << number % dtype.bits if op == "shr" else number)
    return parts and parts[op == "rem"]
