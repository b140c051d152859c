"""Arithmetic, comparisons, conversions and predicates."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.builtins.operands import I16, U32, Tag
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.operands import Operand, Scalar, Static
from jumar.isa.records import Arguments
from jumar.isa.signatures import builtin
from jumar.isa.simd import arithmetic, predicates
from jumar.isa.simd.arithmetic import Lanewise, broadcast
from jumar.isa.simd.builtins.table import (
    MASK,
    MODE,
    REGISTER,
    TWO,
    TWO_MASKS,
    Table,
    Vector,
    like_sources,
    replacing,
)
from jumar.isa.simd.conversion import Conversion
from jumar.isa.simd.registers import PREDICATE

INSTRUCTIONS = Table()
ROUTINES = Table()
"""The slower forms of an instruction, which correct the last bit or keep subnormals."""


def _lanewise(instruction: Lanewise, arrange: Callable[..., tuple[Value, ...]]) -> Callable[..., Value]:
    """`arrange` gives the instruction's sources from `dst` and the call's."""

    def body(m: Machine, dst: Value, *operands: Any) -> Value:
        *sources, mask, merges = operands
        return instruction(m, *arrange(dst, *sources), predicate=mask, old=dst if merges else None)

    return body


def _as_given(dst: Value, *sources: Value) -> tuple[Value, ...]:
    return sources


def _with_scalar(dst: Value, src: Value, value: Value) -> tuple[Value, ...]:
    return src, broadcast(value)


def _with_counts(dst: Value, src: Value, counts: Value) -> tuple[Value, ...]:
    arithmetic.check_dtype("the count of a shift", counts.dtype, (ir.signed(src.dtype.bits), src.dtype))
    return src, counts


_FORMS: list[tuple[Callable[..., Any], dict[str, Operand], dict[str, Lanewise]]] = [
    (_as_given, {"src": REGISTER}, {each.name: each for each in arithmetic.UNARY}),
    (_as_given, TWO, {each.name: each for each in arithmetic.BINARY}),
    (
        _with_scalar,
        {"src": REGISTER, "value": Scalar("src")},
        {**{f"{each.name}s": each for each in arithmetic.WITH_SCALAR}, "vlrelu": arithmetic.LEAKY_RELU},
    ),
    (_with_counts, {"src": REGISTER, "counts": REGISTER}, {each.name: each for each in arithmetic.SHIFTS}),
    (
        lambda dst, src, count: (src, arithmetic.shift_counts(count, src.dtype)),
        {"src": REGISTER, "count": I16},
        {f"{each.name}s": each for each in arithmetic.SHIFTS},
    ),
    (lambda dst, a, b: (a, b, dst), {"src0": Vector("dst"), "src1": Vector("dst")}, {"vmula": arithmetic.MULTIPLY_ADD}),
    (lambda dst, a, b: (dst, a, b), {"src0": Vector("dst"), "src1": Vector("dst")}, {"vmadd": arithmetic.MULTIPLY_ADD}),
    (
        lambda dst, src, value: (src, broadcast(value), dst),
        {"src": Vector("dst"), "value": Scalar("dst")},
        {"vaxpy": arithmetic.MULTIPLY_ADD},
    ),
    (lambda dst, value: (broadcast(value),), {"value": Scalar("dst")}, {"vdup": arithmetic.MOVE}),
]
for _arrange, _sources, _members in _FORMS:
    for _name, _instruction in _members.items():
        INSTRUCTIONS.add(_name, _lanewise(_instruction, _arrange), dst=REGISTER, **_sources, mask=MASK, mode=MODE)
for _routine in arithmetic.PRECISE:
    ROUTINES.add_routine(INSTRUCTIONS[_routine.name], _lanewise(_routine, _as_given))


def _compare(relation: str, m: Machine, dst: Value, first: Value, second: Value, mask: Value) -> Value:
    return arithmetic.compare(m, relation, first, second if second.lanes else broadcast(second), mask)


for _relation in ir.ops.COMPARISONS:
    INSTRUCTIONS.add(f"vcmp_{_relation}", partial(_compare, _relation), dst=MASK, **TWO, mask=MASK)
    INSTRUCTIONS.add(
        f"vcmps_{_relation}", partial(_compare, _relation), dst=MASK, src=REGISTER, value=Scalar("src"), mask=MASK
    )


def _carry_and_sum(args: Arguments) -> tuple[Any, Any]:
    return PREDICATE, args["src0"].type


def _carry(subtract: bool, m: Machine, first: Value, second: Value, *masks: Value) -> tuple[Value, Value]:
    return arithmetic.add_with_carry(m, first, second, masks[0] if len(masks) > 1 else None, masks[-1], subtract)


for _name, _subtract in (("vaddc", False), ("vsubc", True)):
    INSTRUCTIONS.add_pair(_name, partial(_carry, _subtract), _carry_and_sum, **TWO, mask=MASK)
    INSTRUCTIONS.add_pair(f"{_name}s", partial(_carry, _subtract), _carry_and_sum, **TWO, carry=MASK, mask=MASK)
INSTRUCTIONS.add_pair("vmull", arithmetic.multiply_long, like_sources, **TWO, mask=MASK)
INSTRUCTIONS.add("vsel", replacing(arithmetic.select), dst=REGISTER, **TWO, mask=MASK)
INSTRUCTIONS.add(
    "vci",
    lambda m, dst, value, descending: arithmetic.ramp(m, broadcast(value), descending),
    dst=REGISTER,
    value=Scalar("dst"),
    order=Tag({"INC_ORDER": False, "DEC_ORDER": True}),
)


def _convert(m: Machine, source: DType, target: DType, dst: Value, src: Value, mask: Value, *switches: Any) -> Value:
    rounding, saturate, part, merges = switches
    conversion = Conversion(source, target, Rounding.RINT if rounding is None else rounding, saturate, part or 0)
    return conversion(m, src, mask, dst if merges else None)


_ROUNDINGS = Rounding.RINT, Rounding.ROUND, Rounding.FLOOR, Rounding.CEIL, Rounding.TRUNC, Rounding.ODD
_SWITCHES = {
    "rounding": Tag({f"ROUND_{letter}": rounding for letter, rounding in zip("RAFCZO", _ROUNDINGS, strict=True)}),
    "saturation": Tag({"RS_ENABLE": True, "RS_DISABLE": False}),
    "part": Tag({"PART_EVEN": 0, "PART_ODD": 1, **{f"PART_P{part}": part for part in range(4)}}),
}
# Which switches a conversion has depends on its dtypes. Those are given too, as 4-bit elements are held as bytes.
INSTRUCTIONS.add(
    "vcvt",
    _convert,
    {"signature": builtin("vcvt", "source", "target"), "defaults": dict.fromkeys(_SWITCHES)},
    source=Static(DType),
    target=Static(DType),
    dst=REGISTER,
    src=REGISTER,
    mask=MASK,
    **_SWITCHES,
    mode=MODE,
)

for _bits in predicates.WIDTHS:
    for _name in ("pset", "pge"):
        INSTRUCTIONS.add(
            f"{_name}_b{_bits}",
            lambda m, pattern, bits=_bits: predicates.pattern(pattern, bits),
            {"result": PREDICATE, "pure": True},
            pattern=Static(str),
        )
    INSTRUCTIONS.add(f"plt_b{_bits}", partial(predicates.first, bits=_bits), {"result": PREDICATE}, count=U32)
for _op in ("and", "or", "xor"):
    INSTRUCTIONS.add(
        f"p{_op}", lambda m, dst, *masks, op=_op: predicates.combine(m, op, *masks), dst=MASK, **TWO_MASKS, mask=MASK
    )
INSTRUCTIONS.add("pnot", replacing(predicates.invert), dst=MASK, src=MASK, mask=MASK)
INSTRUCTIONS.add("psel", replacing(arithmetic.select), dst=MASK, **TWO_MASKS, mask=MASK)
