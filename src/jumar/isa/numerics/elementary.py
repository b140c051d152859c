"""Elementary functions of float32, for kernels and for PyTorch's operators on the device alike.

Each is within one unit in the last place, and nearly always the nearest float. They stay in float32 for speed, and get
there by adding the two largest terms exactly, so that only the last addition rounds by much.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import e, inf, log, nan

from jumar import ir
from jumar.ir import Value
from jumar.isa.numerics.rounding import signed_bits
from jumar.isa.numerics.small_floats import MANTISSA

# Minimax fits, constant term first: (e^r - 1 - r) / r^2 and ((2^r - 1) / r - 1/2) over the reduced range, and
# (2 atanh(s) / s - 2) / s^2 as a polynomial in s^2.
_EXP = (0.49999994, 0.166665211, 0.041668389, 0.0083687352, 0.00138145592)
_EXP2 = (0.193147203, 0.240226477, 0.0555033237, 0.00961843692, 0.0013398875, 0.00015353362)
_ATANH = (0.666667759, 0.399775386, 0.298718542)

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = log(2) - _LN2_HIGH
_SQRT_HALF_BITS = 0x3F3504F3
_ROUNDER = 1.5 * 2.0**23 + 254
"""Adding this rounds to an integer, and leaves that integer plus twice the exponent bias in the low bits."""


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        total = total * x + coefficient
    return total


def _sum(large: Value | float, medium: Value, small: Value) -> Value:
    """What rounding drops from `large + medium` joins `small`. `large` must be the larger of the two, or zero."""
    head = large + medium
    return head + (large - head + medium + small)


def exp(x: Value) -> Value:
    vanishes = x < -104.0
    x = ir.minimum(89.0, ir.select(vanishes, 0.0, x))
    rounded = x * log(e, 2) + _ROUNDER
    power = rounded - _ROUNDER
    high, low = x - power * _LN2_HIGH, power * _LN2_LOW
    r = high - low
    return _scaled(_sum(1.0, high, r * r * _polynomial(r, _EXP) - low), rounded, vanishes)


def exp2(x: Value) -> Value:
    vanishes = x < -151.0
    x = ir.minimum(129.0, ir.select(vanishes, 0.0, x))
    rounded = x + _ROUNDER
    r = x - (rounded - _ROUNDER)
    return _scaled(_sum(1.0, r * 0.5, r * _polynomial(r, _EXP2)), rounded, vanishes)


def _scaled(fraction: Value, rounded: Value, vanishes: Value) -> Value:
    """Two factors reach past both ends of the normal range. Vanishing lanes skip the slow underflow."""
    exponents = signed_bits(rounded)
    first = exponents >> 1 << 23
    second = (exponents << 23) - first
    return ir.select(vanishes, 0.0, fraction * first.view(ir.f32) * second.view(ir.f32))


def ln(x: Value) -> Value:
    power, t = _split(x)
    s = t / (2.0 + t)
    square, half_square = s * s, 0.5 * t * t
    rest = s * (half_square + square * _polynomial(square, _ATANH)) + power * _LN2_LOW
    return _with_special_logs(x, _sum(power * _LN2_HIGH, t, rest - half_square))


def log2(x: Value) -> Value:
    power, t = (part.to(ir.f64) for part in _split(x))
    s = t / (2.0 + t)
    square = s * s
    return _with_special_logs(x, (s * (2.0 + square * _polynomial(square, _ATANH)) * log(e, 2) + power).to(ir.f32))


def _split(x: Value) -> tuple[Value, Value]:
    """`power` and `t` with x = 2^power * (1 + t), and 1 + t within a factor of sqrt(2) of 1."""
    is_tiny = x < 2.0**-126
    bits = ir.select(is_tiny, signed_bits(x * 2.0**23) - (23 << 23), signed_bits(x)) - _SQRT_HALF_BITS
    return (bits >> 23).to(ir.f32), ((bits & MANTISSA) + _SQRT_HALF_BITS).view(ir.f32) - 1.0


def _with_special_logs(x: Value, usual: Value) -> Value:
    special = ir.select(x == 0.0, -inf, ir.select(x < 0.0, nan, x))
    return ir.select((x > 0.0) & (x < inf), usual, special)


def sqrt(x: Value) -> Value:
    return ir.unary("sqrt", x)


def rsqrt(x: Value) -> Value:
    return (1.0 / sqrt(x.to(ir.f64))).to(x.dtype)


def sigmoid(x: Value) -> Value:
    """Rounded after each step, since that is what a kernel gets from its instructions."""
    return 1.0 / (1.0 + exp(-x))


def silu(x: Value) -> Value:
    return x / (1.0 + exp(-x))
