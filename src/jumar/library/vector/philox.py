"""The 950's PhiloxRandom. Each step of a 128-bit counter gives four words, or four floats from 0 up to 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, Arch, Pipe
from jumar.ir import Field, Ref, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import UB, UINT16, UINT32, Operand, Several, Static, Struct, vendor_struct
from jumar.isa.records import Api, Refusal
from jumar.isa.signatures import Signature, TypeOf
from jumar.isa.simt.random import WORDS, philox
from jumar.isa.vector.mask import lanes_of
from jumar.isa.vector.support import VectorInstruction

PHILOX_PARAMS = vendor_struct("PhiloxRandomParams", *(Field(name, ir.u32) for name in ("stride", "row", "column")))
_COUNTERS = 8
"""Taken at a time."""
_ROUND_CYCLES = 5
"""An estimate for 64 counters: two long products, and six simple instructions that issue in pairs."""


@dataclass(frozen=True, eq=False)
class RandomRows(VectorInstruction):
    """The rows are packed in `dst`. In the stream of numbers, they start `stride` apart."""

    dst: Place
    key: Value
    counter: tuple[Value, Value]
    rows: Value
    columns: Value
    stride: Value
    rounds: int

    def footprint(self, m: Machine) -> Iterator[Access]:
        yield Access(self.dst, Use.WRITE, self.dst.bytes_of(self.rows * self.columns), align=BLOCK_BYTES, name="dst")

    def meaning(self, m: Machine) -> None:
        (low, high), width = self.counter, WORDS * _COUNTERS
        with ir.loop(self.rows) as row, ir.loop(0, self.columns, width) as column:
            lows = low + (row * (self.stride // WORDS) + column // WORDS).to(ir.u64) + ir.iota(ir.u64, _COUNTERS)
            words = ir.concat(philox(self.key, lows, high + (lows < low).to(ir.u64), self.rounds))
            numbers = ir.shuffle(words, [lane % WORDS * _COUNTERS + lane // WORDS for lane in range(width)])
            if self.dst.dtype.is_float:
                numbers = (numbers & (1 << 23) - 1 | 127 << 23).view(ir.f32) - 1.0
            self.dst[row * self.columns + column].store(numbers, mask=ir.iota(ir.i64, width) < self.columns - column)

    def cost(self, m: Machine) -> Value:
        registers = ir.ceil_div(self.rows * self.columns, WORDS * lanes_of(ir.u32))
        return registers.to(ir.f32) * (self.rounds * _ROUND_CYCLES)


def _random(
    m: Machine,
    dst: Place,
    key: tuple[Value, ...],
    counter: tuple[Value, ...],
    rounds: int,
    count: Value | None = None,
    params: Ref | None = None,
) -> None:
    if rounds not in (7, 10) or (len(key), len(counter)) != (2, WORDS):
        raise Refusal("philox_random takes a key of 2 words, a counter of 4, and 7 or 10 rounds")
    shape = (0, 1, count) if params is None else (params.stride, params.row, params.column)
    stride, rows, columns = (ir.coerce(size, ir.i64) for size in shape)  # type: ignore[arg-type]
    for name, size in (("the number of rows", rows), ("the length of a row", columns)):
        m.in_range(name, size, 0, ir.u16.max)
    message = f"stride is {{}} and column {{}}, but both must be multiples of {WORDS}"
    m.require((rows < 2) | ((stride | columns) % WORDS == 0), "invalid-argument", message, stride, columns)
    words = [word.to(ir.u32).to(ir.u64) for word in (*key, *counter)]
    whole_key, low, high = (first | second << 32 for first, second in zip(words[::2], words[1::2], strict=True))
    m.issue(RandomRows(dst, whole_key, (low, high), rows, columns, stride, rounds))


_EXTENTS: tuple[dict[str, Operand], ...] = ({"count": UINT16}, {"params": Struct(PHILOX_PARAMS)})
PHILOX_RANDOM = [
    Api(
        "philox_random",
        Signature("PhiloxRandom", ("rounds", TypeOf("dst"))),
        {"dst": UB, "key": Several(UINT32, 2), "counter": Several(UINT32, WORDS), **extent, "rounds": Static(int)},
        _random,
        {"rounds": 7},
        pipe=Pipe.V,
        dtypes={Arch.A950: (ir.i32, ir.u32, ir.f32)},
    )
    for extent in _EXTENTS
]
