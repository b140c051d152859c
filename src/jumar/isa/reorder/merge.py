"""Merges of up to four sorted queues."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.chips import BLOCK_BYTES, Pipe
from jumar.ir import ArrayType, Memory, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Register
from jumar.isa.operands import FLAG, INT, UB, UINT16, UINT32, Filled, Scalar, Several
from jumar.isa.records import Api, Refusal, api
from jumar.isa.reorder.sort import (
    RECORDS_PER_CYCLE,
    SCORE_FIELD,
    WITH_PAIRS,
    WITH_PROPOSALS,
    has_proposals,
    record_bytes,
    sort_key,
)
from jumar.isa.signatures import Out, Packed, Signature, TypeOf, types_of
from jumar.isa.sync import flags
from jumar.isa.vector.mask import MAX_REPEATS
from jumar.isa.vector.support import FLOATS_EVERYWHERE, DTypes, VectorInstruction, expect_dtype

QUEUES = 4
_LAST = QUEUES - 1
_MAX_QUEUE_LENGTH = 4095
MERGED_COUNTS = ArrayType(ir.u16, QUEUES)
_MERGED = Register("merged", MERGED_COUNTS)


@dataclass(frozen=True, eq=False)
class Merge(VectorInstruction):
    """A queue that takes no part has length 0, and bit q of `watched` stops the merge when queue q runs out."""

    dst: Place
    queues: tuple[Place, ...]
    lengths: tuple[Value, ...]
    watched: Value
    repeats: Value

    def _total(self) -> Value:
        return sum(self.lengths[1:], self.lengths[0])

    def footprint(self, m: Machine) -> Iterator[Access]:
        size = record_bytes(m, self.dst.dtype)
        dims = ((self.repeats, self._total() * size),)
        for number, (queue, length) in enumerate(zip(self.queues, self.lengths, strict=True)):
            yield Access(queue, Use.READ, length * size, dims, align=size, name=f"src{number + 1}")
        nbytes = self._total() * size * self.repeats
        align = size if has_proposals(m) else BLOCK_BYTES
        yield Access(self.dst, Use.WRITE, nbytes, align=align, when=self.watched == 0, name="dst", apart=True)

    def meaning(self, m: Machine) -> None:
        size = record_bytes(m, self.dst.dtype)
        with ir.loop(self.repeats) as repeat:
            offset = repeat * self._total() * size
            # Merged aside first, since how much of dst is written may depend on the data.
            merged = self._merge(m, offset)
            m.touch(Access(self.dst, Use.WRITE, merged, align=size, when=self.watched != 0, name="dst"))
            ir.copy(Memory.UB, self.dst.address + offset, Memory.SCRATCH, 0, merged)

    def _merge(self, m: Machine, offset: Value) -> Value:
        size = record_bytes(m, self.dst.dtype)
        score_offset = SCORE_FIELD * self.dst.dtype.size if has_proposals(m) else 0
        per_queue = ArrayType(ir.i64, QUEUES)
        heads = ir.declare(per_queue, [queue.address + offset for queue in self.queues])
        left = ir.declare(per_queue, self.lengths)
        bids = ir.declare(per_queue)

        def bid(queue: Value | int) -> None:
            """The low bits name the queue, and let the earlier one win a tie."""
            score = ir.load(Memory.UB, heads[queue] + score_offset, ir.unsigned(self.dst.dtype.bits))
            bids[queue] = ir.select(left[queue] > 0, sort_key(score).to(ir.i64) * QUEUES + (_LAST - queue), ir.i64.min)

        for number in range(QUEUES):
            bid(number)
        empty = sum((length == 0).to(ir.i64) << number for number, length in enumerate(self.lengths))
        end = ir.variable(ir.select(self.watched & empty != 0, 0, self._total() * size), ir.i64)
        written = ir.variable(0, ir.i64)
        with ir.while_(lambda: written.get() < end.get()):
            queue = _LAST - (ir.maximum(ir.maximum(bids[0], bids[1]), ir.maximum(bids[2], bids[3])) & _LAST)
            ir.store(Memory.SCRATCH, written.get(), ir.load(Memory.UB, heads[queue], ir.u8[size]))
            written.set(written.get() + size)
            heads[queue] += size
            left[queue] -= 1
            bid(queue)
            with ir.if_((left[queue] == 0) & (self.watched >> queue & 1 != 0)):
                end.set(0)
        for number, length in enumerate(self.lengths):
            m.register(_MERGED)[number] = length - left[number]
        return written.get()

    def cost(self, m: Machine) -> Value:
        return (self._total() * self.repeats).to(ir.f32) / RECORDS_PER_CYCLE


def _merge_queues(
    m: Machine,
    dst: Place,
    queues: Sequence[Place],
    lengths: Sequence[Value],
    suspends: Value | bool,
    valid_bit: Value,
    repeats: Value,
) -> None:
    if len(lengths) != QUEUES:
        raise Refusal(f"a merge takes the lengths of {QUEUES} queues, not of {len(lengths)}")
    expect_dtype(dst.dtype, **{f"src{number + 1}": queue for number, queue in enumerate(queues)})
    given = (1 << len(queues)) - 1
    allowed = " or ".join(str(bits) for bits in (3, 7, 15) if bits <= given)
    is_valid = ((valid_bit == 3) | (valid_bit == 7) | (valid_bit == 15)) & (valid_bit <= given)
    m.require(is_valid, "invalid-argument", f"valid_bit is {{}}, but with these queues must be {allowed}", valid_bit)
    m.in_range("repeat_times", repeats, 0, MAX_REPEATS)
    for length in lengths:
        m.in_range("a queue's length", length, 0, _MAX_QUEUE_LENGTH)
    queues = (*queues, *[queues[0]] * (QUEUES - len(queues)))
    lengths = tuple(ir.select(valid_bit >> number & 1 != 0, length, 0) for number, length in enumerate(lengths))
    watched = ir.select(suspends, valid_bit, 0)
    is_regular = watched == 0
    for number in range(1, QUEUES):
        expected = queues[0].address + lengths[0] * (number * record_bytes(m, dst.dtype))
        is_regular &= (lengths[number] == lengths[0]) & (queues[number].address == expected)
    m.require(
        (repeats <= 1) | is_regular,
        "invalid-argument",
        "{} repeats need four queues of one length, end to end, and no suspension",
        repeats,
    )
    m.issue(Merge(dst, queues, lengths, watched, repeats))


def merged_counts(m: Machine) -> Ref:
    flags.order(m, Pipe.V, Pipe.S)
    return m.register(_MERGED)


# `valid_bit` keeps the queues that were left out from being read.
SOURCE_LIST = Packed("MrgSortSrcList", {name: name for name in ("src1", "src2", "src3", "src4")}, types_of("dst"))
_INFO = Packed(
    "MrgSort4Info",
    {
        "elementLengths": "lengths",
        "ifExhaustedSuspension": "suspends",
        "validBit": "valid_bit",
        "repeatTimes": "repeats",
    },
)
_QUEUES = {"dst": UB, "src1": UB, "src2": UB, "src3": UB, "src4": UB}
_LENGTHS = Several(Scalar(ir.u16), 4)


def _merge_with_info(name: str, cpp: str, dtypes: DTypes) -> Api:
    def body(
        m: Machine,
        dst: Place,
        lengths: Sequence[Value],
        suspends: Value,
        valid_bit: Value,
        repeats: Value,
        **src: Place | None,
    ) -> None:
        queues = [queue for queue in src.values() if queue is not None]
        _merge_queues(m, dst, queues, lengths, suspends, valid_bit, repeats)

    operands = {**_QUEUES, "lengths": _LENGTHS, "suspends": Scalar(ir.bool_), "valid_bit": UINT16, "repeats": UINT16}
    signature = Signature(cpp, parameters=("dst", SOURCE_LIST, _INFO))
    return Api(name, signature, operands, body, {"src3": None, "src4": None, "repeats": 1}, pipe=Pipe.V, dtypes=dtypes)


MRG_SORT = _merge_with_info("mrg_sort", "MrgSort", WITH_PAIRS)
MRG_SORT4 = _merge_with_info("mrg_sort4", "MrgSort4", WITH_PROPOSALS)
SORTED_NUM = ArrayType(ir.u32, QUEUES)


@dataclass(frozen=True)
class _Counts(Filled):
    def accepts(self, arg: Any) -> bool:
        return isinstance(arg, Ref) and arg.type == SORTED_NUM

    def describe(self) -> str:
        return "a list or a uint32 array of four counts"


COUNTED_OPERANDS = {
    "element_count_list": _LENGTHS,
    "sorted_num": _Counts(UINT32, QUEUES),
    "valid_bit": UINT16,
    "repeat_time": INT,
    "is_exhausted_suspension": FLAG,
}


@api(
    "mrg_sort",
    Signature(
        "MrgSort",
        (TypeOf("dst"), "is_exhausted_suspension"),
        parameters=("dst", SOURCE_LIST, "element_count_list", "sorted_num", "valid_bit", "repeat_time"),
        by_reference=("sorted_num",),
    ),
    {**_QUEUES, **COUNTED_OPERANDS},
    pipe=Pipe.V,
    dtypes=FLOATS_EVERYWHERE,
)
def MRG_SORT_COUNTED(
    m: Machine,
    dst: Place,
    src1: Place,
    src2: Place,
    element_count_list: Sequence[Value],
    sorted_num: Ref,
    valid_bit: Value,
    repeat_time: Value,
    is_exhausted_suspension: bool = False,
    src3: Place | None = None,
    src4: Place | None = None,
) -> None:
    queues = [queue for queue in (src1, src2, src3, src4) if queue is not None]
    _merge_queues(m, dst, queues, element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    if is_exhausted_suspension:
        counts = merged_counts(m)
        for number in range(QUEUES):
            sorted_num[number] = counts[number]


@api(
    "get_mrg_sort_result",
    Signature("GetMrgSortResult", parameters=tuple(map(Out, range(4)))),
    {},
    result=MERGED_COUNTS,
)
def GET_MRG_SORT_RESULT(m: Machine) -> Ref:
    return merged_counts(m)
