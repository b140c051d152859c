"""Loads and stores at any address. An alignment register carries a partial block from one to the next.

Here that register has the shape of any other. Its first block is the data, and three words after it say where that
data belongs. All zeros is an empty one.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.simd.registers import PREDICATE, REGISTER_BYTES, active, padded, spill
from jumar.isa.simd.transfer import read, spend_store

EMPTY = ir.const(0, PREDICATE)
_PRIMED, _FIRST, _END = range(BLOCK_BYTES // 8, BLOCK_BYTES // 8 + 3)
"""For loads, the last address of the block that it holds. For stores, the bounds of the bytes that wait in it."""

SQUEEZED = Register("squeezed bytes", ir.struct("Squeezed", stored=ir.i64, waiting=ir.i64))
"""`stored` is the AR register. `waiting` is what the latest `vsqz` kept, which `vstur` is to store."""


def _word(align: Value, index: int) -> Value:
    return align.view(ir.i64)[index]


def prime(m: Machine, place: Place) -> Value:
    read(m, place, place.dtype.size, place.dtype.size)
    return _primed_for(place.address)


def _primed_for(address: Value) -> Value:
    return ir.insert(EMPTY.view(ir.i64), _PRIMED, address | BLOCK_BYTES - 1)


def load(m: Machine, place: Place, align: Value, step: Value | int) -> tuple[Value, Value]:
    """A register's bytes, and the alignment register for a load `step` bytes further on."""
    if m.is_checking:
        is_primed = (place.address % BLOCK_BYTES == 0) | (_word(align, _PRIMED) == place.address | BLOCK_BYTES - 1)
        message = "this load starts at UB address {}, but its alignment register does not hold the block there"
        hint = "prime it for this address, with LoadUnAlignPre or asc_loadunalign_pre"
        m.advise(is_primed, "invalid-argument", message, place.address, hint=hint)
    read(m, place, REGISTER_BYTES, place.dtype.size)
    return place.load(PREDICATE), _primed_for(place.address + step)


def _write(m: Machine, place: Place, source: Place, nbytes: Value) -> None:
    m.touch(Access(place, Use.WRITE, nbytes, name="dst"))
    place.copy_from(source, ir.maximum(nbytes, 0))


def _stored(m: Machine, place: Place, align: Value, data: Value, nbytes: Value) -> Value:
    m.in_range("count", nbytes // place.dtype.size, 0, REGISTER_BYTES // place.dtype.size)
    first, end, offset = _word(align, _FIRST), _word(align, _END), place.address & BLOCK_BYTES - 1
    message = "this store starts at UB address {}, but its alignment register holds the end of a store up to {}"
    hint = "write that out first, with StoreUnAlignPost or asc_storeunalign_post"
    m.advise((end == first) | (end == place.address), "invalid-argument", message, place.address, end, hint=hint)
    window, block = spill(0, align[:BLOCK_BYTES]), place.at(-offset)
    window.store(data, offset)
    start = ir.select(end == first, offset, ir.minimum(first & BLOCK_BYTES - 1, offset))
    whole = offset + nbytes & -BLOCK_BYTES
    _write(m, block.at(start), window.at(start), whole - start)
    rest = padded(window.load(ir.u8[BLOCK_BYTES], whole)).view(ir.i64)
    rest = ir.insert(rest, _FIRST, block.address + ir.maximum(start, whole))
    return ir.insert(rest, _END, place.address + nbytes).view(PREDICATE)


def store(m: Machine, place: Place, align: Value, register: Value, nbytes: Value) -> Value:
    """Write up to the last block boundary. The bytes after it wait in the alignment register that this gives."""
    spend_store(m, 1)
    return m.routine(_stored, place, align, register.view(PREDICATE), nbytes)


def store_predicate(m: Machine, place: Place, align: Value, predicate: Value) -> Value:
    """One bit for each lane as wide as the place's elements."""
    bits = active(predicate, place.dtype.bits).view(ir.u8)
    return store(m, place, align, padded(bits), ir.const(bits.lanes, ir.i64))


def store_squeezed(m: Machine, base: Place, align: Value, register: Value, advances: bool) -> Value:
    counts = m.register(SQUEEZED)
    align = store(m, base.at(counts.stored), align, register, counts.waiting)
    if advances:
        counts.stored += counts.waiting
    return align


def _flushed(m: Machine, place: Place, align: Value) -> None:
    first, end = _word(align, _FIRST), _word(align, _END)
    message = "this call names UB address {}, but the unaligned stores before it ended at {}"
    m.advise((end == first) | (end == place.address), "invalid-argument", message, place.address, end)
    waiting = spill(0, align[:BLOCK_BYTES]).at(first & BLOCK_BYTES - 1)
    _write(m, place.at(first - place.address), waiting, ir.minimum(end - first, BLOCK_BYTES))


def flush(m: Machine, place: Place, align: Value) -> Value:
    """Write the bytes that wait. `place` is where they end."""
    spend_store(m, 1)
    m.routine(_flushed, place, align)
    return EMPTY
