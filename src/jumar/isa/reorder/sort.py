"""Sorts, by descending score.

They work on records: a score and an index in 8 bytes, or on Atlas inference a region proposal of eight elements.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import INT, UB, UINT32, Static
from jumar.isa.records import Api, Refusal, api
from jumar.isa.signatures import Signature
from jumar.isa.vector.mask import MAX_REPEATS
from jumar.isa.vector.support import FLOATS, VectorInstruction, expect_dtype, on_chips, require_aligned

PAIR_BYTES = 8
PAIRS_PER_REPEAT = 32
PROPOSAL_FIELDS = 8
PROPOSALS_PER_REPEAT = 16
Y1_FIELD, SCORE_FIELD, LABEL_FIELD = 1, 4, 5
RECORDS_PER_CYCLE = 2
_FIELD_BYTES_PER_CYCLE = 128

WITH_PAIRS = on_chips(FLOATS, FLOATS)
WITH_PROPOSALS = on_chips(inference=FLOATS)


def has_proposals(m: Machine) -> bool:
    return m.chip.arch is Arch.INFERENCE


def record_bytes(m: Machine, dtype: DType) -> int:
    return PROPOSAL_FIELDS * dtype.size if has_proposals(m) else PAIR_BYTES


def sort_key(score_bits: Value) -> Value:
    """An integer that orders as the float does, with both zeros equal."""
    bits = score_bits.view(ir.signed(score_bits.dtype.bits))
    magnitude = bits & bits.dtype.max
    return ir.select(bits < 0, -magnitude, magnitude).to(ir.i32)


def _ranks(score_bits: Value) -> Value:
    """Where each lane goes. Of equal scores the earlier comes first."""
    keys = sort_key(score_bits)
    lanes = ir.iota(ir.i32, keys.lanes)
    ahead = ir.variable(0, keys.type)
    with ir.loop(keys.lanes, dtype=ir.i32) as other:
        key = keys[other]
        ahead.set(ahead.get() + ((keys < key) | ((keys == key) & (lanes > other))).to(ir.i32))
    return ahead.get()


@dataclass(frozen=True, eq=False)
class SortPairs(VectorInstruction):
    dst: Place
    scores: Place
    indices: Place
    repeats: Value

    def footprint(self, m: Machine) -> Iterator[Access]:
        count = self.repeats * PAIRS_PER_REPEAT
        yield Access(self.scores, Use.READ, self.scores.bytes_of(count), align=BLOCK_BYTES, name="the scores")
        yield Access(self.indices, Use.READ, count * ir.u32.size, align=BLOCK_BYTES, name="the indices")
        yield Access(self.dst, Use.WRITE, count * PAIR_BYTES, align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(0, self.repeats * PAIRS_PER_REPEAT, PAIRS_PER_REPEAT) as first:
            scores = self.scores[first].load(ir.unsigned(self.scores.dtype.bits)[PAIRS_PER_REPEAT])
            indices = self.indices[first].load(ir.u32[PAIRS_PER_REPEAT])
            pairs = scores.to(ir.u64) | indices.to(ir.u64) << 32
            self.dst.store(pairs, (_ranks(scores) + first) * PAIR_BYTES)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * (PAIRS_PER_REPEAT / RECORDS_PER_CYCLE)


@dataclass(frozen=True, eq=False)
class SortProposals(VectorInstruction):
    dst: Place
    src: Place
    repeats: Value

    def footprint(self, m: Machine) -> Iterator[Access]:
        nbytes = self.src.bytes_of(self.repeats * (PROPOSALS_PER_REPEAT * PROPOSAL_FIELDS))
        yield Access(self.src, Use.READ, nbytes, align=BLOCK_BYTES, name="src")
        yield Access(self.dst, Use.WRITE, nbytes, align=BLOCK_BYTES, name="dst", apart=True)

    def meaning(self, m: Machine) -> None:
        bits = ir.unsigned(self.src.dtype.bits)
        proposal = bits[PROPOSAL_FIELDS]
        group_bytes = PROPOSALS_PER_REPEAT * proposal.size
        unsorted = Place(Memory.SCRATCH, bits, ir.const(0, ir.i64))
        with ir.loop(0, self.repeats * group_bytes, group_bytes) as group:
            unsorted.copy_from(self.src.at(group), group_bytes)
            starts = ir.iota(ir.i64, PROPOSALS_PER_REPEAT) * proposal.size
            ranks = _ranks(unsorted[SCORE_FIELD].load(bits[PROPOSALS_PER_REPEAT], starts))
            with ir.loop(PROPOSALS_PER_REPEAT) as index:
                self.dst.store(unsorted.load(proposal, index * proposal.size), group + ranks[index] * proposal.size)

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * (PROPOSALS_PER_REPEAT / RECORDS_PER_CYCLE)


@dataclass(frozen=True, eq=False)
class MoveField(VectorInstruction):
    """Elements that lie a number of bytes apart on each side, such as one field of consecutive records."""

    dst: Place
    dst_step: int
    src: Place
    src_step: int
    count: Value

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.src, Use.READ, self.src.dtype.size, ((self.count, self.src_step),), name="src")
        yield Access(self.dst, Use.WRITE, self.src.dtype.size, ((self.count, self.dst_step),), name="dst")

    def meaning(self, m: Machine) -> None:
        with ir.loop(self.count) as index:
            element = self.src.load(ir.unsigned(self.src.dtype.bits), index * self.src_step)
            self.dst.store(element, index * self.dst_step)

    def cost(self, m: Machine) -> Value:
        return self.count.to(ir.f32) * (max(self.dst_step, self.src_step) / _FIELD_BYTES_PER_CYCLE)


@api(
    "sort32",
    Signature("Sort32"),
    {"dst": UB, "src0": UB, "src1": UB, "repeat_time": INT},
    pipe=Pipe.V,
    dtypes=WITH_PAIRS,
)
def SORT32(m: Machine, dst: Place, src0: Place, src1: Place, repeat_time: Value) -> None:
    expect_dtype(dst.dtype, src0=src0)
    expect_dtype(ir.u32, src1=src1)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    m.issue(SortPairs(dst, src0, src1, repeat_time))


@api(
    "rp_sort16",
    Signature("RpSort16"),
    {"dst": UB, "src": UB, "repeat_time": INT},
    pipe=Pipe.V,
    dtypes=WITH_PROPOSALS,
)
def RP_SORT16(m: Machine, dst: Place, src: Place, repeat_time: Value) -> None:
    expect_dtype(dst.dtype, src=src)
    m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
    m.issue(SortProposals(dst, src, repeat_time))


def _field_mover(name: str, cpp: str, into_records: bool) -> Api:
    def body(m: Machine, dst: Place, src: Place, repeat_time: Value, mode_number: Value) -> None:
        expect_dtype(dst.dtype, src=src)
        m.in_range("repeat_time", repeat_time, 0, MAX_REPEATS)
        m.in_range("mode_number", mode_number, 0, LABEL_FIELD)
        require_aligned(m, dst=dst, src=src)
        count, element, record = repeat_time * PROPOSALS_PER_REPEAT, dst.dtype.size, record_bytes(m, dst.dtype)
        if into_records:
            m.issue(MoveField(dst[mode_number], record, src, element, count))
        else:
            m.issue(MoveField(dst, element, src[mode_number], record, count))

    operands = {"dst": UB, "src": UB, "repeat_time": INT, "mode_number": INT}
    return Api(name, Signature(cpp), operands, body, pipe=Pipe.V, dtypes=WITH_PROPOSALS)


PROPOSAL_CONCAT = _field_mover("proposal_concat", "ProposalConcat", into_records=True)
PROPOSAL_EXTRACT = _field_mover("proposal_extract", "ProposalExtract", into_records=False)


def _in_elements(name: str, cpp: str, operand: str) -> Api:
    def body(m: Machine, dtype: DType, **records: Value) -> Value:
        if dtype not in FLOATS:
            raise Refusal(f"{name} takes float16 or float32, not {dtype}")
        return (records[operand] * (record_bytes(m, dtype) // dtype.size)).to(ir.u32)

    operands = {operand: UINT32, "dtype": Static(DType)}
    return Api(
        name, Signature(cpp, ("dtype",)), operands, body, {"dtype": ir.f32}, result=ir.u32, pure=True, inline=True
    )


GET_SORT_LEN = _in_elements("get_sort_len", "GetSortLen", "elem_count")
GET_SORT_OFFSET = _in_elements("get_sort_offset", "GetSortOffset", "elem_offset")
