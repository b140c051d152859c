"""The scalar unit's bit counts and rounding conversions."""

from __future__ import annotations

from typing import Any

from jumar import ir
from jumar.ir import DType, Value, i64, u64
from jumar.isa import numerics
from jumar.isa.machine import Machine
from jumar.isa.operands import UINT64, Scalar, Static
from jumar.isa.records import Refusal, api
from jumar.isa.signatures import Fixed, Signature
from jumar.isa.vector.casts import RoundMode

_PURE: dict[str, Any] = {"result": i64, "pure": True, "inline": True}
_BIT_SEARCH = {"value_in": UINT64, "count_value": Static(int)}
_CAST_MODES = {
    ir.f16: (RoundMode.CAST_ODD,),
    ir.i32: (RoundMode.CAST_ROUND, RoundMode.CAST_CEIL, RoundMode.CAST_FLOOR, RoundMode.CAST_RINT),
}


def _matching(value: Value, bit: int) -> Value:
    if bit not in (0, 1):
        raise Refusal(f"count_value is {bit}, but must be 0 or 1")
    return value if bit else ~value


@api("scalar_get_count_of_value", Signature("ScalarGetCountOfValue", ("count_value",)), _BIT_SEARCH, **_PURE)
def COUNT_OF_VALUE(m: Machine, value_in: Value, count_value: int) -> Value:
    return ir.unary("popcount", _matching(value_in, count_value))


@api("scalar_get_sff_value", Signature("ScalarGetSFFValue", ("count_value",)), _BIT_SEARCH, **_PURE)
def FIND_FIRST(m: Machine, value_in: Value, count_value: int) -> Value:
    bits = _matching(value_in, count_value)
    return ir.select(bits == 0, -1, ir.unary("ctz", bits))


@api("scalar_count_leading_zero", Signature("ScalarCountLeadingZero"), {"value_in": UINT64}, **_PURE)
def COUNT_LEADING_ZERO(m: Machine, value_in: Value) -> Value:
    return ir.unary("clz", value_in.to(u64))


@api(
    "count_bits_cnt_same_as_sign_bit",
    Signature("CountBitsCntSameAsSignBit"),
    {"value_in": Scalar(i64)},
    **_PURE,
)
def COUNT_SIGN_BITS(m: Machine, value_in: Value) -> Value:
    differing = value_in ^ value_in >> 63
    return ir.select(differing == 0, -1, ir.unary("clz", differing) - 1)


@api(
    "scalar_cast",
    Signature("ScalarCast", (Fixed(ir.f32), "dtype", "round_mode")),
    {"value_in": Scalar(ir.f32), "dtype": Static(DType), "round_mode": Static(RoundMode)},
    result=lambda args: args["dtype"],
    pure=True,
)
def SCALAR_CAST(m: Machine, value_in: Value, dtype: DType, round_mode: RoundMode) -> Value:
    if round_mode not in _CAST_MODES.get(dtype, ()):
        allowed = "; ".join(f"{to} with {', '.join(mode.name for mode in modes)}" for to, modes in _CAST_MODES.items())
        raise Refusal(f"scalar_cast does not give {dtype} with {round_mode.name}; it gives {allowed}")
    return numerics.convert(value_in, ir.f32, dtype, round_mode.rounding)
