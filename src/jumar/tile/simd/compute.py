"""Arithmetic, comparisons, conversions and predicates."""

from __future__ import annotations

from functools import partial
from typing import Any

from jumar import ir
from jumar.ir import Value
from jumar.isa.numerics import Rounding
from jumar.isa.records import Refusal
from jumar.isa.simd import arithmetic, predicates
from jumar.isa.simd.arithmetic import Lanewise
from jumar.isa.simd.conversion import Conversion
from jumar.tile.simd.calls import Binding, Call

_EXACT, _GRADUAL = 1, 2
"""The codes of TileLang's `precision` annotation; 0 is the bare instruction."""

_PRECISE = {
    (arithmetic.DIVIDE, _EXACT): arithmetic.EXACT_DIVIDE,
    (arithmetic.EXP, _GRADUAL): arithmetic.GRADUAL_EXP,
    (arithmetic.LN, _GRADUAL): arithmetic.GRADUAL_LN,
    (arithmetic.SQRT, _GRADUAL): arithmetic.GRADUAL_SQRT,
}
_ROUNDINGS = {
    "ROUND_R": Rounding.RINT,
    "ROUND_A": Rounding.ROUND,
    "ROUND_F": Rounding.FLOOR,
    "ROUND_C": Rounding.CEIL,
    "ROUND_Z": Rounding.TRUNC,
    "ROUND_O": Rounding.ODD,
}
_PARTS = {"PART_EVEN": 0, "PART_ODD": 1, "PART_P0": 0, "PART_P1": 1, "PART_P2": 2, "PART_P3": 3}
_SWITCHES: dict[str, tuple[str, Any]] = {
    **{flag: ("rounding", rounding) for flag, rounding in _ROUNDINGS.items()},
    **{flag: ("part", part) for flag, part in _PARTS.items()},
    "RS_ENABLE": ("saturate", True),
    "RS_DISABLE": ("saturate", False),
}
"""The field of a `Conversion` that each flag sets, and its value."""


def _apply(call: Call, instruction: Lanewise, *sources: Value, mask: int) -> Any:
    if sources[0].dtype is ir.f32:
        default = _EXACT if instruction is arithmetic.DIVIDE and not call.importer.origin.fast_math else 0
        precision = int(call.node.annotations.get("precision", default))
        instruction = _PRECISE.get((instruction, precision), instruction)
    return call.run(instruction, *sources, predicate=call.predicate(mask), old=call.old())


def _unary(instruction: Lanewise, call: Call) -> Any:
    return _apply(call, instruction, call.register(0), mask=1)


def _binary(instruction: Lanewise, call: Call) -> Any:
    first = call.register(0)
    return _apply(call, instruction, first, call.like(1, first), mask=2)


def _with_scalar(instruction: Lanewise, call: Call) -> Any:
    return _apply(call, instruction, call.register(0), call.broadcast(1, call.dtype_of(0)), mask=2)


def _shift(instruction: Lanewise, call: Call) -> Any:
    value, counts = call.register(0), call.register(1)
    arithmetic.check_dtype(f"the count of {call.name}", counts.dtype, (ir.signed(value.dtype.bits), value.dtype))
    return _apply(call, instruction, value, counts, mask=2)


def _shift_by_scalar(instruction: Lanewise, call: Call) -> Any:
    value = call.register(0)
    return _apply(call, instruction, value, arithmetic.shift_counts(call.scalar(1), value.dtype), mask=2)


def _combine(op: str, call: Call) -> Any:
    return call.run(predicates.combine, op, call.predicate(0), call.predicate(1), call.predicate(2))


def _invert(call: Call) -> Any:
    return call.run(predicates.invert, call.predicate(0), call.predicate(1))


def _logic(on_predicates: Binding, on_registers: Binding, call: Call) -> Any:
    """C++ overloads these for predicates."""
    return on_predicates(call) if call.dtype_of(0) is ir.bool_ else on_registers(call)


def _accumulate_product(call: Call) -> Any:
    total = call.accumulator()
    return _apply(call, arithmetic.MULTIPLY_ADD, call.like(0, total), call.like(1, total), total, mask=2)


def _accumulate_multiple(call: Call) -> Any:
    total = call.accumulator()
    return _apply(call, arithmetic.MULTIPLY_ADD, call.like(0, total), call.broadcast(1, call.dtype), total, mask=2)


def _scale_and_add(call: Call) -> Any:
    factor = call.accumulator()
    return _apply(call, arithmetic.MULTIPLY_ADD, factor, call.like(0, factor), call.like(1, factor), mask=2)


def _carry(subtract: bool, has_carry_in: bool, call: Call) -> Any:
    first, carry = call.register(0), call.predicate(2) if has_carry_in else None
    return call.run(arithmetic.add_with_carry, first, call.like(1, first), carry, call.predicate(-1), subtract)


def _multiply_long(call: Call) -> Any:
    first = call.register(0)
    return call.run(arithmetic.multiply_long, first, call.like(1, first), call.predicate(2))


def _compare(has_scalar: bool, call: Call) -> Any:
    first = call.register(0)
    second = call.broadcast(1, call.dtype_of(0)) if has_scalar else call.like(1, first)
    return call.run(arithmetic.compare, call.constant(3), first, second, call.predicate(2))


def _select(call: Call) -> Any:
    first = call.register(0)
    return call.run(arithmetic.select, first, call.like(1, first), call.predicate(2))


def _ramp(call: Call) -> Any:
    descending = call.choice(1, {"INC_ORDER": False, "DEC_ORDER": True})
    return call.run(arithmetic.ramp, call.broadcast(0, call.dtype), descending)


def _convert(call: Call) -> Any:
    """Which switches a conversion has, and their order, depend on its dtypes."""
    flags = call.flags[:-1]
    if unknown := next((flag for flag in flags if flag not in _SWITCHES), None):
        raise Refusal(f"vcvt from {call.dtype_of(0)} to {call.dtype} does not have {unknown}")
    conversion = Conversion(call.dtype_of(0), call.dtype, **dict(_SWITCHES[flag] for flag in flags))
    return call.run(conversion, call.register(0), call.predicate(1), call.old())


def _pattern(call: Call) -> Any:
    return predicates.pattern(call.constant(1), call.constant(0))


BINDINGS: dict[str, Binding] = {
    "vadd": partial(_binary, arithmetic.ADD),
    "vsub": partial(_binary, arithmetic.SUBTRACT),
    "vmul": partial(_binary, arithmetic.MULTIPLY),
    "vdiv": partial(_binary, arithmetic.DIVIDE),
    "vmax": partial(_binary, arithmetic.MAXIMUM),
    "vmin": partial(_binary, arithmetic.MINIMUM),
    "vabsdif": partial(_binary, arithmetic.DISTANCE),
    "vexpdif": partial(_binary, arithmetic.EXP_OF_DIFFERENCE),
    "vprelu": partial(_binary, arithmetic.LEAKY_RELU),
    "vadds": partial(_with_scalar, arithmetic.ADD),
    "vmuls": partial(_with_scalar, arithmetic.MULTIPLY),
    "vmaxs": partial(_with_scalar, arithmetic.MAXIMUM),
    "vmins": partial(_with_scalar, arithmetic.MINIMUM),
    "vlrelu": partial(_with_scalar, arithmetic.LEAKY_RELU),
    "vabs": partial(_unary, arithmetic.ABSOLUTE),
    "vneg": partial(_unary, arithmetic.NEGATE),
    "vrelu": partial(_unary, arithmetic.RELU),
    "vexp": partial(_unary, arithmetic.EXP),
    "vln": partial(_unary, arithmetic.LN),
    "vsqrt": partial(_unary, arithmetic.SQRT),
    "vshl": partial(_shift, arithmetic.SHIFT_LEFT),
    "vshr": partial(_shift, arithmetic.SHIFT_RIGHT),
    "vshls": partial(_shift_by_scalar, arithmetic.SHIFT_LEFT),
    "vshrs": partial(_shift_by_scalar, arithmetic.SHIFT_RIGHT),
    "vand": partial(_logic, partial(_combine, "and"), partial(_binary, arithmetic.AND)),
    "vor": partial(_logic, partial(_combine, "or"), partial(_binary, arithmetic.OR)),
    "vxor": partial(_logic, partial(_combine, "xor"), partial(_binary, arithmetic.XOR)),
    "vnot": partial(_logic, _invert, partial(_unary, arithmetic.NOT)),
    "vmula": _accumulate_product,
    "vaxpy": _accumulate_multiple,
    "vmadd": _scale_and_add,
    "vaddc": partial(_carry, False, False),
    "vsubc": partial(_carry, True, False),
    "vaddcs": partial(_carry, False, True),
    "vsubcs": partial(_carry, True, True),
    "vmull": _multiply_long,
    "vcmp": partial(_compare, False),
    "vcmps": partial(_compare, True),
    "vsel": _select,
    "vdup": lambda call: _apply(call, arithmetic.MOVE, call.broadcast(0, call.dtype), mask=1),
    "vci": _ramp,
    "vcvt": _convert,
    "pset": _pattern,
    "pge": _pattern,
    "update_mask": lambda call: call.run(predicates.first, call.scalar(0), call.constant(1)),
    "pand": partial(_combine, "and"),
    "por": partial(_combine, "or"),
    "pxor": partial(_combine, "xor"),
    "pnot": _invert,
    "psel": _select,
}
