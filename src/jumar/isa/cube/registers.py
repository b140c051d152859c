"""The cube's registers that a new TPipe resets. They stand apart, so that a vector kernel need not load the cube."""

from __future__ import annotations

from jumar import ir
from jumar.chips import CoreKind
from jumar.isa.machine import Machine, Register
from jumar.isa.modes import warn_if_left_on


def _audit_hf32(m: Machine) -> None:
    mode, hint = m.register(HF32), "turn it off with set_hf32_mode after the last product"
    with m.only_on(CoreKind.AIC):
        warn_if_left_on(m, mode.enabled, mode.site, "HF32 mode", hint)


def _audit_boundary(m: Machine) -> None:
    boundary, hint = m.register(BOUNDARY), "call set_load_data_boundary(0) after the last load"
    with m.only_on(CoreKind.AIC):
        warn_if_left_on(m, boundary.address != 0, boundary.site, "the wrap-around of 3D loads", hint)


HF32 = Register("HF32 mode", ir.struct("Hf32", enabled=ir.bool_, ties_away=ir.bool_, site=ir.i32), audit=_audit_hf32)
PADDING = Register("padding value", ir.struct("Padding", word=ir.u32, bits=ir.i32))
"""`bits` is the width of the value that was given, or 0 if a built-in set the word itself."""
BOUNDARY = Register("L1 boundary", ir.struct("Boundary", address=ir.i64, site=ir.i32), audit=_audit_boundary)


def set_hf32(m: Machine, enabled: ir.Value | bool) -> None:
    mode = m.register(HF32)
    mode.enabled, mode.site = enabled, m.core.site
