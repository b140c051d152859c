"""Rounding by definition: find the two neighbours of a number in the target type, and pick one."""

import ml_dtypes
import numpy as np

from tests.vector.harness import numpy_type

NIBBLES = ("int4", "float4_e2m1fn", "float4_e1m2")


def _hifloat8():
    """The value of each code, spelt out field by field."""
    values = []
    for code in range(128):
        text = f"{code:07b}"
        if text.startswith("0000"):
            values.append(2.0 ** (code - 23) if code else 0.0)
            continue
        fields = (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0))
        prefix, width = next(field for field in fields if text.startswith(field[0]))
        exponent, mantissa = text[len(prefix) :][:width], text[len(prefix) + width :]
        power = int("1" + exponent[1:], 2) * (-1) ** int(exponent[0]) if width else 0
        values.append(2.0**power * (1 + int(mantissa, 2) / 2 ** len(mantissa)))
    values[0x6F] = np.inf
    return np.array([*values, np.nan, *(-value for value in values[1:])])


def values_of(name):
    """The number that each code of a type of up to 16 bits stands for."""
    if name == "hifloat8":
        return _hifloat8()
    if name == "float4_e1m2":
        return np.concatenate([np.arange(8) / 4, -(np.arange(8) / 4)])
    dtype = numpy_type(name)
    codes = np.arange(16 if name in NIBBLES else 1 << 8 * dtype.itemsize, dtype=f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        return codes.view(dtype).astype(np.float64)


def _pick(x, below, above, below_is_even, mode):
    toward_zero, away = np.where(x < 0, above, below), np.where(x < 0, below, above)
    even, odd = np.where(below_is_even, below, above), np.where(below_is_even, above, below)
    directed = {"FLOOR": below, "CEIL": above, "TRUNC": toward_zero, "ODD": odd}
    if mode in directed:
        return np.where(x == below, x, directed[mode])
    middle = (below + above) / 2
    return np.where(x == middle, away if mode == "ROUND" else even, np.where(x < middle, below, above))


def to_whole(x, mode):
    below = np.floor(x)
    return np.where(x > below, _pick(x, below, below + 1, below % 2 == 0, mode), x)


def to_integer(x, name, mode):
    info = ml_dtypes.iinfo(numpy_type(name))
    return np.clip(np.where(np.isnan(x), 0, to_whole(x, mode)), info.min, info.max)


def to_wide_float(x, name, mode):
    """For numbers inside the range of float32 or float64."""
    nearest = x.astype(name)
    below = np.where(nearest > x, np.nextafter(nearest, -np.inf), nearest)
    is_even = below.view(f"u{below.itemsize}") % 2 == 0
    return _pick(x, below.astype(x.dtype), np.nextafter(below, np.inf).astype(x.dtype), is_even, mode)


def to_narrow_float(x, name, mode):
    """Types of 8 bits and fewer saturate and turn NaN into 0; the others overflow to infinity."""
    table = values_of(name)
    positive = np.unique(abs(table[np.isfinite(table)]))
    largest, saturates = positive[-1], len(table) <= 256
    beyond = 2 * largest - positive[-2]
    grid = np.concatenate([[-beyond], -positive[:0:-1], positive, [beyond]])
    inside = np.clip(np.where(np.isnan(x), 0, x), np.nextafter(-beyond, 0), np.nextafter(beyond, 0))
    index = np.searchsorted(grid, inside, "right") - 1
    rounded = np.copysign(_pick(inside, grid[index], grid[index + 1], (index - len(positive)) % 2 == 0, mode), inside)
    if saturates:
        return np.clip(rounded, -largest, largest)
    return np.where(np.isfinite(x), np.where(abs(rounded) > largest, rounded * np.inf, rounded), x)
