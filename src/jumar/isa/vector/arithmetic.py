"""The unary, binary and scalar families, and filling."""

from __future__ import annotations

from jumar.chips import Arch
from jumar.ir import DType, Value, bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT8, UINT16, Scalar
from jumar.isa.records import A2_A3, NotSimulated
from jumar.isa.vector import operations
from jumar.isa.vector.engine import Operation, Strides, Work, work_of
from jumar.isa.vector.family import (
    BINARY,
    MIXED,
    MIXED_BINARY,
    ONE_SOURCE,
    ONLY_FLOATS,
    TWO_SOURCES,
    UNARY,
    UNMIXED,
    Family,
    Plan,
    Signatures,
    StrideOperands,
    Template,
    same,
    signatures_of,
)
from jumar.isa.vector.mask import MaskArgument, lanes_of
from jumar.isa.vector.operations import Compute
from jumar.isa.vector.support import MAX_STRIDE, only_counted

_SOURCE_AND_SCALAR = {**ONE_SOURCE, "scalar": Scalar("src")}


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


def _plan_rsqrt(m: Machine, dst: Place, src: Place) -> Work:
    return _elementary(operations.root_reciprocal if m.chip.is_950 else operations.rsqrt, is_slow=False)(m, dst, src)


def _multiply_add(compute: Compute, a2_cycles: int = 1, rounded: tuple[DType, ...] = ()) -> Plan:
    """Only the 950 leaves the product unrounded, and not in the dtypes that are `rounded`."""

    def plan(m: Machine, dst: Place, *operands: Place | Value | float) -> Work:
        is_950 = m.chip.is_950
        is_fused, cycles = is_950 and dst.dtype not in rounded, 1 if is_950 else a2_cycles
        return work_of(Operation(compute, (is_fused,), reads_dst=True, cycles=cycles), dst, *operands)

    return plan


def _binary(name: str, cpp: str, plan: Plan, signatures: Signatures, template: Template = UNMIXED) -> Family:
    return Family(name, cpp, TWO_SOURCES, plan, signatures, BINARY, template)


def _unary(name: str, cpp: str, plan: Plan, signatures: Signatures) -> Family:
    return Family(name, cpp, ONE_SOURCE, plan, signatures, UNARY)


def _with_scalar(name: str, cpp: str, plan: Plan, signatures: Signatures) -> Family:
    return Family(name, cpp, _SOURCE_AND_SCALAR, plan, signatures, UNARY, count_template=UNMIXED)


def _shift(compute: Compute) -> Plan:
    def plan(m: Machine, dst: Place, src: Place, amount: Value | int) -> Work:
        m.in_range("the shift", amount, 0, i64.max if m.chip.is_950 else src.dtype.bits)
        return work_of(Operation(compute), dst, src, amount)

    return plan


def _shift_left(m: Machine, dst: Place, src: Place, amount: Value | int) -> Work:
    """The documents keep the sign on every chip, but the 950's 64-bit shifts are right only if it does not stay."""
    return _shift(operations.shift_left if m.chip.is_950 else operations.shift_left_keeping_sign)(m, dst, src, amount)


def _shift_right(m: Machine, dst: Place, src: Place, amount: Value | int, round_en: bool = False) -> Work:
    if round_en and m.chip.is_950:
        raise NotSimulated(f"shift_right's round_en is not simulated on {m.chip.name}")
    rounds = round_en and src.dtype.is_signed
    return _shift(operations.shift_right_rounded if rounds else operations.shift_right)(m, dst, src, amount)


class _Logical(Family):
    """A2 and A3 have only the 16-bit instruction. Their count form also takes 32-bit tensors, and counts halves."""

    def run_counted(self, m: Machine, work: Work, count: Value) -> None:
        dtype = work.dst.place.dtype
        if m.chip.arch in A2_A3 and dtype.bits == 32:
            message = (
                f"on {m.chip.name}, {self.name} of {dtype} counts 16-bit halves, so count must be twice the elements"
            )
            m.advise(False, "invalid-argument", message, hint="reinterpret_cast the tensors to a 16-bit type")
            work = work_of(work.operation, *(stream.place.as_type(i16) for stream in work.streams))
        super().run_counted(m, work, count)

    def run_masked(self, m: Machine, work: Work, mask: MaskArgument | None, repeat_times: Value) -> None:
        if m.chip.arch in A2_A3 and work.dst.place.dtype.bits == 32:
            raise only_counted(self.name, work.dst.place.dtype)
        super().run_masked(m, work, mask, repeat_times)


_FLOATS = same(f16, f32)
_NUMBERS = same(f16, f32, i16, i32)
_WIDE, _NARROW, _UNSIGNED = same(i64, u64), same(i8, u8), same(u16, u32)
_BF16 = same(bf16)
_ANY = signatures_of(_NUMBERS, _BF16 + _NARROW + _UNSIGNED + _WIDE)
_ANY_SCALAR = signatures_of(_NUMBERS, _BF16 + _NARROW + _WIDE)
_RECTIFIED = signatures_of(same(f16, f32, i16), _WIDE)
_MORE_INTEGERS = _NARROW + same(i32, u32) + _WIDE
_LOGICAL = {**signatures_of(same(i16, u16), _MORE_INTEGERS), **dict.fromkeys(A2_A3, same(i16, u16, i32, u32))}
_SHIFTED = signatures_of(same(i16, u16, i32, u32), _NARROW + _WIDE, inference=False)
_WIDENING = [*_FLOATS, (f16, f32)]

ADD = _binary("add", "Add", _accumulating(operations.add), _ANY)
SUB = _binary("sub", "Sub", _accumulating(operations.subtract), _ANY)
MUL = _binary("mul", "Mul", _accumulating(operations.multiply), signatures_of(_NUMBERS, _BF16 + _UNSIGNED + _WIDE))
DIV = _binary("div", "Div", _elementary(operations.divide), signatures_of(_FLOATS, same(i16, i32) + _UNSIGNED + _WIDE))
MAX = _binary("max", "Max", _accumulating(operations.maximum), _ANY)
MIN = _binary("min", "Min", _accumulating(operations.minimum), _ANY)
AND = _Logical("bitwise_and", "And", TWO_SOURCES, _plain(operations.bitwise_and), _LOGICAL, BINARY)
OR = _Logical("bitwise_or", "Or", TWO_SOURCES, _plain(operations.bitwise_or), _LOGICAL, BINARY)
ADD_RELU = _binary("add_relu", "AddRelu", _accumulating(operations.add_relu), _RECTIFIED)
SUB_RELU = _binary("sub_relu", "SubRelu", _accumulating(operations.subtract_relu), _RECTIFIED)
MUL_ADD_DST = _binary(
    "mul_add_dst",
    "MulAddDst",
    _multiply_add(operations.add_product, a2_cycles=2),
    signatures_of(_WIDENING, _WIDE),
    template=MIXED_BINARY,
)
FUSED_MUL_ADD = _binary(
    "fused_mul_add", "FusedMulAdd", _multiply_add(operations.scale_and_add), signatures_of(_FLOATS, _BF16 + _WIDE)
)
FUSED_MUL_ADD_RELU = _binary(
    "fused_mul_add_relu",
    "FusedMulAddRelu",
    _multiply_add(operations.scale_add_relu),
    signatures_of(_FLOATS, _WIDE),
)

ADDS = _with_scalar("adds", "Adds", _plain(operations.add), _ANY_SCALAR)
MULS = _with_scalar("muls", "Muls", _plain(operations.multiply), signatures_of(_NUMBERS, _BF16 + _WIDE))
MAXS = _with_scalar("maxs", "Maxs", _plain(operations.maximum), _ANY_SCALAR)
MINS = _with_scalar("mins", "Mins", _plain(operations.minimum), _ANY_SCALAR)
LEAKY_RELU = _with_scalar("leaky_relu", "LeakyRelu", _plain(operations.leaky_relu), ONLY_FLOATS)
SHIFT_LEFT = _with_scalar("shift_left", "ShiftLeft", _shift_left, _SHIFTED)
SHIFT_RIGHT = Family(
    "shift_right",
    "ShiftRight",
    _SOURCE_AND_SCALAR,
    _shift_right,
    _SHIFTED,
    UNARY,
    count_template=UNMIXED,
    masked_option="round_en",
)
AXPY = Family(
    "axpy",
    "Axpy",
    _SOURCE_AND_SCALAR,
    _multiply_add(operations.add_product, rounded=(bf16,)),
    signatures_of(_WIDENING, _BF16 + _WIDE),
    UNARY,
    MIXED,
)

ABS = _unary("abs", "Abs", _plain(operations.absolute), signatures_of(_FLOATS, same(i8, i16, i32, i64)))
EXP = _unary("exp", "Exp", _elementary(operations.exp), ONLY_FLOATS)
LN = _unary("ln", "Ln", _elementary(operations.ln), ONLY_FLOATS)
SQRT = _unary("sqrt", "Sqrt", _elementary(operations.sqrt), ONLY_FLOATS)
RSQRT = _unary("rsqrt", "Rsqrt", _plan_rsqrt, ONLY_FLOATS)
RECIPROCAL = _unary(
    "reciprocal", "Reciprocal", _elementary(operations.reciprocal, is_slow=False), signatures_of(_FLOATS, _WIDE)
)
RELU = _unary("relu", "Relu", _plain(operations.relu), signatures_of(same(f16, f32, i32), same(i64)))
NOT = _unary(
    "bitwise_not", "Not", _plain(operations.bitwise_not), signatures_of(same(i16, u16), _MORE_INTEGERS + _FLOATS)
)


def _fill_strides(m: Machine, block_stride: Value, repeat_stride: Value) -> Strides:
    m.in_range("dst_block_stride", block_stride, 0, MAX_STRIDE)
    m.in_range("dst_repeat_stride", repeat_stride, 0, u8.max)
    return [(block_stride, repeat_stride)]


DUPLICATE = Family(
    "duplicate",
    "Duplicate",
    {"dst": UB, "scalar": Scalar("dst")},
    _plain(operations.copy),
    {**signatures_of(_NUMBERS + _BF16 + _UNSIGNED, _NARROW + _WIDE), Arch.INFERENCE: _NUMBERS + _UNSIGNED},
    StrideOperands({"dst_block_stride": UINT16, "dst_repeat_stride": UINT8}, _fill_strides),
)
