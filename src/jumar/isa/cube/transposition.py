"""Transposes a matrix in the host's registers.

A transposition rotates the bits of each element's number. Every host is quick to interleave two vectors within each
16 bytes, and to move 16 bytes whole, so the bits trade places by those two shuffles alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from jumar import ir
from jumar.ir import Value

_QUICK_BYTES = 16

_Order = list[int]
"""For each bit of a position, from the lowest, the bit of the element's first number that it now holds."""


def transpose(vectors: Sequence[Value], columns: int) -> list[Value]:
    """Of a row-major matrix that is spread over equal vectors. Its sides are powers of two, of 16 bytes or more."""
    parts, lanes = list(vectors), vectors[0].lanes
    order = list(range(_log2(lanes * len(parts))))
    wanted = order[_log2(columns) :] + order[: _log2(columns)]
    for new in _steps(order, wanted, _log2(_QUICK_BYTES // parts[0].dtype.size), _log2(lanes)):
        parts, order = _rearranged(parts, order, new), new
    return parts


def _steps(order: _Order, wanted: _Order, narrow: int, wide: int) -> Iterator[_Order]:
    """The first `narrow` bits count within 16 bytes, and the first `wide` within a vector."""

    def traded(first: int, second: int) -> _Order:
        return [{first: second, second: first}.get(bit, bit) for bit in order]

    def lifted(bit: int) -> _Order:
        """With this bit among those that count vectors, in place of one that is not needed there again."""
        if (place := order.index(bit)) >= wide:
            return order
        return traded(bit, max(order[wide:], key=lambda other: (other == wanted[place], wanted.index(other))))

    for bit in reversed(wanted[:narrow]):
        yield (order := lifted(bit))
        order = traded(bit, order[narrow - 1])
        yield (order := [bit, *order[: narrow - 1], *order[narrow:]])
    for place in range(narrow, wide):
        if order[place] != wanted[place]:
            yield (order := lifted(wanted[place]))
            yield (order := traded(order[place], wanted[place]))
    yield wanted


def _rearranged(parts: list[Value], order: _Order, new: _Order) -> list[Value]:
    """Each result must draw on at most two vectors."""
    if new == order:
        return parts
    sources, lanes, results = [0], parts[0].lanes, []
    for bit in new:
        sources += [source | 1 << order.index(bit) for source in sources]
    for start in range(0, len(sources), lanes):
        own = sources[start : start + lanes]
        low, high = min(own) // lanes, max(own) // lanes
        results.append(ir.shuffle(parts[low], [at % lanes + lanes * (at // lanes != low) for at in own], parts[high]))
    return results


def _log2(number: int) -> int:
    return number.bit_length() - 1
