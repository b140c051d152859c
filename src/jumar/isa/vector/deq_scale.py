"""The register of `set_deq_scale`."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine, Register

DEQ_SCALE = Register("deq_scale", ir.u64)
"""A float16 scale, or a packed scale, offset and sign, or the block address of 16 of those."""


def set_half_scale(m: Machine, scale: Value) -> None:
    m.register(DEQ_SCALE).set(scale.view(ir.u16))


def half_scale(m: Machine) -> Value:
    """As a float32."""
    return m.register(DEQ_SCALE).get().to(ir.u16).view(ir.f16).to(ir.f32)
