"""The math functions, as float32 arithmetic that the vector unit has.

Each operation on `Lanes` becomes one basic instruction, with its own rounding. The series are Taylor's and
Stirling's, with enough terms for float32 on the reduced range.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from jumar.ir import DType
from jumar.library.vector.lanes import Lanes, where

_INF = math.inf
_NAN = math.nan
# Pi in pieces so short that a piece times a count of half turns up to 65504 / pi is exact.
_PI_PIECES = (3.140625, 0.00096893310546875, -1.2814998626708984e-06, 1.984187159361081e-09)
_ASYMPTOTIC_FROM = 8


def _series(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """The polynomial with these coefficients, the constant first."""
    total = x * coefficients[-1]
    for coefficient in reversed(coefficients[1:-1]):
        total = (total + coefficient) * x
    return total + coefficients[0]


def _odd(x: Lanes, of_magnitude: Lanes) -> Lanes:
    return where(x < 0, -of_magnitude, of_magnitude)


def _log1p(x: Lanes) -> Lanes:
    # Dividing by what was really added cancels the rounding of 1 + x.
    rounded = x + 1
    added = rounded - 1
    return where(added.equals(0), x, where(x > 1e6, rounded.ln(), rounded.ln() * (x / added)))


def _sine_near_zero(x: Lanes) -> Lanes:
    """For angles up to a right angle."""
    return x * _series(x * x, [(-1) ** n / math.factorial(2 * n + 1) for n in range(7)])


def _sine_after(x: Lanes, half_turns: Lanes) -> Lanes:
    for piece in _PI_PIECES:
        x = x - half_turns * piece
    return _sine_near_zero(x)


def _alternating(count: Lanes) -> Lanes:
    """1 for an even count, and -1 for an odd one."""
    return (count * 0.5).floor() * 4 - count * 2 + 1


def sin(x: Lanes) -> Lanes:
    half_turns = (x * (1 / math.pi)).rint()
    return _sine_after(x, half_turns) * _alternating(half_turns)


def cos(x: Lanes) -> Lanes:
    half_turns = (x * (1 / math.pi) + 0.5).rint()
    return _sine_after(x, half_turns - 0.5) * _alternating(half_turns)


def tan(x: Lanes) -> Lanes:
    return sin(x) / cos(x)


def _arcsine_near_zero(x: Lanes) -> Lanes:
    """For sines up to a half."""
    return x * _series(x * x, [math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in range(10)])


def _arcsine_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """The magnitude, and its arcsine; or above a half, half its arccosine."""
    size = abs(x)
    return size, _arcsine_near_zero(where(size > 0.5, (size * -0.5 + 0.5).sqrt(), size))


def asin(x: Lanes) -> Lanes:
    size, angle = _arcsine_parts(x)
    return _odd(x, where(size > 0.5, angle * -2 + math.pi / 2, angle))


def acos(x: Lanes) -> Lanes:
    size, angle = _arcsine_parts(x)
    of_size = where(size > 0.5, angle * 2, math.pi / 2 - angle)
    return where(x < 0, math.pi - of_size, of_size)


def atan(x: Lanes) -> Lanes:
    size = abs(x)
    ratio = size.minimum(1) / size.maximum(1)
    halved = ratio / ((ratio * ratio + 1).sqrt() + 1)
    angle = halved * _series(halved * halved, [2 * (-1) ** n / (2 * n + 1) for n in range(9)])
    return _odd(x, where(size > 1, math.pi / 2 - angle, angle))


def _half_exp(size: Lanes) -> Lanes:
    # In two factors, so that it overflows no sooner than the result does.
    root = (size * 0.5).exp()
    return root * 0.5 * root


def _sinh_near_zero(x: Lanes) -> Lanes:
    return x * _series(x * x, [1 / math.factorial(2 * n + 1) for n in range(6)])


def sinh(x: Lanes) -> Lanes:
    grown = _half_exp(abs(x))
    return where(abs(x) < 1, _sinh_near_zero(x), _odd(x, grown - 0.25 / grown))


def cosh(x: Lanes) -> Lanes:
    grown = _half_exp(abs(x))
    return grown + 0.25 / grown


def tanh(x: Lanes) -> Lanes:
    far = _odd(x, 1 - 2 / ((abs(x) * 2).exp() + 1))
    near = _sinh_near_zero(x)
    return where(abs(x) < 1, near / (near * near + 1).sqrt(), far)


def asinh(x: Lanes) -> Lanes:
    size = abs(x)
    square = size * size
    near = _log1p(size + square / ((square + 1).sqrt() + 1))
    return _odd(x, where(size > 1e6, size.ln() + math.log(2), near))


def acosh(x: Lanes) -> Lanes:
    excess = x - 1
    return where(x > 1e6, x.ln() + math.log(2), _log1p(excess + excess.sqrt() * (x + 1).sqrt()))


def atanh(x: Lanes) -> Lanes:
    size = abs(x)
    return _odd(x, _log1p(size * 2 / (1 - size)) * 0.5)


def _erf_near_zero(x: Lanes) -> Lanes:
    """For magnitudes up to 1."""
    scale = 2 / math.sqrt(math.pi)
    return x * _series(x * x, [scale * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in range(11)])


# A least-squares fit of (x + 2) exp(x^2) erfc(x) in (x - 2) / (x + 2), for x from 0.5 to 11.
_ERFC_TAIL = (
    1.02158272,
    -0.687160716,
    0.279471069,
    -0.0364410767,
    -0.0214945734,
    0.00646799896,
    0.00300323924,
    -0.000798614098,
    -0.000473818993,
)


def _erfc_tail(size: Lanes) -> Lanes:
    size = size.minimum(11)
    scaled = _series((size - 2) / (size + 2), _ERFC_TAIL) / (size + 2)
    # The square of the coarse part is exact, which keeps the exponential accurate.
    coarse = (size * 64).floor() * (1 / 64)
    return scaled * ((coarse - size) * (coarse + size)).exp() * (-coarse * coarse).exp()


def erf(x: Lanes) -> Lanes:
    return where(abs(x) < 1, _erf_near_zero(x), _odd(x, 1 - _erfc_tail(abs(x))))


def erfc(x: Lanes) -> Lanes:
    tail = _erfc_tail(abs(x))
    return where(abs(x) < 0.5, 1 - _erf_near_zero(x), where(x < 0, 2 - tail, tail))


def _reflected(x: Lanes) -> Lanes:
    return where(x < 0, 1 - x, x)


def lgamma(x: Lanes) -> Lanes:
    positive = _reflected(x)
    # Below the range of Stirling's series, Gamma(x) = Gamma(x + n) / (x (x + 1) ... (x + n - 1)).
    steps = _ASYMPTOTIC_FROM // 2
    product = positive
    for step in range(1, steps):
        product = product * (positive + step)
    large = where(positive < steps, positive + steps, positive)
    inverse = 1 / large
    correction = inverse * _series(inverse * inverse, (1 / 12, -1 / 360, 1 / 1260, -1 / 1680))
    stirling = (large - 0.5) * (large.ln() - 1) + (correction + (math.log(2 * math.pi) - 1) / 2)
    value = where(positive < steps, stirling - product.ln(), stirling)
    value = where(((positive - 1) * (positive - 2)).equals(0), 0, value)
    sine = abs(_sine_near_zero((x - x.rint()) * math.pi))
    return where(abs(x).equals(_INF), _INF, where(x < 0, math.log(math.pi) - sine.ln() - value, value))


def digamma(x: Lanes) -> Lanes:
    positive = _reflected(x)
    large = positive + _ASYMPTOTIC_FROM
    inverse = 1 / large
    value = large.ln() - inverse * _series(inverse, (1 / 2, 1 / 12, 0, -1 / 120, 0, 1 / 252))
    for step in reversed(range(_ASYMPTOTIC_FROM)):
        value = value - 1 / (positive + step if step else positive)
    turn = x - x.rint()
    cotangent = _sine_near_zero((0.5 - abs(turn)) * math.pi) / _sine_near_zero(turn * math.pi)
    return where(x < 0, where(turn.equals(0), _NAN, value - cotangent * math.pi), value)


def log2(x: Lanes) -> Lanes:
    return x.ln() * (1 / math.log(2))


def log10(x: Lanes) -> Lanes:
    return x.ln() * (1 / math.log(10))


def fmod(x: Lanes, divisor: Lanes) -> Lanes:
    return x - (x / divisor).trunc() * divisor


def frac(x: Lanes) -> Lanes:
    return x - x.trunc()


def sign(x: Lanes) -> Lanes:
    return where(x > 0, 1, where(x < 0, -1, 0))


def taylor_exp(x: Lanes, terms: int) -> Lanes:
    """The exponential of the whole part, times the series of the rest."""
    whole = x.minimum(200).maximum(-200).floor()
    rest = (x - whole).minimum(1).maximum(0)
    # Terms past the twentieth are lost in float32.
    return whole.exp() * _series(rest, [1 / math.factorial(n) for n in range(min(terms, 20) + 1)])


def power(base: Lanes, exponent: Lanes) -> Lanes:
    size = abs(base)
    value = where(size.equals(1), 1, (size.ln() * exponent).exp())
    is_odd = abs(exponent - (exponent * 0.5).rint() * 2).equals(1)
    of_fraction = where(size.equals(_INF), value, _NAN)
    of_negative = where(exponent.equals(exponent.rint()), where(is_odd, -value, value), of_fraction)
    return where(exponent.equals(0), 1, where(base < 0, of_negative, value))


def integer_power(base: Lanes, exponent: Lanes, dtype: DType) -> Lanes:
    """By squaring. It wraps, and a negative exponent gives 0 unless the base is 1 or -1."""
    square, left, product = base, exponent, None
    for _ in range(dtype.bits - dtype.is_signed):
        halved = left >> 1
        factor = (square - 1) * (left - halved * 2) + 1
        square, left, product = square * square, halved, factor if product is None else product * factor
    assert product is not None
    if not dtype.is_signed:
        return product
    near = base.minimum(2).maximum(-2)
    off_unit = near * near - 1
    return product * (left + 1).maximum(1 - (off_unit * off_unit).minimum(1))


def integer_sign(x: Lanes) -> Lanes:
    return x.minimum(1).maximum(-1)


def xor(a: Lanes, b: Lanes) -> Lanes:
    return (a | b) & ~(a & b)
