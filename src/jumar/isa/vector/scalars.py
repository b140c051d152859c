"""The 950's further calls on a tensor and a scalar. The scalar may come first, and may be a tensor's first element."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from jumar.chips import Arch
from jumar.ir import Value, bf16, i16, i32, i64, u16, u64
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, Scalar
from jumar.isa.vector import arithmetic, comparisons, operations, selection
from jumar.isa.vector.a950 import with_element
from jumar.isa.vector.engine import Operation, Work, work_of
from jumar.isa.vector.family import ONE_SOURCE, UNARY, UNMIXED, Family, Pair, same
from jumar.isa.vector.operations import Compute
from jumar.isa.vector.support import FLOATS

_LONGS = same(i64, u64)


def _family(name: str, cpp: str, operation: Operation, pairs: list[Pair]) -> Family:
    def plan(m: Machine, *operands: Place | Value) -> Work:
        return work_of(operation, *operands)  # type: ignore[arg-type]

    operands = {**ONE_SOURCE, "scalar": Scalar("src")}
    return Family(name, cpp, operands, plan, {Arch.A950: pairs}, UNARY, count_template=UNMIXED)


def _swapped(compute: Compute, options: tuple[Any, ...], x: Value, scalar: Value) -> Value:
    return compute(*options, scalar, x)


def _scalar_first(family: Family) -> Family:
    """Its operands keep their order. Our headers call it where C++ has the scalar first."""

    def plan(m: Machine, *operands: Any) -> Work:
        work = family.plan(m, *operands)
        options = work.operation.compute, work.operation.options
        return replace(work, operation=replace(work.operation, compute=_swapped, options=options))

    return replace(family, name=f"{family.name}_from_scalar", cpp=f"jumar_{family.cpp}_swapped", plan=plan)


def _from_tensor(family: Family, scalar: str = "scalar") -> Family:
    place = list(family.operands).index(scalar)

    def plan(m: Machine, *operands: Any) -> Work:
        return with_element(family.plan(m, *operands[:place], 0, *operands[place + 1 :]), scalar, operands[place])

    operands, signatures = {**family.operands, scalar: UB}, {Arch.A950: family.signatures[Arch.A950]}
    return replace(family, operands=operands, plan=plan, signatures=signatures)


_DIVISION = Operation(operations.without_denormals, (operations.divide,), cycles=4)
SUBS = _family("subs", "Subs", Operation(operations.subtract), same(*FLOATS, bf16, i16, i32) + _LONGS)
DIVS = _family("divs", "Divs", _DIVISION, same(*FLOATS) + _LONGS)
ANDS = _family("ands", "Ands", Operation(operations.bitwise_and), same(i16, u16) + _LONGS)
ORS = _family("ors", "Ors", Operation(operations.bitwise_or), same(i16, u16) + _LONGS)
SCALAR_FIRST = [_scalar_first(family) for family in (SUBS, DIVS)]

_OLDER = arithmetic.ADDS, arithmetic.MULS, arithmetic.MAXS, arithmetic.MINS
FROM_TENSOR = {family.name: _from_tensor(family) for family in (*_OLDER, SUBS, DIVS, ANDS, ORS, *SCALAR_FIRST)}
FROM_TENSOR["compare_scalar"] = _from_tensor(comparisons.COMPARE_SCALAR, "src1_scalar")


def _chosen_if_clear(select: Compute, bits: Value, x: Value, scalar: Value) -> Value:
    return select(bits, scalar, x)


def _selections(suffix: str, is_swapped: bool) -> tuple[Family, Family]:
    def plan(m: Machine, *operands: Any) -> Work:
        work = selection.SELECT_SCALAR.plan(m, *operands)
        return replace(work, operation=Operation(_chosen_if_clear, (work.operation.compute,))) if is_swapped else work

    signatures = {Arch.A950: selection.SELECT_SCALAR.signatures[Arch.A950]}
    names = {"name": f"select_{suffix}", "cpp": f"jumar_Select_{suffix}"}
    family = replace(selection.SELECT_SCALAR, plan=plan, signatures=signatures, **names)  # type: ignore[arg-type]
    return family, _from_tensor(family, "src1")


SELECTS = [_selections("scalar", False), _selections("swapped", True)]
