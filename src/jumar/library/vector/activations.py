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
from jumar.library.vector.lanes import Lanes, evaluate
from jumar.library.vector.math import OPTIONS, always, forms, in_dst_for_float32

# GELU's approximation by tanh is x * sigmoid(sqrt(8 / pi) * (x + 0.044715 * x**3)).
_GELU_SLOPE, _GELU_CUBE = 1.5957691216057308, 0.044715
_FASTER_GELU_SLOPE = 1.702


def _gated(x: Lanes, negated_gate: Lanes) -> Lanes:
    return x / (negated_gate.exp() + 1)


def _gelu(x: Lanes) -> Lanes:
    return _gated(x, (x * x * (-_GELU_SLOPE * _GELU_CUBE) - _GELU_SLOPE) * x)


def _swish(m: Machine, count: Value, dst: Place, src: Place, scalar: Value | float = 1.0) -> None:
    evaluate(m, lambda x: _gated(x, x * -scalar), dst, (src,), count, None)


def _gelu_forms(name: str, cpp: str, formula: Callable[[Lanes], Lanes]) -> tuple[Api, ...]:
    """The two switches choose among the vendor's sequences. Here every one is computed in float32."""
    switches: dict[str, Any] = dict.fromkeys(("high_precision", "high_performance"), FLAG)
    operands = {"count": UINT32, "temp_buffer": UB, **switches}
    template: tuple[TypeOf | str, ...] = (TypeOf("dst"), *switches)
    return forms(name, always(formula), operands=operands, template=template, required=("count",), cpp=cpp)


SIGMOID = forms("sigmoid", always(lambda x: 1 / ((-x).exp() + 1)), may_overlap=True)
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
FASTER_GELU = _gelu_forms("faster_gelu", "FasterGelu", lambda x: _gated(x, x * -_FASTER_GELU_SLOPE))
GEGLU = forms("geglu", in_dst_for_float32(lambda x, gate: x * _gelu(gate)), ("src0", "src1"), cpp="GeGLU")
