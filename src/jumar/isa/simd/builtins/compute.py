"""Arithmetic, comparisons, conversions and predicates."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from jumar import ir
from jumar.ir import DType, Value
from jumar.isa.builtins.operands import I16, I64, U32, Tag
from jumar.isa.machine import Machine
from jumar.isa.numerics import Rounding
from jumar.isa.operands import Operand, Scalar
from jumar.isa.records import Arguments
from jumar.isa.signatures import builtin
from jumar.isa.simd import arithmetic, predicates
from jumar.isa.simd.arithmetic import Lanewise, broadcast
from jumar.isa.simd.builtins.table import (
    MASK,
    MASK_WORDS,
    MODE,
    PART,
    REGISTER,
    TWO,
    TWO_MASKS,
    ElementOf,
    Table,
    Vector,
    like_sources,
    replacing,
)
from jumar.isa.simd.conversion import Conversion
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, active, bits_of, lanes_of, predicate_of, spill

_ALL = predicates.pattern("PAT_ALL", 8)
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
LANE_BY_LANE = tuple(name for _, _, members in _FORMS for name in members)
"""They use no lane of a source that their predicate leaves out."""
ACCUMULATING = ("vmula", "vmadd", "vaxpy")
for _precision, _routines in arithmetic.PRECISE.items():
    for _routine in _routines:
        _like = INSTRUCTIONS[_routine.name]
        ROUTINES.add_routine(f"{_routine.name}_{_precision}", _like, _lanewise(_routine, _as_given))


def _move(m: Machine, dst: Value, src: Value, mask: Value | None = None, merges: bool = False) -> Value:
    return arithmetic.MOVE(m, src, predicate=_ALL if mask is None else mask, old=dst if merges else None)


_UNMASKED = {"defaults": {"mask": None}}
INSTRUCTIONS.add("vmov", _move, _UNMASKED, dst=REGISTER, src=Vector("dst"), mask=MASK, mode=MODE)
INSTRUCTIONS.add("pmov", _move, _UNMASKED, dst=MASK, src=MASK, mask=MASK)
INSTRUCTIONS.add("vbr", lambda m, dst, value: _move(m, dst, broadcast(value)), dst=REGISTER, value=Scalar("dst"))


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


_ROUNDINGS = Rounding.RINT, Rounding.ROUND, Rounding.FLOOR, Rounding.CEIL, Rounding.TRUNC, Rounding.ODD, Rounding.HYBRID
_SWITCHES = {
    "rounding": Tag({f"ROUND_{letter}": rounding for letter, rounding in zip("RAFCZOH", _ROUNDINGS, strict=True)}),
    "saturation": Tag({"RS_ENABLE": True, "RS_DISABLE": False}),
    "part": Tag({**PART.meanings, **{f"PART_P{part}": part for part in range(4)}}),
}
# Which switches a conversion has depends on its dtypes.
INSTRUCTIONS.add(
    "vcvt",
    _convert,
    {
        "signature": builtin("vcvt", parameters=("dst", "src", "mask", *_SWITCHES, "mode")),
        "defaults": dict.fromkeys(_SWITCHES),
    },
    source=ElementOf(register="src"),
    target=ElementOf(register="dst"),
    dst=REGISTER,
    src=REGISTER,
    mask=MASK,
    **_SWITCHES,
    mode=MODE,
)
INSTRUCTIONS.add(
    "vtrc",
    lambda m, dst, src, rounding, mask, merges: arithmetic.round_to_whole(
        m, src, rounding, mask, dst if merges else None
    ),
    dst=REGISTER,
    src=Vector("dst"),
    rounding=Tag(dict(list(_SWITCHES["rounding"].meanings.items())[:5])),
    mask=MASK,
    mode=MODE,
)


def _multiply_and_narrow(m: Machine, dst: Value, src: Value, value: Value, mask: Value, part: int) -> Value:
    arithmetic.check_dtype("vmulscvt", src.dtype, (ir.f32,))
    return Conversion(ir.f32, ir.f16, Rounding.ROUND, part=part)(m, src * broadcast(value), mask)


def _exp_of_difference(m: Machine, dst: Value, first: Value, second: Value, mask: Value, part: int) -> Value:
    """The result is float32. Of float16 sources it takes the even or the odd lanes."""
    arithmetic.check_dtype("vexpdif", first.dtype, (ir.f16, ir.f32))
    if first.dtype is ir.f16:
        first, second = (each[part::2].to(ir.f32) for each in (first, second))
        mask = predicate_of(active(mask, 16)[part::2])
    return arithmetic.EXP_OF_DIFFERENCE(m, first, second, predicate=mask)


INSTRUCTIONS.add(
    "vmulscvt", _multiply_and_narrow, dst=REGISTER, src=REGISTER, value=Scalar("src"), mask=MASK, part=PART
)
INSTRUCTIONS.add("vexpdif part", _exp_of_difference, dst=REGISTER, **TWO, mask=MASK, part=PART)


def _predicate_in(m: Machine, dst: Value, src: Value, part: Value) -> Value:
    """A register holds as many packed predicates as its elements have bits."""
    bits = src.dtype.bits
    arithmetic.check_dtype("movvp", bits_of(src).dtype, (ir.u16, ir.u32))
    m.in_range("offset", part, 0, bits - 1)
    packed = ir.u8[REGISTER_BYTES // bits]
    return predicates.from_bits(m, spill(0, src).load(packed, part * packed.size), bits)


def _predicate_of_mask(bits: int, m: Machine, low: Value, high: Value) -> Value:
    words = ir.insert(ir.splat(low, 2), 1, high)
    return predicates.from_bits(m, words[: lanes_of(bits) // 64], bits)


INSTRUCTIONS.add("movvp", _predicate_in, dst=MASK, src=REGISTER, part=I16)
for _bits in (16, 32):
    INSTRUCTIONS.add(
        f"movp_b{_bits}",
        partial(_predicate_of_mask, _bits),
        {
            "result": PREDICATE,
            "signature": builtin(f"movp_b{_bits}", parameters=()),
            "defaults": dict.fromkeys(MASK_WORDS),
        },
        **dict.fromkeys(MASK_WORDS, I64),
    )

for _bits in predicates.WIDTHS:
    for _name in ("pset", "pge"):
        INSTRUCTIONS.add(
            f"{_name}_b{_bits}",
            lambda m, pattern, bits=_bits: predicates.pattern(pattern, bits),
            {"result": PREDICATE, "pure": True},
            pattern=Tag({name: name for name in predicates.PATTERNS}),
        )
    INSTRUCTIONS.add(f"plt_b{_bits}", partial(predicates.first, bits=_bits), {"result": PREDICATE}, count=U32)
for _op in ("and", "or", "xor"):
    INSTRUCTIONS.add(
        f"p{_op}", lambda m, dst, *masks, op=_op: predicates.combine(m, op, *masks), dst=MASK, **TWO_MASKS, mask=MASK
    )
INSTRUCTIONS.add("pnot", replacing(predicates.invert), dst=MASK, src=MASK, mask=MASK)
INSTRUCTIONS.add("psel", replacing(arithmetic.select), dst=MASK, **TWO_MASKS, mask=MASK)
