"""Loads and stores between registers and UB, in each distribution."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Const, DType, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.records import Refusal
from jumar.isa.simd import tensor_ends
from jumar.isa.simd.permutation import unwoven, woven
from jumar.isa.simd.registers import BLOCKS, DUAL_ISSUE, REGISTER_BYTES, active, bits_of, lanes_of, register_of
from jumar.isa.vector.mask import MASK_LANES


def spend_store(m: Machine, cycles: float) -> None:
    # UB serves two reads in a cycle, or a read and a write: a store also takes one of the loads' turns.
    m.spend(cycles, Unit.STORE)
    m.spend(cycles * DUAL_ISSUE, Unit.LOAD)


def read(m: Machine, place: Place, nbytes: int, align: int = BLOCK_BYTES, used: Value | None = None) -> None:
    reach: Value | int = nbytes
    if m.is_checking and place.end is not None:
        # A load has no predicate, so it has to overhang a buffer's last elements. That is neither a fault nor a race.
        reach = ir.select(place.address < place.end, ir.minimum(place.end - place.address, nbytes), nbytes)
    elif m.is_checking:
        reach = tensor_ends.reach(m, place.address, nbytes)
    if m.is_checking and used is not None:
        lanes = active(used, place.dtype.bits)
        count = ir.reduce("max", ir.select(lanes, ir.iota(ir.u16, lanes.lanes) + 1, 0))
        reach = ir.minimum(count.to(ir.i64) * place.dtype.size, reach)
    m.touch(Access(place, Use.READ, reach, align=min(nbytes, align), name="src"))
    m.spend(DUAL_ISSUE if nbytes <= REGISTER_BYTES else 1, Unit.LOAD)


def _write(m: Machine, place: Place, value: Value) -> None:
    m.touch(Access(place, Use.WRITE, value.type.size, align=min(value.type.size, BLOCK_BYTES), name="dst"))
    place.store(value)


@dataclass(frozen=True)
class Distribution:
    """How many elements a load reads for a register of so many lanes, and how it lays them out."""

    elements: Callable[[int], int]
    arrange: Callable[[Value, int], Value]


def _repeat_each(elements: Value, lanes: int) -> Value:
    return ir.shuffle(elements, (lane * elements.lanes // lanes for lane in range(lanes)))


def _repeat_all(elements: Value, lanes: int) -> Value:
    return ir.shuffle(elements, (lane % elements.lanes for lane in range(lanes)))


def _extend(elements: Value, lanes: int) -> Value:
    return elements.to(ir.unsigned(REGISTER_BYTES * 8 // elements.lanes))


CONTIGUOUS = Distribution(lambda lanes: lanes, lambda elements, lanes: elements)
ELEMENT = Distribution(lambda lanes: 1, _repeat_each)
ELEMENT_PER_BLOCK = Distribution(lambda lanes: BLOCKS, _repeat_each)
BLOCK = Distribution(lambda lanes: lanes // BLOCKS, _repeat_all)
UPSAMPLED = Distribution(lambda lanes: lanes // 2, _repeat_each)
DOWNSAMPLED = Distribution(lambda lanes: lanes * 2, lambda elements, lanes: elements[::2])
UNPACKED = Distribution(lambda lanes: lanes // 2, _extend)
UNPACKED_4 = Distribution(lambda lanes: lanes // 4, _extend)


def load(m: Machine, place: Place, dtype: DType, distribution: Distribution, used: Value | None = None) -> Value:
    register = register_of(dtype)
    raw = ir.unsigned(register.dtype.bits)[distribution.elements(register.lanes)]
    if distribution.arrange is _extend and raw.lanes < lanes_of(64):
        raise Refusal(f"vld cannot unpack {dtype}: a lane would have more than 64 bits")
    read(m, place, raw.size, used=used)
    return distribution.arrange(place.load(raw), register.lanes).view(register)


def load_pair(m: Machine, place: Place, dtype: DType) -> tuple[Value, Value]:
    """The even and the odd elements of two registers' worth."""
    read(m, place, 2 * REGISTER_BYTES)
    return unwoven(place.load(register_of(dtype)), place.load(register_of(dtype), REGISTER_BYTES))


def _leading(chosen: Value) -> int | None:
    """How many lanes are chosen, if they are known to be the first ones."""
    if not isinstance(chosen, Const):
        return None
    lanes = chosen.value if isinstance(chosen.value, tuple) else (chosen.value,) * chosen.lanes
    return None if any(lanes[sum(lanes) :]) else sum(lanes)


def _words(chosen: Value) -> tuple[Value, Value]:
    low = chosen[:64].view(ir.unsigned(min(chosen.lanes, 64))).to(ir.u64)
    return low, chosen[64:].view(ir.u64) if chosen.lanes > 64 else ir.const(0, ir.u64)


def _touch_chosen(m: Machine, place: Place, elements: Value, chosen: Value, pitch: Value | int) -> None:
    """Touch the chosen elements of blocks that lie `pitch` bytes apart."""
    place = place.as_type(elements.dtype)
    for first in range(0, chosen.lanes, MASK_LANES):
        part = chosen[first : first + MASK_LANES]
        start = place.at(first * elements.dtype.size // BLOCK_BYTES * pitch)
        blocks = ((part.lanes * elements.dtype.size // BLOCK_BYTES, pitch),)
        m.touch(Access(start, Use.WRITE, BLOCK_BYTES, blocks, BLOCK_BYTES, _words(part), name="dst"))


def store(m: Machine, place: Place, register: Value, predicate: Value, kept_bits: int | None = None) -> None:
    """Store the active lanes, or only their low `kept_bits`, packed."""
    spend_store(m, 1)
    chosen = active(predicate, register.dtype.bits)
    elements = bits_of(register).to(ir.unsigned(kept_bits or register.dtype.bits))
    count = _leading(chosen)
    if count is None:
        _touch_chosen(m, place, elements, chosen, BLOCK_BYTES)
        place.store(elements, mask=chosen)
    elif count:
        m.touch(Access(place, Use.WRITE, count * elements.dtype.size, align=BLOCK_BYTES, name="dst"))
        place.store(elements[:count])


def store_first(m: Machine, place: Place, register: Value) -> None:
    spend_store(m, 1)
    _write(m, place, bits_of(register)[0])


def store_pair(m: Machine, place: Place, even: Value, odd: Value) -> None:
    spend_store(m, 2)
    _write(m, place, ir.concat(woven(bits_of(even), bits_of(odd))))


def store_blocks(m: Machine, place: Place, register: Value, predicate: Value, pitch: Value) -> None:
    """Store the active lanes, with the register's blocks `pitch` bytes apart."""
    spend_store(m, 2)
    elements, chosen = bits_of(register), active(predicate, register.dtype.bits)
    per_block, count = elements.lanes // BLOCKS, _leading(chosen)
    whole_blocks = None if count is None or count % per_block else count // per_block
    if whole_blocks is None:
        _touch_chosen(m, place, elements, chosen, pitch)
    else:
        m.touch(Access(place, Use.WRITE, BLOCK_BYTES, ((whole_blocks, pitch),), BLOCK_BYTES, name="dst"))
    for block in range(BLOCKS if whole_blocks is None else whole_blocks):
        lanes = slice(block * per_block, (block + 1) * per_block)
        place.store(elements[lanes], pitch * block, chosen[lanes])


def load_blocks(m: Machine, place: Place, predicate: Value, pitch: Value) -> Value:
    """Blocks that lie `pitch` bytes apart. One in which no lane is active is not read, and gives zeros."""
    m.spend(2, Unit.LOAD)
    blocks = []
    for block in range(BLOCKS):
        is_wanted = ir.reduce("or", predicate[block * BLOCK_BYTES : (block + 1) * BLOCK_BYTES].view(ir.u64)) != 0
        there = place.at(pitch * block)
        m.touch(Access(there, Use.READ, BLOCK_BYTES, align=BLOCK_BYTES, when=is_wanted, name="src"))
        blocks.append(ir.select(is_wanted, there.load(ir.u8[BLOCK_BYTES]), 0))
    return ir.concat(blocks)


def load_predicate(m: Machine, place: Place, distribution: Distribution) -> Value:
    bits = ir.bool_[distribution.elements(REGISTER_BYTES)]
    read(m, place, bits.size)
    return distribution.arrange(place.load(bits).to(ir.u8), REGISTER_BYTES)


def store_predicate(m: Machine, place: Place, predicate: Value, packed: bool) -> None:
    """Store its 256 bits, or the 128 even ones."""
    spend_store(m, 1)
    _write(m, place, active(predicate, 16 if packed else 8).view(ir.u64))
