"""What one lane of each arithmetic and logical instruction computes."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.numerics.rounding import signed_bits

Compute = Callable[..., Value]


def in_float32(compute: Compute) -> Compute:
    """16-bit floats are computed in float32, which has digits enough that rounding twice changes nothing."""

    @wraps(compute)
    def widened(*lanes: Value) -> Value:
        dtype = lanes[0].dtype
        if not (dtype.is_float and dtype.bits == 16):
            return compute(*lanes)
        return compute(*(operand.to(ir.f32) for operand in lanes)).to(dtype)

    return widened


def without_denormals(compute: Compute, *lanes: Value) -> Value:
    """How the 950 runs its division and its elementary functions."""
    if not lanes[0].dtype.is_float:
        return compute(*lanes)
    return numerics.flush_denormals(compute(*map(numerics.flush_denormals, lanes)))


@in_float32
def add(a: Value, b: Value) -> Value:
    return a + b


@in_float32
def subtract(a: Value, b: Value) -> Value:
    return a - b


@in_float32
def multiply(a: Value, b: Value) -> Value:
    return a * b


@in_float32
def divide(a: Value, b: Value) -> Value:
    return a / b if a.dtype.is_float else ir.select(b == 0, -1, a // b)


def reciprocal(x: Value) -> Value:
    return divide(ir.const(1, x.type), x)


def root_reciprocal(x: Value) -> Value:
    """The 950 has no `rsqrt`, and rounds the root before it divides."""
    return reciprocal(sqrt(x).to(x.dtype))


maximum = in_float32(numerics.maximum)
minimum = in_float32(numerics.minimum)
relu = in_float32(numerics.relu)
exp = in_float32(numerics.exp)
ln = in_float32(numerics.ln)
sqrt = in_float32(numerics.sqrt)
rsqrt = in_float32(numerics.rsqrt)


def absolute(x: Value) -> Value:
    return (signed_bits(x) & ir.signed(x.dtype.bits).max).view(x.dtype) if x.dtype.is_float else abs(x)


@in_float32
def leaky_relu(x: Value, slope: Value) -> Value:
    return ir.select(signed_bits(x) < 0, x * slope, x)


@in_float32
def add_relu(a: Value, b: Value) -> Value:
    return numerics.relu(a + b)


@in_float32
def subtract_relu(a: Value, b: Value) -> Value:
    return numerics.relu(a - b)


def add_product(is_fused: bool, addend: Value, a: Value, b: Value) -> Value:
    if is_fused:
        return numerics.fused_multiply_add(a, b, addend)
    return add(multiply(a.to(addend.dtype), b.to(addend.dtype)), addend)


def scale_and_add(is_fused: bool, dst: Value, a: Value, b: Value) -> Value:
    return add_product(is_fused, b, a, dst)


def scale_add_relu(is_fused: bool, dst: Value, a: Value, b: Value) -> Value:
    return relu(scale_and_add(is_fused, dst, a, b))


def bitwise_and(a: Value, b: Value) -> Value:
    return a & b


def bitwise_or(a: Value, b: Value) -> Value:
    return a | b


def bitwise_not(x: Value) -> Value:
    return (~signed_bits(x)).view(x.dtype)


def shift_left(x: Value, amount: Value) -> Value:
    return ir.select(amount < x.dtype.bits, x << amount, 0)


def shift_left_keeping_sign(x: Value, amount: Value) -> Value:
    dtype: DType = x.dtype
    return ir.select(amount > dtype.bits, 0, shift_left(x, amount) & dtype.max | x & dtype.min)


def shift_right(x: Value, amount: Value) -> Value:
    shifted = x >> ir.minimum(amount, x.dtype.bits - 1)
    return shifted if x.dtype.is_signed else ir.select(amount < x.dtype.bits, shifted, 0)


def shift_right_rounded(x: Value, amount: Value) -> Value:
    """Adds the last bit that was shifted out."""
    return shift_right(x, amount) + ir.select(amount > 0, shift_right(x, ir.maximum(amount, 1) - 1) & 1, 0)


def copy(x: Value) -> Value:
    return x
