"""The range of bytes that an access spans."""

from __future__ import annotations

from typing import NamedTuple

from jumar import ir
from jumar.ir import Value, i64
from jumar.isa.footprint import Access

_FAR = 1 << 44
"""Counts times strides stop here, so that no sum of them wraps round into range."""


def _extent(count: Value, stride: Value) -> Value:
    if isinstance(count, ir.Const) or isinstance(stride, ir.Const):
        return (count - 1) * stride
    return ir.clamp((count - 1) * stride, -_FAR, _FAR)


class Reach(NamedTuple):
    """Whether an access has any bytes, and where they start and end, counted from its address."""

    present: Value
    low: Value
    high: Value


def reach_of(access: Access) -> Reach:
    nbytes = ir.coerce(access.nbytes, i64)
    dims = [(ir.coerce(count, i64), ir.coerce(stride, i64)) for count, stride in access.dims]
    present = (nbytes > 0) & access.when
    for count, _ in dims:
        present &= count > 0
    if access.mask is not None:
        low_word, high_word = (ir.coerce(word, ir.u64) for word in access.mask)
        present &= (low_word | high_word) != 0
        lanes = ir.select(high_word != 0, 128 - ir.unary("clz", high_word), 64 - ir.unary("clz", low_word)).to(i64)
        last = (lanes * access.place.dtype.bits + 7 >> 3) - 1
        count, stride = dims.pop() if dims else (ir.const(1, i64), ir.const(0, i64))
        last = ir.minimum(last, count * nbytes - 1)
        dims.append((last // nbytes + 1, stride))
        nbytes = last % nbytes + 1
    low, high = ir.const(0, i64), nbytes
    for count, stride in dims:
        extent = _extent(count, stride)
        low, high = low + ir.minimum(extent, 0), high + ir.maximum(extent, 0)
    return Reach(present, low, high)
