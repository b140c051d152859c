"""Formulas over whole tensors, and their translation into basic instructions.

A formula is written once with operators. Its intermediate values get slots of the scratch, each as long as the
scratch allows, and the instructions run over one piece of the data after another.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Register
from jumar.isa.vector import arithmetic
from jumar.isa.vector.casts import CAST, RoundMode
from jumar.isa.vector.comparisons import CMPMODE, COMPARE, COMPARE_SCALAR
from jumar.isa.vector.family import Family
from jumar.isa.vector.selection import SELECT, SELECT_SCALAR, SelMode
from jumar.library.vector.scratch import bytes_in, ordered_pieces

Scalar = float | Value

_NARROWING = {ir.f16: RoundMode.CAST_NONE, ir.bf16: RoundMode.CAST_RINT}

# The 950's library computes in vector registers. These stand in for them, and are longer, to simulate quickly.
_REGISTER_FILE_BYTES = 16384
# The room to spare is for aligning the start, and for the last step of an instruction, which reaches past its count.
_REGISTER_FILE = Register("library registers", ir.ArrayType(ir.u8, _REGISTER_FILE_BYTES + BLOCK_BYTES + REPEAT_BYTES))


@dataclass(frozen=True, eq=False)
class Lanes:
    """A value for every element: the instruction that makes it, and that instruction's operands after `dst`."""

    op: Family | None
    """None for a source, whose one operand is its place."""
    operands: tuple[Any, ...]

    @property
    def is_bits(self) -> bool:
        return self.op in (COMPARE, COMPARE_SCALAR)

    def _with(self, op: Family, op_with_scalar: Family, other: Lanes | Scalar, *options: CMPMODE) -> Lanes:
        return Lanes(op if isinstance(other, Lanes) else op_with_scalar, (self, other, *options))

    def __add__(self, other: Lanes | Scalar) -> Lanes:
        return self._with(arithmetic.ADD, arithmetic.ADDS, other)

    def __mul__(self, other: Lanes | Scalar) -> Lanes:
        return self._with(arithmetic.MUL, arithmetic.MULS, other)

    def __sub__(self, other: Lanes | float) -> Lanes:
        return Lanes(arithmetic.SUB, (self, other)) if isinstance(other, Lanes) else self + -other

    def __rsub__(self, other: float) -> Lanes:
        return -self + other

    def __truediv__(self, other: Lanes) -> Lanes:
        return Lanes(arithmetic.DIV, (self, other))

    def __rtruediv__(self, other: float) -> Lanes:
        return constant(other) / self

    def __neg__(self) -> Lanes:
        return self * -1

    def __and__(self, other: Lanes) -> Lanes:
        return Lanes(arithmetic.AND, (self, other))

    def __or__(self, other: Lanes) -> Lanes:
        return Lanes(arithmetic.OR, (self, other))

    def __invert__(self) -> Lanes:
        return Lanes(arithmetic.NOT, (self,))

    def __rshift__(self, bits: int) -> Lanes:
        return Lanes(arithmetic.SHIFT_RIGHT, (self, bits))

    def __lt__(self, other: Lanes | float) -> Lanes:
        return self._with(COMPARE, COMPARE_SCALAR, other, CMPMODE.LT)

    def __gt__(self, other: Lanes | float) -> Lanes:
        return self._with(COMPARE, COMPARE_SCALAR, other, CMPMODE.GT)

    def equals(self, other: Lanes | float) -> Lanes:
        return self._with(COMPARE, COMPARE_SCALAR, other, CMPMODE.EQ)

    def minimum(self, other: Lanes | float) -> Lanes:
        return self._with(arithmetic.MIN, arithmetic.MINS, other)

    def maximum(self, other: Lanes | float) -> Lanes:
        return self._with(arithmetic.MAX, arithmetic.MAXS, other)

    def __abs__(self) -> Lanes:
        return Lanes(arithmetic.ABS, (self,))

    def exp(self) -> Lanes:
        return Lanes(arithmetic.EXP, (self,))

    def ln(self) -> Lanes:
        return Lanes(arithmetic.LN, (self,))

    def reciprocal(self) -> Lanes:
        return Lanes(arithmetic.RECIPROCAL, (self,))

    def sqrt(self) -> Lanes:
        return Lanes(arithmetic.SQRT, (self,))

    def rint(self) -> Lanes:
        return Lanes(CAST, (self, RoundMode.CAST_RINT))

    def floor(self) -> Lanes:
        return Lanes(CAST, (self, RoundMode.CAST_FLOOR))

    def ceil(self) -> Lanes:
        return Lanes(CAST, (self, RoundMode.CAST_CEIL))

    def trunc(self) -> Lanes:
        return Lanes(CAST, (self, RoundMode.CAST_TRUNC))


def constant(number: Scalar) -> Lanes:
    return Lanes(arithmetic.DUPLICATE, (number,))


def where(bits: Lanes, then: Lanes | float, otherwise: Lanes | float) -> Lanes:
    chosen = then if isinstance(then, Lanes) else constant(then)
    if isinstance(otherwise, Lanes):
        return Lanes(SELECT, (bits, chosen, otherwise, SelMode.VSEL_TENSOR_TENSOR_MODE))
    return Lanes(SELECT_SCALAR, (bits, chosen, otherwise, SelMode.VSEL_TENSOR_SCALAR_MODE))


def _read_as(source: Place, dtype: DType) -> Lanes:
    elements = Lanes(None, (source,))
    return elements if source.dtype is dtype else Lanes(CAST, (elements, RoundMode.CAST_NONE))


def _inputs(value: Lanes) -> list[Lanes]:
    return [operand for operand in value.operands if isinstance(operand, Lanes)]


def _in_order(result: Lanes) -> list[Lanes]:
    """Every value after those that it needs. The deepest operand goes first, so that fewer wait in slots."""
    depths: dict[Lanes, int] = {}
    order: dict[Lanes, None] = {}

    def depth(value: Lanes) -> int:
        if value not in depths:
            depths[value] = 1 + max(map(depth, _inputs(value)), default=0)
        return depths[value]

    def visit(value: Lanes) -> None:
        if value not in order:
            for needed in sorted(_inputs(value), key=depth, reverse=True):
                visit(needed)
            order[value] = None

    visit(result)
    return [value for value in order if value.op is not None]


def _slots(order: Sequence[Lanes]) -> dict[Lanes, int]:
    """A slot for each value but the last, which goes to the destination."""
    last_reader = {needed: value for value in order for needed in _inputs(value)}
    slots: dict[Lanes, int] = {}
    live: set[Lanes] = set()
    for value in order[:-1]:
        dying = {needed for needed in _inputs(value) if last_reader[needed] is value}
        # A result may replace an operand of its own width, but bits and elements advance at different rates.
        live -= {needed for needed in dying if not (needed.is_bits or value.is_bits)}
        taken = {slots[other] for other in live}
        slots[value] = next(slot for slot in range(len(taken) + 1) if slot not in taken)
        live = live - dying | {value}
    return slots


def _register_file(m: Machine) -> Place:
    start = ir.round_up(ir.address_of(m.register(_REGISTER_FILE)).to(ir.i64), BLOCK_BYTES)
    return Place(Memory.HOST, ir.u8, start, start + _REGISTER_FILE_BYTES)


@dataclass(frozen=True)
class Narrow:
    """A formula that rounds each step to the tensors' own dtype."""

    formula: Callable[..., Lanes]

    def __call__(self, *sources: Lanes) -> Lanes:
        return self.formula(*sources)


def evaluate(
    m: Machine,
    formula: Callable[..., Lanes],
    dst: Place,
    sources: Sequence[Place],
    count: Value,
    scratch: Place | None,
    then_wait: bool = True,
) -> None:
    """`dst = formula(*sources)`. Unless it is `Narrow`, floats are computed as float32, and rounded once at the end.

    With no scratch, the formula may have one intermediate value at a time, which waits in `dst` and has its dtype.
    `then_wait` says whether a barrier follows the last instruction.
    """
    in_dst = scratch is None and not m.chip.is_950
    working: DType = ir.f32 if dst.dtype.is_float and not (in_dst or isinstance(formula, Narrow)) else dst.dtype
    result = formula(*(_read_as(source, working) for source in sources))
    order = _in_order(result if dst.dtype is working else Lanes(CAST, (result, _NARROWING[dst.dtype])))
    slots = _slots(order)
    if in_dst:
        assert not any(slots.values())
        slots = {}
    scratch = _register_file(m) if m.chip.is_950 else scratch or dst
    slot_count = max(slots.values(), default=-1) + 1
    slot_bytes = (
        bytes_in(scratch) // (slot_count * BLOCK_BYTES) * BLOCK_BYTES if slots else ir.const(ir.i32.max, ir.i64)
    )
    # A piece of a narrow tensor has to end on a block too.
    narrowest = min(place.dtype.size for place in (dst, *sources))
    length = slot_bytes // working.size // (BLOCK_BYTES // narrowest) * (BLOCK_BYTES // narrowest)
    m.require(length > 0, "capacity", "the scratch has {} bytes, which is too few", bytes_in(scratch))
    with ordered_pieces(m, count, length, then_wait) as (first, elements):

        def place(value: Lanes) -> Place:
            if value.op is None:
                return value.operands[0][first]
            if value not in slots:
                return dst[first]
            return replace(scratch.at(slots[value] * slot_bytes), dtype=ir.u8 if value.is_bits else working)

        def lowered(operand: Any) -> Any:
            if isinstance(operand, Lanes):
                return place(operand)
            return operand if isinstance(operand, RoundMode | CMPMODE | SelMode) else ir.coerce(operand, working)

        for value in order:
            assert value.op is not None
            issue = value.op.over if value is order[-1] else value.op.step
            m.routine(issue, elements, place(value), *map(lowered, value.operands))
