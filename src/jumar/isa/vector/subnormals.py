"""The 950's slower forms of its elementary functions, which keep subnormal numbers. C++ picks them with a config."""

from __future__ import annotations

from dataclasses import replace

from jumar.chips import Arch
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.simd import arithmetic as registers
from jumar.isa.simd.registers import DUAL_ISSUE
from jumar.isa.vector import arithmetic
from jumar.isa.vector.engine import Operation, Work
from jumar.isa.vector.family import Family


def _keeping(family: Family, routine: registers.Lanewise) -> Family:
    """`routine` is the register function that says how many instructions that adds."""

    def plan(m: Machine, *operands: Place) -> Work:
        work = family.plan(m, *operands)
        (compute,) = work.operation.options
        return replace(work, operation=Operation(compute, cycles=work.operation.cycles + DUAL_ISSUE * routine.fixups))  # type: ignore[arg-type]

    signatures = {Arch.A950: family.signatures[Arch.A950]}
    return replace(
        family, name=f"{family.name}_gradual", cpp=f"jumar_{family.cpp}_gradual", plan=plan, signatures=signatures
    )


FAMILIES = [
    _keeping(arithmetic.EXP, registers.GRADUAL_EXP),
    _keeping(arithmetic.LN, registers.GRADUAL_LN),
    *(_keeping(family, registers.GRADUAL_SQRT) for family in (arithmetic.SQRT, arithmetic.RSQRT)),
    *(_keeping(family, registers.EXACT_DIVIDE) for family in (arithmetic.DIV, arithmetic.RECIPROCAL)),
]
