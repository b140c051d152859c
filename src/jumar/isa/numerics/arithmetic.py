"""Arithmetic whose special cases differ from the IR's own operations."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.numerics.conversions import convert
from jumar.isa.numerics.rounding import Rounding, rounded_sum, signed_bits

_MANTISSA_BITS = {ir.f16: 10, ir.bf16: 7, ir.f32: 23, ir.f64: 52}


def minimum(a: Value, b: Value) -> Value:
    """A NaN wins, and -0 is below +0."""
    if not a.dtype.is_float:
        return ir.minimum(a, b)
    # The two orders differ only for zeros and NaNs, where the union of their bits is the answer.
    return (signed_bits(ir.minimum(a, b)) | signed_bits(ir.minimum(b, a))).view(a.dtype)


def maximum(a: Value, b: Value) -> Value:
    """A NaN wins, and +0 is above -0."""
    if not a.dtype.is_float:
        return ir.maximum(a, b)
    one, other = signed_bits(ir.maximum(a, b)), signed_bits(ir.maximum(b, a))
    return ((one | other) ^ (one ^ other) & one.dtype.min).view(a.dtype)


def relu(x: Value) -> Value:
    """A NaN stays, and -0 becomes +0."""
    return ir.select(x <= 0, 0, x)


def fused_multiply_add(a: Value, b: Value, c: Value) -> Value:
    """`a * b + c` with one rounding, to the type of `c`."""
    if not c.dtype.is_float:
        return a * b + c
    if c.dtype.bits >= 32:
        return ir.fma(a.to(c.dtype), b.to(c.dtype), c)
    exact = ir.f32 if c.dtype is ir.f16 else ir.f64
    a, b, addend = (operand.to(ir.f32).to(exact) for operand in (a, b, c))
    return convert(rounded_sum(a * b, addend, Rounding.ODD), exact, c.dtype)


def flush_denormals(x: Value) -> Value:
    """Zero what is too small to be a normal number, keeping its sign."""
    bits = signed_bits(x)
    is_tiny = bits & bits.dtype.max < 1 << _MANTISSA_BITS[x.dtype]
    return ir.select(is_tiny, bits & bits.dtype.min, bits).view(x.dtype)
