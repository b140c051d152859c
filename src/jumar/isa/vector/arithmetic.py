"""The unary, binary and scalar families, and filling."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.chips import Arch
from jumar.ir import Value, bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import INT, UB, Scalar
from jumar.isa.vector import operations
from jumar.isa.vector.engine import Operation, Strides, Work
from jumar.isa.vector.family import BINARY, UNARY, Family, Plan, Signatures, StrideOperands, on_chips, same
from jumar.isa.vector.mask import lanes_of
from jumar.isa.vector.operations import Compute
from jumar.isa.vector.streams import Stream

TWO_SOURCES = {"dst": UB, "src0": UB, "src1": UB}
ONE_SOURCE = {"dst": UB, "src": UB}
MIXED = "{dst.T}, {src.T}, {is_set_mask}"
MIXED_BINARY = "{dst.T}, {src0.T}, {is_set_mask}"


def work_of(operation: Operation, dst: Place, *operands: Place | Value | float) -> Work:
    """The places are the sources, and the numbers are scalars of their dtype."""
    places = [operand for operand in operands if isinstance(operand, Place)]
    names = ("src",) if len(places) == 1 else ("src0", "src1")
    dtype = (places or [dst])[0].dtype
    scalars = tuple(ir.coerce(operand, dtype) for operand in operands if not isinstance(operand, Place))
    return Work(operation, Stream("dst", dst), tuple(map(Stream, names, places)), scalars)


def _plain(compute: Compute) -> Plan:
    return lambda m, dst, *operands: work_of(Operation(compute), dst, *operands)


def _accumulating(compute: Compute) -> Plan:
    def plan(m: Machine, dst: Place, *sources: Place) -> Work:
        return work_of(Operation(compute, accumulates=dst.dtype in (f16, f32, i32)), dst, *sources)

    return plan


def _elementary(compute: Compute, is_slow: bool = True) -> Plan:
    """The slow ones do 32 elements a cycle on A2, and a quarter of a repeat on the 950."""

    def plan(m: Machine, dst: Place, *sources: Place) -> Work:
        if m.chip.is_950:
            operation = Operation(operations.without_denormals, (compute,), cycles=4)
        else:
            operation = Operation(compute, cycles=lanes_of(dst.dtype) / 32 if is_slow else 1)
        return work_of(operation, dst, *sources)

    return plan


def _multiply_add(compute: Compute, a2_cycles: int = 1) -> Plan:
    """Only the 950 leaves the product unrounded."""

    def plan(m: Machine, dst: Place, *operands: Place | Value | float) -> Work:
        is_950 = m.chip.is_950
        return work_of(Operation(compute, (is_950,), reads_dst=True, cycles=1 if is_950 else a2_cycles), dst, *operands)

    return plan


def _binary(name: str, cpp: str, plan: Plan, signatures: Signatures, **options: Any) -> Family:
    return Family(name, cpp, TWO_SOURCES, plan, signatures, BINARY, **options)


def _unary(name: str, cpp: str, plan: Plan, signatures: Signatures) -> Family:
    return Family(name, cpp, ONE_SOURCE, plan, signatures, UNARY)


def _with_scalar(name: str, cpp: str, plan: Plan, signatures: Signatures, **options: Any) -> Family:
    options = options or {"count_template": "{dst.T}, {is_set_mask}"}
    return Family(name, cpp, {**ONE_SOURCE, "scalar": Scalar("src")}, plan, signatures, UNARY, **options)


def _shift(compute: Compute) -> Plan:
    def plan(m: Machine, dst: Place, src: Place, amount: Value | int) -> Work:
        m.in_range("the shift", amount, 0, i64.max if m.chip.is_950 else src.dtype.bits)
        return work_of(Operation(compute), dst, src, amount)

    return plan


_FLOATS = same(f16, f32)
_NUMBERS = same(f16, f32, i16, i32)
_WIDE, _NARROW, _UNSIGNED = same(i64, u64), same(i8, u8), same(u16, u32)
_BF16 = same(bf16)
_ONLY_FLOATS = on_chips(_FLOATS)
_ANY = on_chips(_NUMBERS, _BF16 + _NARROW + _UNSIGNED + _WIDE)
_ANY_SCALAR = on_chips(_NUMBERS, _BF16 + _NARROW + _WIDE)
_RECTIFIED = on_chips(same(f16, f32, i16), _WIDE)
_MORE_INTEGERS = _NARROW + same(i32, u32) + _WIDE
_LOGICAL = on_chips(same(i16, u16), _MORE_INTEGERS)
_SHIFTED = on_chips(same(i16, u16, i32, u32), _NARROW + _WIDE, inference=False)
_WIDENING = [*_FLOATS, (f16, f32)]

ADD = _binary("add", "Add", _accumulating(operations.add), _ANY)
SUB = _binary("sub", "Sub", _accumulating(operations.subtract), _ANY)
MUL = _binary("mul", "Mul", _accumulating(operations.multiply), on_chips(_NUMBERS, _BF16 + _UNSIGNED + _WIDE))
DIV = _binary("div", "Div", _elementary(operations.divide), on_chips(_FLOATS, same(i16, i32) + _UNSIGNED + _WIDE))
MAX = _binary("max", "Max", _accumulating(operations.maximum), _ANY)
MIN = _binary("min", "Min", _accumulating(operations.minimum), _ANY)
AND = _binary("bitwise_and", "And", _plain(operations.bitwise_and), _LOGICAL)
OR = _binary("bitwise_or", "Or", _plain(operations.bitwise_or), _LOGICAL)
ADD_RELU = _binary("add_relu", "AddRelu", _accumulating(operations.add_relu), _RECTIFIED)
SUB_RELU = _binary("sub_relu", "SubRelu", _accumulating(operations.subtract_relu), _RECTIFIED)
MUL_ADD_DST = _binary(
    "mul_add_dst",
    "MulAddDst",
    _multiply_add(operations.add_product, a2_cycles=2),
    on_chips(_WIDENING, _WIDE),
    template=MIXED_BINARY,
)
FUSED_MUL_ADD = _binary(
    "fused_mul_add", "FusedMulAdd", _multiply_add(operations.scale_and_add), on_chips(_FLOATS, _BF16 + _WIDE)
)
FUSED_MUL_ADD_RELU = _binary(
    "fused_mul_add_relu",
    "FusedMulAddRelu",
    _multiply_add(operations.scale_add_relu),
    on_chips(_FLOATS, _WIDE),
)

ADDS = _with_scalar("adds", "Adds", _plain(operations.add), _ANY_SCALAR)
MULS = _with_scalar("muls", "Muls", _plain(operations.multiply), on_chips(_NUMBERS, _BF16 + _WIDE))
MAXS = _with_scalar("maxs", "Maxs", _plain(operations.maximum), _ANY_SCALAR)
MINS = _with_scalar("mins", "Mins", _plain(operations.minimum), _ANY_SCALAR)
LEAKY_RELU = _with_scalar("leaky_relu", "LeakyRelu", _plain(operations.leaky_relu), _ONLY_FLOATS)
SHIFT_LEFT = _with_scalar("shift_left", "ShiftLeft", _shift(operations.shift_left), _SHIFTED)
SHIFT_RIGHT = _with_scalar("shift_right", "ShiftRight", _shift(operations.shift_right), _SHIFTED)
AXPY = _with_scalar(
    "axpy", "Axpy", _multiply_add(operations.add_product), on_chips(_WIDENING, _BF16 + _WIDE), template=MIXED
)

ABS = _unary("abs", "Abs", _plain(operations.absolute), on_chips(_FLOATS, same(i8, i16, i32, i64)))
EXP = _unary("exp", "Exp", _elementary(operations.exp), _ONLY_FLOATS)
LN = _unary("ln", "Ln", _elementary(operations.ln), _ONLY_FLOATS)
SQRT = _unary("sqrt", "Sqrt", _elementary(operations.sqrt), _ONLY_FLOATS)
RSQRT = _unary("rsqrt", "Rsqrt", _elementary(operations.rsqrt, is_slow=False), _ONLY_FLOATS)
RECIPROCAL = _unary(
    "reciprocal", "Reciprocal", _elementary(operations.reciprocal, is_slow=False), on_chips(_FLOATS, _WIDE)
)
RELU = _unary("relu", "Relu", _plain(operations.relu), on_chips(same(f16, f32, i32), same(i64)))
NOT = _unary("bitwise_not", "Not", _plain(operations.bitwise_not), on_chips(same(i16, u16), _MORE_INTEGERS + _FLOATS))


def _fill_strides(m: Machine, block_stride: Value, repeat_stride: Value) -> Strides:
    m.in_range("dst_block_stride", block_stride, 0, 65535)
    m.in_range("dst_repeat_stride", repeat_stride, 0, 255)
    return [(block_stride, repeat_stride)]


DUPLICATE = Family(
    "duplicate",
    "Duplicate",
    {"dst": UB, "scalar": Scalar("dst")},
    _plain(operations.copy),
    {**on_chips(_NUMBERS + _BF16 + _UNSIGNED, _NARROW + _WIDE), Arch.INFERENCE: _NUMBERS + _UNSIGNED},
    StrideOperands({"dst_block_stride": INT, "dst_repeat_stride": INT}, _fill_strides),
)
