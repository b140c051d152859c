"""The unary, binary and scalar families, and filling."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.ir import Value, bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import INT, UB, Scalar
from jumar.isa.vector import operations
from jumar.isa.vector.engine import Operation, Strides, Work
from jumar.isa.vector.family import BINARY, UNARY, Family, Signatures, StrideOperands, on_chips, same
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


@dataclass(frozen=True)
class Lanewise:
    """The plan of a call that applies one function to its operands."""

    compute: Compute
    reads_dst: bool = False
    accumulates: bool = False
    per_cycle: tuple[int, int] | None = None
    """Elements in a cycle on A2 and on the 950, where that is not a whole repeat."""
    flushes: bool = False
    """The 950 flushes its denormals."""
    bank_cycles: int = 1
    """On A2, three operands cannot be read in one cycle."""

    def __call__(self, m: Machine, dst: Place, *operands: Place | Value | float) -> Work:
        is_950 = m.chip.is_950
        cycles = lanes_of(dst.dtype) / self.per_cycle[is_950] if self.per_cycle else 1 if is_950 else self.bank_cycles
        compute, options = (
            (operations.without_denormals, (self.compute,)) if self.flushes and is_950 else (self.compute, ())
        )
        accumulates = self.accumulates and dst.dtype in (f16, f32, i32)
        return work_of(Operation(compute, options, self.reads_dst, cycles, accumulates), dst, *operands)


def _binary(name: str, cpp: str, plan: Any, signatures: Signatures, **options: Any) -> Family:
    return Family(name, cpp, TWO_SOURCES, plan, signatures, BINARY, **options)


def _unary(name: str, cpp: str, plan: Any, signatures: Signatures) -> Family:
    return Family(name, cpp, ONE_SOURCE, plan, signatures, UNARY)


def _with_scalar(name: str, cpp: str, plan: Any, signatures: Signatures, **options: Any) -> Family:
    options = options or {"count_template": "{dst.T}, {is_set_mask}"}
    return Family(name, cpp, {**ONE_SOURCE, "scalar": Scalar("src")}, plan, signatures, UNARY, **options)


def _accumulating(compute: Compute) -> Lanewise:
    return Lanewise(compute, accumulates=True)


def _slow(compute: Compute) -> Lanewise:
    return Lanewise(compute, per_cycle=(32, 16), flushes=True)


def _shift(compute: Compute) -> Any:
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
DIV = _binary("div", "Div", _slow(operations.divide), on_chips(_FLOATS, same(i16, i32) + _UNSIGNED + _WIDE))
MAX = _binary("max", "Max", _accumulating(operations.maximum), _ANY)
MIN = _binary("min", "Min", _accumulating(operations.minimum), _ANY)
AND = _binary("bitwise_and", "And", Lanewise(operations.bitwise_and), _LOGICAL)
OR = _binary("bitwise_or", "Or", Lanewise(operations.bitwise_or), _LOGICAL)
ADD_RELU = _binary("add_relu", "AddRelu", _accumulating(operations.add_relu), _RECTIFIED)
SUB_RELU = _binary("sub_relu", "SubRelu", _accumulating(operations.subtract_relu), _RECTIFIED)
MUL_ADD_DST = _binary(
    "mul_add_dst",
    "MulAddDst",
    Lanewise(operations.add_product, reads_dst=True, bank_cycles=2),
    on_chips(_WIDENING, _WIDE),
    template=MIXED_BINARY,
)
FUSED_MUL_ADD = _binary(
    "fused_mul_add", "FusedMulAdd", Lanewise(operations.scale_and_add, reads_dst=True), on_chips(_FLOATS, _BF16 + _WIDE)
)
FUSED_MUL_ADD_RELU = _binary(
    "fused_mul_add_relu",
    "FusedMulAddRelu",
    Lanewise(operations.scale_add_relu, reads_dst=True),
    on_chips(_FLOATS, _WIDE),
)

ADDS = _with_scalar("adds", "Adds", Lanewise(operations.add), _ANY_SCALAR)
MULS = _with_scalar("muls", "Muls", Lanewise(operations.multiply), on_chips(_NUMBERS, _BF16 + _WIDE))
MAXS = _with_scalar("maxs", "Maxs", Lanewise(operations.maximum), _ANY_SCALAR)
MINS = _with_scalar("mins", "Mins", Lanewise(operations.minimum), _ANY_SCALAR)
LEAKY_RELU = _with_scalar("leaky_relu", "LeakyRelu", Lanewise(operations.leaky_relu), _ONLY_FLOATS)
SHIFT_LEFT = _with_scalar("shift_left", "ShiftLeft", _shift(operations.shift_left), _SHIFTED)
SHIFT_RIGHT = _with_scalar("shift_right", "ShiftRight", _shift(operations.shift_right), _SHIFTED)
AXPY = _with_scalar(
    "axpy", "Axpy", Lanewise(operations.add_product, reads_dst=True), on_chips(_WIDENING, _BF16 + _WIDE), template=MIXED
)

ABS = _unary("abs", "Abs", Lanewise(operations.absolute), on_chips(_FLOATS, same(i8, i16, i32, i64)))
EXP = _unary("exp", "Exp", _slow(operations.exp), _ONLY_FLOATS)
LN = _unary("ln", "Ln", _slow(operations.ln), _ONLY_FLOATS)
SQRT = _unary("sqrt", "Sqrt", _slow(operations.sqrt), _ONLY_FLOATS)
RSQRT = _unary("rsqrt", "Rsqrt", Lanewise(operations.rsqrt, flushes=True), _ONLY_FLOATS)
RECIPROCAL = _unary("reciprocal", "Reciprocal", Lanewise(operations.reciprocal, flushes=True), on_chips(_FLOATS, _WIDE))
RELU = _unary("relu", "Relu", Lanewise(operations.relu), on_chips(same(f16, f32, i32), same(i64)))
NOT = _unary("bitwise_not", "Not", Lanewise(operations.bitwise_not), on_chips(same(i16, u16), _MORE_INTEGERS + _FLOATS))


def _fill_strides(m: Machine, block_stride: Value, repeat_stride: Value) -> Strides:
    m.in_range("dst_block_stride", block_stride, 0, 65535)
    m.in_range("dst_repeat_stride", repeat_stride, 0, 255)
    return [(block_stride, repeat_stride)]


DUPLICATE = Family(
    "duplicate",
    "Duplicate",
    {"dst": UB, "scalar": Scalar("dst")},
    Lanewise(operations.copy),
    on_chips(_NUMBERS + _BF16 + _UNSIGNED, _NARROW + _WIDE),
    StrideOperands({"dst_block_stride": INT, "dst_repeat_stride": INT}, _fill_strides),
)
