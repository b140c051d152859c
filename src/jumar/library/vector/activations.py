"""The activation functions that work element by element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import FLAG, UB, UINT32, Scalar
from jumar.isa.records import Api
from jumar.isa.signatures import TypeOf
from jumar.library.vector.lanes import Lanes, Narrow, evaluate
from jumar.library.vector.math import OPTIONS, forms, in_dst_for_float32

# GELU's approximation by tanh is x * sigmoid(sqrt(8 / pi) * (x + 0.044715 * x**3)).
_GELU_SLOPE, _GELU_CUBE = 1.5957691216057308, 0.044715
_FASTER_GELU_SLOPE = 1.702


def _gated(x: Lanes, negated_gate: Lanes, by_reciprocal: bool = False) -> Lanes:
    divisor = negated_gate.exp() + 1
    return x * divisor.reciprocal() if by_reciprocal else x / divisor


def _gelu(x: Lanes, by_reciprocal: bool) -> Lanes:
    """No exponent is positive, so that float16 does not overflow."""
    gate = (x + x * x * x * _GELU_CUBE) * _GELU_SLOPE
    return _gated(x, -abs(gate), by_reciprocal) * gate.minimum(0).exp()


def _faster_gelu(x: Lanes, by_reciprocal: bool) -> Lanes:
    return _gated(x, x * -_FASTER_GELU_SLOPE, by_reciprocal)


def _geglu(x: Lanes, gate: Lanes) -> Lanes:
    return x * _gated(gate, (gate * gate + 1 / _GELU_CUBE) * gate * (-_GELU_SLOPE * _GELU_CUBE))


def _sigmoid(x: Lanes) -> Lanes:
    return 1 / ((-x).exp() + 1)


def _plan_sigmoid(m: Machine, count: Value, **tensors: Place) -> Callable[..., Lanes]:
    return _sigmoid if m.chip.is_950 else Narrow(_sigmoid)


def _swish(m: Machine, count: Value, dst: Place, src: Place, scalar: Value | float = 1.0) -> None:
    evaluate(m, Narrow(lambda x: _gated(x, x * -scalar)), dst, (src,), count, None)


def _gelu_forms(name: str, cpp: str, formula: Callable[[Lanes, bool], Lanes]) -> tuple[Api, ...]:
    def plan(
        m: Machine, count: Value, high_precision: bool, high_performance: bool, **tensors: Place
    ) -> Callable[..., Lanes]:
        def chosen(x: Lanes) -> Lanes:
            return formula(x, high_performance and not m.chip.is_950)

        return chosen if high_precision else Narrow(chosen)

    switches: dict[str, Any] = dict.fromkeys(("high_precision", "high_performance"), FLAG)
    operands = {"count": UINT32, "temp_buffer": UB, **switches}
    template: tuple[TypeOf | str, ...] = (TypeOf("dst"), *switches)
    return forms(name, plan, operands=operands, template=template, required=("count",), cpp=cpp)


SIGMOID = forms("sigmoid", _plan_sigmoid, may_overlap=True)
SILU = forms("silu", _swish, required=("count",), takes_scratch=False)
SWISH = forms(
    "swish",
    _swish,
    operands={"scalar": Scalar("src"), **OPTIONS},
    parameters=("dst", "src", "count", "scalar"),
    required=("count",),
    takes_scratch=False,
)
GELU = _gelu_forms("gelu", "Gelu", _gelu)
FASTER_GELU = _gelu_forms("faster_gelu", "FasterGelu", _faster_gelu)
GEGLU = forms("geglu", in_dst_for_float32(_geglu), ("src0", "src1"), cpp="GeGLU")
