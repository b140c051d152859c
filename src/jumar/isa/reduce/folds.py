"""How the lanes of one repeat or register are summed, and how their extreme is found."""

from __future__ import annotations

from enum import Enum

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.machine import Number
from jumar.isa.vector import operations
from jumar.isa.vector.mask import Mask, lanes_of
from jumar.isa.vector.streams import Stream

_INFINITY_BITS = {ir.f16: 0x7C00, ir.bf16: 0x7F80, ir.f32: 0x7F800000}


class Fold(Enum):
    SUM = "Sum"
    MAX = "Max"
    MIN = "Min"

    @property
    def suffix(self) -> str:
        return self.name.lower()


def load_repeat(src: Stream, repeat: Number) -> Value:
    lanes = lanes_of(src.place.dtype)
    is_strided = isinstance(src.block_stride, Value)
    return src.from_repeat(repeat, lanes).window(ir.const(0, ir.i64), lanes, is_strided).load()


def enabled_lanes(mask: Mask, lanes: int) -> Value:
    if lanes <= 64:
        return mask.low.to(ir.unsigned(lanes)).view(ir.bool_[lanes])
    return ir.insert(ir.splat(mask.low, 2), 1, mask.high).view(ir.bool_[lanes])


def where_enabled(enabled: Value, values: Value) -> Value:
    """Zeros in the other lanes."""
    return ir.select(enabled, values.view(ir.unsigned(values.dtype.bits)), 0).view(values.dtype)


def tree_sums(values: Value, sums: int) -> Value:
    """Add neighbours, rounding each time, until that many lanes are left."""
    while values.lanes > sums:
        values = operations.add(values[0::2], values[1::2])
    return values


def _ordered(bits: Value, dtype: DType) -> Value:
    """Signed integers that order as the elements do. It is its own inverse."""
    if dtype.is_float:
        return bits ^ (bits >> dtype.bits - 1 & bits.dtype.max)
    return bits if dtype.is_signed else bits ^ bits.dtype.min


def keys_of(fold: Fold, values: Value, enabled: Value) -> Value:
    """Integers of which the greatest marks the extreme. A NaN beats every number, and -0 is below +0."""
    bits = values.view(ir.signed(values.dtype.bits))
    keys = _ordered(bits, values.dtype)
    keys = keys if fold is Fold.MAX else ~keys
    if values.dtype.is_float:
        keys = ir.select(bits & bits.dtype.max > _INFINITY_BITS[values.dtype], bits.dtype.max, keys)
    return ir.select(enabled, keys, _losing_key(values.dtype))


def _losing_key(dtype: DType) -> int:
    """The key of the element that every other beats: an infinity, or an end of the integers."""
    return ~_INFINITY_BITS[dtype] if dtype.is_float else ir.signed(dtype.bits).min


def values_of(fold: Fold, keys: Value, dtype: DType) -> Value:
    bits = _ordered(keys if fold is Fold.MAX else ~keys, dtype)
    return (ir.select(keys == keys.dtype.max, keys, bits) if dtype.is_float else bits).view(dtype)


def tree_maxima(keys: Value, maxima: int) -> Value:
    while keys.lanes > maxima:
        keys = ir.maximum(keys[0::2], keys[1::2])
    return keys


def first_lane_with(key: Value, keys: Value, enabled: Value) -> Value:
    hits = (keys == key) & enabled
    if keys.lanes <= 64:
        return ir.unary("ctz", hits.view(ir.unsigned(keys.lanes))).to(ir.i64)
    words = hits.view(ir.u64[2])
    return ir.select(words[0] != 0, ir.unary("ctz", words[0]), ir.unary("ctz", words[1]) + 64).to(ir.i64)
