"""How bad values pass through one operation, and where it makes new ones. It knows operations only by their kind."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jumar.sanitizer.numerics.operands import LASTING, TAG, Operand
from jumar.sim.operations import narrows, range_of

_MOVES = re.compile(
    r"load|store|value|copy|dup|brcb|vbr|broadcast|gather|scatter|trans|sel|sort|proposal|max|min|shfl|concat|extract"
    r"|^vld|^vs(t|ld|st|qz)|^vmov|intlv|pack|_dev$|fractals|pad|fill"
)
_COMPUTES = re.compile("softmax|gamma")
"""Despite their names."""
_CASTS = re.compile(r"cast$|conv(?!_v?deq|_b)|cvt|narrow")
_ACROSS_LANES = re.compile(r"^vc(g|p)?(add|max|min)|reduce|vdup|gather|selr|shfl|intlv|pack|sqz")
_NONE = np.iinfo(TAG).max


@dataclass(frozen=True)
class Kind:
    moves: bool
    """Each element of its result is one of its operands'."""
    is_lanewise: bool
    is_cast: bool

    @classmethod
    def of(cls, name: str, moves: bool = False, is_lanewise: bool | None = None) -> Kind:
        lanewise = not _ACROSS_LANES.search(name) if is_lanewise is None else is_lanewise
        return cls(
            moves or bool(_MOVES.search(name) and not _COMPUTES.search(name)), lanewise, bool(_CASTS.search(name))
        )


class Lanes(NamedTuple):
    """An operand, with a number and a tag for each element of the result."""

    name: str
    numbers: np.ndarray
    tags: np.ndarray
    is_whole: bool = False
    """Each element of the result may depend on all of its own, of which these are the largest."""


class Starts(NamedTuple):
    """The elements of a result at which bad values start, and their operands."""

    elements: np.ndarray
    operands: list[Lanes]
    is_saturated: np.ndarray


def _earliest(tags: np.ndarray, axis: int) -> np.ndarray:
    first = np.where(tags == 0, _NONE, tags).min(axis=axis, initial=_NONE)
    return np.where(first == _NONE, 0, first)


def _lined_up(operand: Operand, result: Operand, is_lanewise: bool) -> Lanes:
    numbers, tags, count = operand.numbers, operand.element_tags, len(result.numbers)
    if len(numbers) == 1 or (is_lanewise and len(numbers) == count):
        return Lanes(operand.name, np.broadcast_to(numbers, count), np.broadcast_to(tags, count))
    in_registers = is_lanewise and operand.memory is None
    if in_registers and count % len(numbers) == 0:
        return Lanes(operand.name, np.repeat(numbers, count // len(numbers)), np.repeat(tags, count // len(numbers)))
    groups = count if in_registers and len(numbers) % count == 0 else 1
    numbers, tags = numbers.reshape(groups, -1), tags.reshape(groups, -1)
    worst = numbers[np.arange(groups), np.abs(numbers).argmax(axis=1)]  # a NaN counts as the largest
    lasting = (tags & LASTING).max(axis=1)
    return Lanes(
        operand.name, np.broadcast_to(worst, count), np.broadcast_to(_earliest(tags, 1) | lasting, count), groups == 1
    )


def _moved(operand: Operand, result: Operand, is_lanewise: bool) -> np.ndarray:
    """The tag that each byte of the result gets from this operand."""
    tags, shared = np.zeros(len(result.data), TAG), min(len(operand.data), len(result.data))
    if np.array_equal(operand.data[:shared], result.data[:shared]) and (
        shared > operand.dtype.size or shared == len(tags)
    ):
        tags[:shared] = operand.tags[:shared]
        return tags
    dtype = operand.dtype if operand.dtype.is_float or not result.dtype.is_float else result.dtype
    source, target = operand.as_type(dtype), result.as_type(dtype)
    own, given = (np.nan_to_num(each.numbers, nan=np.pi, posinf=np.inf, neginf=-np.inf) for each in (target, source))
    if is_lanewise and len(own) == len(given):
        found = source.element_tags * (own == given)
    else:
        tagged = np.flatnonzero(source.element_tags)
        values, first = np.unique(given[tagged], return_index=True)
        at = np.searchsorted(values, own).clip(max=len(values) - 1)
        found = source.element_tags[tagged[first]][at] * (values[at] == own) if len(values) else np.zeros(len(own), int)
    tags[: len(found) * dtype.size] = np.repeat(found, dtype.size)
    return tags


def _saturated(operand: Operand, lanes: Lanes, result: Operand) -> np.ndarray:
    """Rounding alone may take a number a little past the end of the range."""
    low, high = range_of(result.dtype) or (0.0, 0.0)
    given, made = lanes.numbers, result.numbers
    margin = high / 16 if result.dtype.is_float else 1.0
    is_cut = (given >= high + margin) & (made == high) | (given <= low - margin) & (made == low)
    return (is_cut | np.isnan(given) & ~np.isnan(made).any()) & narrows(operand.dtype, result.dtype)


def follow(kind: Kind, operands: list[Operand], result: Operand, may_start: bool) -> Starts | None:
    """Give the result the tags that it inherits, and tell where it is bad without any."""
    result.tags = np.zeros(len(result.data), TAG)
    if kind.moves:
        moved = [_moved(each, result, kind.is_lanewise) for each in operands if each.tags.any()]
        if moved:
            result.tags = _earliest(np.array(moved), 0) if len(moved) > 1 else moved[0]
        return None
    operands = [each for each in operands if len(each.numbers) and range_of(each.dtype)]
    if not (operands and len(result.numbers) and range_of(result.dtype)):
        return None
    is_lasting = any((each.element_tags & LASTING).any() for each in operands)
    if not (is_lasting or kind.is_cast) and np.isfinite(result.numbers).all():
        return None
    lanes = [_lined_up(each, result, kind.is_lanewise) for each in operands]
    numbers, tags = (np.array([getattr(each, field) for each in lanes]) for field in ("numbers", "tags"))
    is_bad = ~np.isfinite(result.numbers)
    is_saturated = np.zeros(len(is_bad), bool)
    if kind.is_cast and kind.is_lanewise:
        is_saturated = (
            np.any([_saturated(*pair, result) for pair in zip(operands, lanes, strict=True)], axis=0) & ~is_bad
        )
    inherited = _earliest(tags * (is_bad | is_saturated | (tags & LASTING > 0)), 0)
    inherited |= is_saturated & (inherited > 0)
    result.tags[: len(inherited) * result.dtype.size] = np.repeat(inherited, result.dtype.size)
    is_new = np.isnan(result.numbers) & ~np.isnan(numbers).any(axis=0) | is_bad & np.isfinite(numbers).all(axis=0)
    has_floats = any(each.dtype.is_float for each in operands) or kind.is_cast
    elements = np.flatnonzero((is_new & has_floats | is_saturated) & (inherited == 0))
    if not (may_start and len(elements)):
        return None
    there = [each._replace(numbers=each.numbers[elements], tags=each.tags[:0]) for each in lanes]
    return Starts(elements, there, is_saturated[elements])
