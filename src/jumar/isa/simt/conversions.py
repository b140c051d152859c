"""The compiler's conversions with a chosen rounding, such as `__cvt_half<ROUND::Z, RS_ENABLE_VALUE>(x)`."""

from __future__ import annotations

from enum import IntEnum

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.builtins.functions import LANEWISE
from jumar.isa.builtins.operands import built_in
from jumar.isa.machine import Machine
from jumar.isa.numerics.rounding import Rounding, round_integral
from jumar.isa.operands import Scalar, Static
from jumar.isa.records import Api, Refusal
from jumar.isa.signatures import builtin


class _Global(IntEnum):
    @property
    def cpp(self) -> str:
        return f"{type(self).__name__}::{self.name}"


class ROUND(_Global):
    R, A, F, C, Z, O, H = range(7)  # noqa: E741


class RoundingSaturation(_Global):
    RS_DISABLE_VALUE, RS_ENABLE_VALUE = range(2)


_ROUNDINGS = dict(
    zip(ROUND, (Rounding[name] for name in ["RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD", "HYBRID"]), strict=True)
)


def _conversion(target: DType) -> Api:
    def body(m: Machine, rounding: ROUND, saturation: RoundingSaturation, x: Value) -> Value:
        """To its own type, a float is rounded to a whole number."""
        if rounding is ROUND.H and target is not ir.hif8:
            raise Refusal("only a conversion to hifloat8 has the hybrid rounding")
        if x.dtype is target and target.is_float and target.bits > 8:
            return round_integral(x.to(ir.f32), _ROUNDINGS[rounding]).to(target)
        return numerics.convert(x, x.dtype, target, _ROUNDINGS[rounding], bool(saturation)).view(target)

    operands = {"rounding": Static(ROUND), "saturation": Static(RoundingSaturation), "x": Scalar()}
    signature = builtin(f"__cvt_{target.cpp}", "rounding", "saturation")
    return built_in(signature, operands, result=target, **LANEWISE)(body)


_TARGETS = (ir.f32, ir.f16, ir.bf16, ir.e4m3, ir.e5m2, ir.hif8, ir.i32, ir.u32, ir.i64, ir.u64)
CONVERSIONS = {dtype: _conversion(dtype) for dtype in _TARGETS}
