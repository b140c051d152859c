"""The 950's `Interleave` and `DeInterleave`, between two rows and one row in which their elements alternate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES, REPEAT_BYTES, Pipe
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine
from jumar.isa.operands import INT, UB
from jumar.isa.records import Api
from jumar.isa.signatures import Signature
from jumar.isa.vector.mask import MAX_COUNT
from jumar.isa.vector.support import EVERY_WIDTH, VectorInstruction, as_bits, expect_dtype, on_chips


@dataclass(frozen=True, eq=False)
class Interleaving(VectorInstruction):
    """Each of the two `rows` has `length` elements. The row that has them all lies in one or two equal `parts`."""

    rows: tuple[Place, ...]
    parts: tuple[Place, ...]
    length: Value
    separates: bool

    def footprint(self, m: Machine) -> Iterator[Access]:
        rows, parts = (self.rows, self.length), (self.parts, 2 * self.length // len(self.parts))
        read, written = (parts, rows) if self.separates else (rows, parts)
        for name, use, (places, count) in (("src", Use.READ, read), ("dst", Use.WRITE, written)):
            for number, place in enumerate(places):
                label = name + str(number) * (len(places) > 1)
                yield Access(place, use, place.bytes_of(count), align=BLOCK_BYTES, name=label, apart=use is Use.WRITE)

    def meaning(self, m: Machine) -> None:
        pairs = self.length // len(self.parts)
        for number, part in enumerate(self.parts):
            with ir.loop(pairs) as pair:
                for side, row in enumerate(self.rows):
                    apart, mixed = row[number * pairs + pair], part[2 * pair + side]
                    (apart if self.separates else mixed).store((mixed if self.separates else apart).load())

    def cost(self, m: Machine) -> Value:
        return 2 * ir.ceil_div(self.rows[0].bytes_of(self.length), REPEAT_BYTES).to(ir.f32)


def _record(name: str, cpp: str, sources: tuple[str, ...], separates: bool) -> Api:
    def body(m: Machine, count: Value, **places: Place) -> None:
        expect_dtype(places["dst0"].dtype, **places)
        m.in_range("count", count, 0, MAX_COUNT)
        m.require(count % 2 == 0, "invalid-argument", "count is {}, but must be even", count)
        read, written = (tuple(as_bits(places[key]) for key in keys) for keys in (sources, ("dst0", "dst1")))
        rows, parts = (written, read) if separates else (read, written)
        m.issue(Interleaving(rows, parts, count * len(parts) // 2, separates))

    operands = {**dict.fromkeys(("dst0", "dst1", *sources), UB), "count": INT}
    return Api(name, Signature(cpp), operands, body, pipe=Pipe.V, dtypes=on_chips(a950=EVERY_WIDTH))


INTERLEAVE = _record("interleave", "Interleave", ("src0", "src1"), False)
DEINTERLEAVE = [_record("de_interleave", "DeInterleave", sources, True) for sources in (("src0", "src1"), ("src",))]
