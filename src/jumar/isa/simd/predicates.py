"""Instructions that make and combine predicates."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Value
from jumar.isa.machine import Machine
from jumar.isa.simd.registers import DUAL_ISSUE, REGISTER_BYTES, constant_predicate, lanes_of, predicate_of

WIDTHS = (8, 16, 32, 64)
_LENGTHS = (1, 2, 3, 4, 8, 16, 32, 64, 128)


def _patterns(lanes: int) -> dict[str, range]:
    return {
        "PAT_ALL": range(lanes),
        "PAT_ALLF": range(0),
        "PAT_H": range(lanes // 2),
        "PAT_Q": range(lanes // 4),
        "PAT_M3": range(0, lanes, 3),
        "PAT_M4": range(0, lanes, 4),
        **{f"PAT_VL{length}": range(min(length, lanes)) for length in _LENGTHS},
    }


PATTERNS = tuple(_patterns(REGISTER_BYTES))


def pattern(name: str, bits: int) -> Value:
    """A fixed pattern. It is a constant, so that whatever it leaves wholly active needs no masking."""
    return constant_predicate(_patterns(lanes_of(bits))[name], bits)


def first(m: Machine, count: Value, bits: int) -> Value:
    """The first `count` lanes. The count is a uint32, so a negative one means all."""
    m.spend(DUAL_ISSUE)
    lanes = lanes_of(bits)
    index = ir.unsigned(max(bits, 16))
    return predicate_of(ir.iota(index, lanes) < ir.minimum(count.to(ir.u32), lanes).to(index))


def from_bits(m: Machine, words: Value, bits: int) -> Value:
    """`words` has a bit for each lane, which goes to all the lane's bits."""
    m.spend(1)
    chosen = words.view(ir.bool_[lanes_of(bits)]).to(ir.u8)
    return ir.shuffle(chosen, (byte * 8 // bits for byte in range(REGISTER_BYTES)))


def combine(m: Machine, op: str, a: Value, b: Value, predicate: Value) -> Value:
    """`and`, `or` or `xor`, bit by bit."""
    m.spend(1)
    return ir.binary(op, a, b) & predicate


def invert(m: Machine, a: Value, predicate: Value) -> Value:
    return combine(m, "xor", a, predicate, predicate)
