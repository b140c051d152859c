"""Instructions in which each lane of the result depends on the same lane of the sources."""

from __future__ import annotations

import operator
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding, flush_denormals
from jumar.isa.records import Refusal
from jumar.isa.simd.registers import DUAL_ISSUE, active, bits_of, lanes_of, masked, predicate_of, register_of
from jumar.isa.vector import operations
from jumar.isa.vector.operations import Compute

_FLOATS = (ir.f16, ir.bf16, ir.f32)
_INTEGERS = (ir.i8, ir.u8, ir.i16, ir.u16, ir.i32, ir.u32, ir.i64, ir.u64)

_SPECIAL_LANES_PER_CYCLE = 32
"""Of exp, ln, sqrt and division, over both issue slots."""


def check_dtype(name: str, dtype: DType, allowed: Collection[DType]) -> None:
    if dtype not in allowed:
        raise Refusal(f"{name} does not take {dtype}; it takes {', '.join(each.name for each in allowed)}")


def _widened(value: Value) -> Value:
    return numerics.widen(value, value.dtype) if value.dtype.is_float else value


def _flushing(function: Compute) -> Compute:
    """The special-function unit takes subnormal sources and results as zero."""
    return partial(operations.without_denormals, function)


@dataclass(frozen=True)
class Lanewise:
    """What an instruction does to float and to integer lanes, and its cycles. It refuses a kind that has None."""

    name: str
    on_floats: Compute | None = None
    on_integers: Compute | None = None
    is_bitwise: bool = False
    """`on_integers` applies to the bits of any dtype."""
    is_special: bool = False
    integer_cycles: float = 1
    fixups: int = 0
    """The simple instructions that a library routine adds to it."""

    def __call__(self, m: Machine, *sources: Value, predicate: Value, old: Value | None = None) -> Value:
        dtype = sources[0].dtype
        m.spend(self._cycles(dtype) + DUAL_ISSUE * (self.fixups + (old is not None)))
        if self.is_bitwise and self.on_integers:
            return masked(self.on_integers(*map(bits_of, sources)).view(dtype), predicate, old)
        check_dtype(self.name, dtype, (_FLOATS if self.on_floats else ()) + (_INTEGERS if self.on_integers else ()))
        function = self.on_floats if dtype.is_float else self.on_integers
        assert function is not None
        return masked(function(*sources), predicate, old)

    def _cycles(self, dtype: DType) -> float:
        if self.is_special:
            return lanes_of(dtype.bits) / _SPECIAL_LANES_PER_CYCLE
        return DUAL_ISSUE if dtype.is_float or self.is_bitwise else self.integer_cycles


def _sign_flipped(value: Value) -> Value:
    return (bits_of(value) ^ 1 << value.dtype.bits - 1).view(value.dtype)


def _shift_left(value: Value, count: Value) -> Value:
    return operations.shift_left(value, bits_of(count))


def _shift_right(value: Value, count: Value) -> Value:
    return operations.shift_right(value, bits_of(count))


def _or_back(forth: Compute, back: Compute) -> Compute:
    """A negative count shifts the other way. The vendor's 64-bit shifts rely on that."""

    def shift(value: Value, count: Value) -> Value:
        count = count.view(ir.signed(count.dtype.bits))
        return ir.select(count < 0, back(value, -count), forth(value, count))

    return shift


def _exp_of_difference(a: Value, b: Value) -> Value:
    # A subnormal difference gives 1 whether it is flushed or not.
    return flush_denormals(operations.in_float32(lambda x, y: numerics.exp(x - y))(a, b))


ADD = Lanewise("vadd", operations.add, operations.add)
SUBTRACT = Lanewise("vsub", operations.subtract, operations.subtract)
MULTIPLY = Lanewise("vmul", operations.multiply, operations.multiply)
MAXIMUM = Lanewise("vmax", operations.maximum, operations.maximum, integer_cycles=DUAL_ISSUE)
MINIMUM = Lanewise("vmin", operations.minimum, operations.minimum, integer_cycles=DUAL_ISSUE)
ABSOLUTE = Lanewise("vabs", operations.absolute, lambda a: abs(a) if a.dtype.is_signed else a)
NEGATE = Lanewise("vneg", _sign_flipped, operator.neg)
DISTANCE = Lanewise("vabsdif", lambda a, b: operations.absolute(operations.subtract(a, b)))
RELU = Lanewise("vrelu", operations.relu, lambda a: ir.maximum(a, 0), integer_cycles=DUAL_ISSUE)
LEAKY_RELU = Lanewise("vprelu", operations.leaky_relu)
MULTIPLY_ADD = Lanewise("vmula", numerics.fused_multiply_add, numerics.fused_multiply_add)

AND = Lanewise("vand", on_integers=operator.and_, is_bitwise=True)
OR = Lanewise("vor", on_integers=operator.or_, is_bitwise=True)
XOR = Lanewise("vxor", on_integers=operator.xor, is_bitwise=True)
NOT = Lanewise("vnot", on_integers=operator.invert, is_bitwise=True)
MOVE = Lanewise("vdup", on_integers=operations.copy, is_bitwise=True)
SHIFT_LEFT = Lanewise("vshl", on_integers=_or_back(_shift_left, _shift_right), integer_cycles=DUAL_ISSUE)
SHIFT_RIGHT = Lanewise("vshr", on_integers=_or_back(_shift_right, _shift_left), integer_cycles=DUAL_ISSUE)

DIVIDE = Lanewise("vdiv", _flushing(operations.divide), operations.divide, is_special=True)
EXP = Lanewise("vexp", lambda a: flush_denormals(operations.exp(a)), is_special=True)
LN = Lanewise("vln", _flushing(operations.ln), is_special=True)
SQRT = Lanewise("vsqrt", _flushing(operations.sqrt), is_special=True)
EXP_OF_DIFFERENCE = Lanewise("vexpdif", _exp_of_difference, is_special=True)

# Library routines, which correct the last bit or keep subnormals.
EXACT_DIVIDE = Lanewise("vdiv", DIVIDE.on_floats, is_special=True, fixups=22)
GRADUAL_DIVIDE = Lanewise("vdiv", operations.divide, is_special=True, fixups=60)
GRADUAL_EXP = Lanewise("vexp", operations.exp, is_special=True, fixups=8)
GRADUAL_LN = Lanewise("vln", operations.ln, is_special=True, fixups=10)
GRADUAL_SQRT = Lanewise("vsqrt", operations.sqrt, is_special=True, fixups=24)

UNARY = (ABSOLUTE, NEGATE, RELU, EXP, LN, SQRT, NOT)
WITH_SCALAR = (ADD, MULTIPLY, MAXIMUM, MINIMUM)
BINARY = (*WITH_SCALAR, SUBTRACT, DIVIDE, DISTANCE, EXP_OF_DIFFERENCE, LEAKY_RELU, AND, OR, XOR)
SHIFTS = (SHIFT_LEFT, SHIFT_RIGHT)
PRECISE = {"exact": (EXACT_DIVIDE,), "gradual": (GRADUAL_DIVIDE, GRADUAL_EXP, GRADUAL_LN, GRADUAL_SQRT)}


def broadcast(scalar: Value) -> Value:
    return ir.splat(bits_of(scalar), lanes_of(scalar.dtype.bits)).view(register_of(scalar.dtype))


def shift_counts(scalar: Value, dtype: DType) -> Value:
    """A scalar shift count, an int16, in every lane: too large a count stays too large in narrow lanes."""
    count = ir.maximum(ir.minimum(scalar.to(ir.i16), dtype.bits), -dtype.bits)
    return ir.splat(count.to(ir.signed(dtype.bits)), lanes_of(dtype.bits))


def ramp(m: Machine, start: Value, descending: bool) -> Value:
    """Consecutive numbers. The least is `start`, which is given in every lane."""
    dtype = start.dtype
    check_dtype("vci", dtype, _FLOATS + _INTEGERS)
    m.spend(DUAL_ISSUE if dtype.is_float else 1)
    steps = range(lanes_of(dtype.bits))[:: -1 if descending else 1]
    if dtype.is_float:
        return numerics.narrow(_widened(start) + ir.const(steps, ir.f32), dtype)
    return start + ir.const(steps, dtype)


def round_to_whole(m: Machine, source: Value, rounding: Rounding, predicate: Value, old: Value | None) -> Value:
    def rounded(value: Value) -> Value:
        wide = _widened(value)
        return numerics.narrow(ir.binary("copysign", numerics.round_integral(wide, rounding), wide), value.dtype)

    return Lanewise("vtrc", rounded)(m, source, predicate=predicate, old=old)


def compare(m: Machine, relation: str, a: Value, b: Value, predicate: Value) -> Value:
    check_dtype("vcmp", a.dtype, _FLOATS + _INTEGERS)
    m.spend(DUAL_ISSUE)
    return predicate_of(ir.binary(relation, _widened(a), _widened(b)) & active(predicate, a.dtype.bits))


def select(m: Machine, chosen: Value, other: Value, predicate: Value) -> Value:
    m.spend(DUAL_ISSUE)
    return masked(chosen, predicate, other)


def add_with_carry(
    m: Machine, a: Value, b: Value, carry: Value | None, predicate: Value, subtract: bool
) -> tuple[Value, Value]:
    """The carry out, and the sum. Subtraction adds the complement, so its carry means that it did not borrow."""
    check_dtype("vsubc" if subtract else "vaddc", a.dtype, (ir.i32, ir.u32))
    m.spend(1)
    addend = ~bits_of(b) if subtract else bits_of(b)
    carry_in = int(subtract) if carry is None else active(carry, 32).to(ir.u64)
    total = bits_of(a).to(ir.u64) + addend.to(ir.u64) + carry_in
    return predicate_of((total >> 32 != 0) & active(predicate, 32)), masked(total.to(a.dtype), predicate)


def multiply_long(m: Machine, a: Value, b: Value, predicate: Value) -> tuple[Value, Value]:
    """The low and the high words of the products."""
    check_dtype("vmull", a.dtype, (ir.i32, ir.u32))
    m.spend(1)
    product = a.to(ir.i64) * b.to(ir.i64)
    return masked(product.to(a.dtype), predicate), masked((product >> 32).to(a.dtype), predicate)
