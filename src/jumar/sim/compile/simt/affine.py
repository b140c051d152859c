"""Integers that are one run-time number for the whole warp, plus a constant for each lane.

An address of that form is one vector load or store instead of a gather. Only addresses are computed from it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.simt.lanes import WARP

OPERATIONS = frozenset({"add", "sub", "mul", "shl", "shr", "and", "div", "rem", "convert", "copy", "splat", "offset"})
_LARGEST_OFFSET, _LARGEST_LIMIT = 1 << 28, 1 << 62


def constant(offsets: np.ndarray, dtype: DType) -> Value:
    return ir.const(offsets.ravel().tolist(), dtype)


@dataclass(frozen=True, eq=False)
class Affine:
    """`offsets` broadcasts to (thread, lane). `base` is a multiple of `multiple`, which is 0 if it is 0."""

    base: Value
    offsets: np.ndarray
    multiple: int
    limit: float = math.inf
    """If it is finite, `base` is known to lie from 0 to this."""

    @staticmethod
    def of(value: Value, limit: float = math.inf) -> Affine | None:
        """Of a scalar, or of the constant lanes that every thread has."""
        if isinstance(value, ir.Const):
            lanes = value.value if isinstance(value.value, tuple) else (value.value,)
            numbers = [ir.signed(value.dtype.bits).wrap(number) for number in lanes]
            if max(map(abs, numbers)) < _LARGEST_OFFSET:
                return constants(np.array([numbers]))
        return None if value.lanes else Affine(value.to(ir.i64), np.array([[0]]), 1, limit)

    @property
    def is_uniform(self) -> bool:
        return bool((self.offsets == self.offsets.flat[0]).all())

    @property
    def known(self) -> int | None:
        return int(self.offsets.flat[0]) if self.multiple == 0 and self.is_uniform else None

    @property
    def is_never_negative(self) -> bool:
        return self.limit < _LARGEST_LIMIT and int(self.offsets.min()) >= 0

    def value(self, dtype: DType, width: int = 1) -> Value:
        if self.is_uniform:
            return (self.base + int(self.offsets.flat[0])).to(dtype)
        return self.base.to(dtype) + constant(np.broadcast_to(self.offsets, (WARP, width)), dtype)

    def plus(self, other: Affine) -> Affine:
        multiple = math.gcd(self.multiple, other.multiple)
        return Affine(self.base + other.base, self.offsets + other.offsets, multiple, self.limit + other.limit)

    def times(self, factor: int) -> Affine | None:
        if max(int(abs(self.offsets).max()), 1) * abs(factor) > _LARGEST_OFFSET:
            return None
        if self.multiple * factor == 0:
            return constants(self.offsets * factor)
        limit = self.limit * factor if factor > 0 else math.inf
        return Affine(self.base * factor, self.offsets * factor, abs(self.multiple * factor), limit)

    def wrapped(self, dtype: DType) -> Affine:
        """Sums and products were not cut to their type. Cut them now, as the highest lane would be."""
        highest = int(self.offsets.max())
        if dtype.bits == 64 or (self.limit + highest <= dtype.max and (highest >= 0 or dtype.is_signed)):
            return self
        base = (self.base + highest).to(dtype).to(ir.i64) - highest
        return Affine(base, self.offsets, math.gcd(self.multiple, 1 << dtype.bits))

    def divided(self, divisor: int) -> tuple[Affine, Affine] | None:
        """The floored quotient and the remainder, if no lane's carry depends on `base`."""
        if self.multiple % divisor == 0:
            base, _ = _floored(self.base, divisor)
            quotient = Affine(base, self.offsets // divisor, self.multiple // divisor, self.limit / divisor)
            return quotient, constants(self.offsets % divisor)
        step = math.gcd(self.multiple, divisor)
        steps = self.offsets // step
        if (steps != steps.flat[0]).any():
            return None
        shift = int(steps.flat[0]) * step
        whole, rest = _floored(self.base + shift, divisor)
        limit = (self.limit + shift) / divisor if shift >= 0 else math.inf
        return Affine(whole, np.array([[0]]), 1, limit), Affine(rest, self.offsets % step, step, divisor - step)


def constants(offsets: np.ndarray) -> Affine:
    return Affine(ir.const(0, ir.i64), offsets, 0, 0)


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
    if op == "shr":
        if dtype.is_signed and number == dtype.bits - 1:
            return constants(np.array([[0]])) if a.is_never_negative else None
        number = 1 << number % dtype.bits
    if not 0 < number <= _LARGEST_OFFSET:
        return None
    if dtype.is_signed:
        # C++ leaves a signed overflow undefined, but a hash that is shifted down counts on it all the same.
        a, is_exact = (a.wrapped(dtype), True) if op == "shr" else (a, a.is_never_negative)
    else:
        a, is_exact = a.wrapped(dtype), a.is_never_negative or (dtype.bits == 32 and int(a.offsets.min()) >= 0)
    parts = a.divided(number) if is_exact else None
    return parts and parts[op == "rem"]
