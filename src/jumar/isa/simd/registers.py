"""Vector registers and predicates as IR values, and how a result is written under a predicate.

A predicate has one bit for each byte of a register, and a lane obeys the bit of its first byte. Here each bit is a
byte, 0 or 1. A predicate then has the shape of a register, and reading it at any lane width needs no shuffle.
"""

from __future__ import annotations

from collections.abc import Iterable

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES
from jumar.ir import Const, DType, Memory, Value, VectorType
from jumar.isa.footprint import Place

REGISTER_BYTES = REPEAT_BYTES
BLOCKS = REGISTER_BYTES // BLOCK_BYTES
PREDICATE = ir.u8[REGISTER_BYTES]

DUAL_ISSUE = 0.5
"""The cycles of an instruction of which two start in one cycle."""


def lanes_of(bits: int) -> int:
    return REGISTER_BYTES * 8 // bits


def register_of(dtype: DType) -> VectorType:
    """Predicates and 4-bit elements are held as bytes."""
    return PREDICATE if dtype.bits < 8 else dtype[lanes_of(dtype.bits)]


def bits_of(value: Value) -> Value:
    return value.view(ir.unsigned(value.dtype.bits))


def active(predicate: Value, bits: int) -> Value:
    """Which lanes of this width take part: a constant, if the predicate is one."""
    if isinstance(predicate, Const):
        return predicate[:: bits // 8].to(ir.bool_)
    return predicate.view(ir.unsigned(bits)) & 1 != 0


def predicate_of(chosen: Value) -> Value:
    """Set the first bit of each chosen lane."""
    return chosen.to(ir.unsigned(REGISTER_BYTES * 8 // chosen.lanes)).view(PREDICATE)


def constant_predicate(chosen: Iterable[int], bits: int) -> Value:
    first_bytes = {lane * bits // 8 for lane in chosen}
    return ir.const((byte in first_bytes for byte in range(REGISTER_BYTES)), ir.u8)


def blend(chosen: Value, result: Value, old: Value | None = None) -> Value:
    """The other lanes keep `old`, which is merging, or with none become zero."""
    kept = 0 if old is None else bits_of(old.view(result.type))
    return ir.select(chosen, bits_of(result), kept).view(result.type)


def masked(result: Value, predicate: Value, old: Value | None = None) -> Value:
    return blend(active(predicate, result.dtype.bits), result, old)


def padded(low: Value, high: bool = False) -> Value:
    """A whole register: these lanes at its low or its high end, and zeros in the rest."""
    rest = [low.lanes] * (lanes_of(low.dtype.bits) - low.lanes)
    lanes = [*rest, *range(low.lanes)] if high else [*range(low.lanes), *rest]
    return ir.shuffle(bits_of(low), lanes, ir.const(0, ir.unsigned(low.dtype.bits))).view(low.dtype)


def spill(slot: int, value: Value) -> Place:
    """Put up to two registers' worth where a loop can index the lanes."""
    place = Place(Memory.SCRATCH, value.dtype, ir.const(ir.SCRATCH_BYTES - (slot + 1) * 2 * REGISTER_BYTES, ir.i64))
    place.store(value)
    return place
