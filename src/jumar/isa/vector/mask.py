"""The mask register and its two modes, which say what an instruction's repeats cover."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from enum import IntEnum

from jumar import ir
from jumar.chips import REPEAT_BYTES, CoreKind
from jumar.ir import DType, Value
from jumar.isa.machine import Machine, Number, Register
from jumar.isa.modes import warn_if_left_on
from jumar.isa.operands import INT, UINT64, Several, Static
from jumar.isa.records import Refusal, api
from jumar.isa.signatures import Signature

MASK_LANES = 128
MAX_REPEATS = 255
MAX_COUNT = ir.i32.max

MASK_FORMS = (UINT64, Several(UINT64, 2))
"""A mask operand is a count of leading lanes, or two words of bits with the low one first."""
MaskArgument = Value | tuple[Value, ...]


def _audit_mask_mode(m: Machine) -> None:
    with m.only_on(CoreKind.AIV):
        hint = "call set_mask_norm and reset_mask after the last vector call"
        warn_if_left_on(m, is_counting(m), m.register(_REGISTER).site, "the mask's counter mode", hint)


# The words are kept inverted, since a register starts as zeros and the mask starts full.
_REGISTER = Register(
    "vector_mask",
    ir.struct("VectorMask", low_off=ir.u64, high_off=ir.u64, counts=ir.u8, site=ir.i32),
    audit=_audit_mask_mode,
)


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


@dataclass(frozen=True, eq=False)
class Mask:
    """One bit for each lane of a repeat."""

    low: Value
    high: Value

    @classmethod
    def leading(cls, lanes: Number) -> Mask:
        count = ir.coerce(lanes, ir.i64)
        return cls(_ones(count), _ones(count - 64))

    @classmethod
    def select(cls, condition: Value, then: Mask, otherwise: Mask) -> Mask:
        return cls(ir.select(condition, then.low, otherwise.low), ir.select(condition, then.high, otherwise.high))

    @property
    def words(self) -> tuple[Value, Value]:
        return self.low, self.high

    def within(self, lanes: int) -> Mask:
        full = Mask.leading(lanes)
        return Mask(self.low & full.low, self.high & full.high)

    def extent(self) -> Value:
        """The number of lanes up to the last one that is on."""
        unused = ir.select(self.high == 0, ir.unary("clz", self.low) + 64, ir.unary("clz", self.high))
        return MASK_LANES - unused.to(ir.i64)

    def bits(self, first: Value, lanes: int) -> Value:
        """An integer of 8 to 64 bits, for that many lanes from `first`, which is a multiple of it."""
        return (ir.select(first < 64, self.low, self.high) >> first).to(ir.unsigned(lanes))


def _ones(count: Value) -> Value:
    return ir.select(count >= 64, ir.u64.max, (ir.const(1, ir.u64) << ir.maximum(count, 0)) - 1)


@dataclass(frozen=True, eq=False)
class Run:
    """Successive repeats under one mask."""

    first: Number
    repeats: Value
    mask: Mask


def lanes_of(dtype: DType) -> int:
    return REPEAT_BYTES * 8 // dtype.bits


@contextmanager
def mask_operand(m: Machine, mask: MaskArgument | None, keeps_length: bool = False) -> Iterator[None]:
    """The register holds a call's mask, if it has one, while the call issues its instructions.

    It stays there, except on the 950. That chip applies masks in software, and in normal mode keeps only words of bits,
    or for a call that `keeps_length` also a count of lanes.
    """
    before = read_mask(m)
    if mask is not None:
        write_mask(m, mask)
    yield
    if m.chip.is_950 and mask is not None:
        with ir.if_(is_counting(m) | (not (isinstance(mask, tuple) or keeps_length))):
            leave_mask(m, before)


def write_mask(m: Machine, mask: MaskArgument) -> None:
    """Put a mask operand in the register. In counter mode it is the total count."""
    if isinstance(mask, tuple):
        if len(mask) not in (1, 2):
            raise Refusal(f"a mask of bits has two words, the low one first, not {len(mask)}")
        _write(m, mask[0], mask[1] if len(mask) == 2 else 0)
        return
    m.require(mask >= 0, "invalid-argument", "mask is {}, but a count of elements cannot be negative", mask)
    if not m.chip.is_950:
        message = "mask is {} in counter mode, but the vendor's header turns it into bits, which make another count"
        hint = "give the count to set_vector_mask, and pass is_set_mask=False"
        m.advise(~is_counting(m) | (mask <= 1), "invalid-argument", message, mask, hint=hint)
    leading = Mask.leading(mask)
    _write(m, ir.select(is_counting(m), mask, leading.low), leading.high)


def _write(m: Machine, low: Number, high: Number) -> None:
    register = m.register(_REGISTER)
    register.low_off, register.high_off = ~ir.coerce(low, ir.u64), ~ir.coerce(high, ir.u64)


def read_mask(m: Machine) -> Mask:
    """In counter mode the low word is the count."""
    register = m.register(_REGISTER)
    return Mask(~register.low_off, ~register.high_off)


def is_counting(m: Machine) -> Value:
    return m.register(_REGISTER).counts != 0


def leave_mask(m: Machine, mask: Mask) -> None:
    """The mode stays as it is."""
    _write(m, *mask.words)


def leave_normal_mode(m: Machine) -> None:
    m.register(_REGISTER).counts = 0


def reset_mask_state(m: Machine) -> None:
    """Normal mode with every lane on."""
    _write(m, -1, -1)
    leave_normal_mode(m)


def end_count_form(m: Machine) -> None:
    """Most count forms run in counter mode and then reset the register. The 950's do not use it."""
    if not m.chip.is_950:
        reset_mask_state(m)


def expect_normal_mode(m: Machine) -> None:
    """For a count form that the vendor builds from masked repeats, before the 950."""
    message = "this call sets a mask of its own, which the card reads as a count while the mask is in counter mode"
    m.advise(~is_counting(m), "invalid-argument", message, hint="call set_mask_norm first")


def masked_runs(m: Machine, lanes: int, repeat_times: Number) -> AbstractContextManager[Run]:
    """A loop over what the register selects: one run, or in counter mode the whole repeats and then the rest."""
    mask, counting = read_mask(m), is_counting(m)
    count = ir.select(counting, mask.low.to(ir.i64), 0)
    m.require(
        (count >= 0) & (count <= MAX_COUNT),
        "invalid-argument",
        "the mask is in counter mode, and holds the count {}",
        count,
        hint="give it a count with set_vector_mask, or leave counter mode with set_mask_norm",
    )
    m.in_range("repeat_times", ir.select(counting, 0, repeat_times), 0, MAX_REPEATS)
    usual = Mask.select(counting, Mask.leading(MASK_LANES), mask)
    return _runs(ir.select(counting, count // lanes, repeat_times), usual.within(lanes), count % lanes)


def counted_runs(lanes: int, count: Value) -> AbstractContextManager[Run]:
    """A loop over the runs that cover `count` elements, whatever the register holds."""
    return _runs(count // lanes, Mask.leading(lanes), count % lanes)


@contextmanager
def _runs(repeats: Value, mask: Mask, rest: Value) -> Iterator[Run]:
    last = Mask.leading(rest)
    with ir.loop((repeats == 0).to(ir.i64), (rest > 0).to(ir.i64) + 1) as index:
        is_rest = index == 1
        chosen = Mask.select(is_rest, last, mask)
        yield Run(index * repeats, ir.select(is_rest, 1, repeats), chosen)


_SELECTORS = {"dtype": Static(DType), "mode": Static(MaskMode)}


@api("set_vector_mask", Signature("SetVectorMask", ("dtype", "mode")), {"length": INT, **_SELECTORS})
def SET_MASK_LENGTH(m: Machine, length: Value, dtype: DType, mode: MaskMode = MaskMode.NORMAL) -> None:
    m.in_range("length", length, 0, MAX_COUNT)
    if mode is MaskMode.COUNTER:
        _write(m, length, 0)
    else:
        _write(m, *Mask.leading(length).words)


@api(
    "set_vector_mask",
    Signature("SetVectorMask", ("dtype", "mode")),
    {"mask_high": UINT64, "mask_low": UINT64, **_SELECTORS},
)
def SET_MASK_BITS(
    m: Machine, mask_high: Value, mask_low: Value, dtype: DType, mode: MaskMode = MaskMode.NORMAL
) -> None:
    _write(m, mask_low, mask_high)


@api("reset_mask", Signature("ResetMask"), {}, inline=True)
def RESET_MASK(m: Machine) -> None:
    _write(m, -1, -1)


@api("set_mask_count", Signature("SetMaskCount"), {}, inline=True)
def SET_MASK_COUNT(m: Machine) -> None:
    register = m.register(_REGISTER)
    register.counts, register.site = 1, m.core.site


@api("set_mask_norm", Signature("SetMaskNorm"), {}, inline=True)
def SET_MASK_NORM(m: Machine) -> None:
    leave_normal_mode(m)
