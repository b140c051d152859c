"""Where tensors end in UB, for a library that hands registers plain pointers. Only `check` keeps this.

A register's load overhangs a tensor's last elements, and what lies there is no concern of the load's.
"""

from __future__ import annotations

from jumar import ir
from jumar.chips import BLOCK_BYTES, CHIPS
from jumar.ir import Ref, Value, i64, u64
from jumar.isa.machine import Machine, Register

_BITS = 64
_BLOCKS = max(chip.memory_bytes["UB"] for chip in CHIPS.values()) // BLOCK_BYTES
_ENDS = Register("ends of tensors", ir.ArrayType(u64, _BLOCKS // _BITS + 2))
"""A bit for each block, which is set if a tensor ends with it."""


def _word(m: Machine, index: Value) -> Ref:
    return m.register(_ENDS).part(index)


def note(m: Machine, start: Value, nbytes: Value) -> None:
    """A tensor is about to be used. It replaces those that ended inside it."""
    first, last = start // BLOCK_BYTES, (start + nbytes - 1) // BLOCK_BYTES
    with ir.if_((start >= 0) & (nbytes > 0) & (last < _BLOCKS)):
        ones = ir.const(u64.max, u64)
        with ir.loop(first // _BITS, last // _BITS + 1) as index:
            low, high = ir.maximum(first - index * _BITS, 0), ir.minimum(last - index * _BITS, _BITS - 1)
            inside = ones << low.to(u64) & ones >> (_BITS - 1 - high).to(u64)
            _word(m, index).set(_word(m, index).get() & ~inside)
        word = _word(m, last // _BITS)
        word.set(word.get() | ir.const(1, u64) << (last % _BITS).to(u64))


def reach(m: Machine, address: Value, nbytes: int) -> Value:
    """How many of these bytes lie in the tensor that they start in."""
    block = ir.clamp(address >> BLOCK_BYTES.bit_length() - 1, 0, _BLOCKS)
    index, shift = block >> _BITS.bit_length() - 1, (block & _BITS - 1).to(u64)
    ahead = _word(m, index).get() >> shift | _word(m, index + 1).get() << 1 << _BITS - 1 - shift
    end = (block + ir.unary("ctz", ahead).to(i64) + 1) * BLOCK_BYTES
    return ir.select(ahead == 0, nbytes, ir.minimum(end - address, nbytes))
