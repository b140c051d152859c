"""The library's part of L1: slots that keep chunks of A and B, and a row of the bias, until they are displaced."""

from __future__ import annotations

from dataclasses import dataclass

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import Memory, Ref, Value
from jumar.isa.copy.dma import copy
from jumar.isa.cube.fractals import ROWS, c0
from jumar.isa.cube.loads import Fill
from jumar.isa.cube.nd2nz import Nd2Nz
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number, Register
from jumar.library.matmul import handover
from jumar.library.matmul.config import Spec
from jumar.library.matmul.contract import SCALE_BYTES, SCALE_PAIR_SPAN
from jumar.library.matmul.enums import CubeFormat
from jumar.library.matmul.geometry import INDEX_SHRINK, MOST_SLOTS, Operand
from jumar.library.matmul.job import Scale, global_place, is_on, record

# `source` tells what a slot holds (0: nothing), and `read_in` is the turn of the handover in which it was last read.
_SLOTS = ir.ArrayType(record("MatmulSlot", "source read_in"), MOST_SLOTS)
_CONTENTS = Register("matmul L1", record("MatmulL1", "product start", a=_SLOTS, b=_SLOTS, bias=_SLOTS.element))


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each part starts. They lie at the end of L1, clear of the buffers that the kernel takes from its start."""

    a: Value
    b: Value
    bias: Value
    scales: Value


def layout_of(m: Machine, spec: Spec, job: Ref, a: Operand, b: Operand) -> Layout:
    scales = m.chip.memory_bytes["L1"] - ir.select(job.scale_kind == int(Scale.VECTOR), b.base * SCALE_BYTES, 0)
    bias = scales - ir.select(is_on(job.bias.is_set), b.base * spec.bias.dtype.size, 0)
    return Layout(bias - b.l1_bytes - a.l1_bytes, bias - b.l1_bytes, bias, scales)


def claim(m: Machine, product: Value, layout: Layout) -> None:
    """Forget what another product left in L1, as its operands may have changed, and what lay in another layout."""
    contents = m.register(_CONTENTS)
    with ir.if_((contents.product != product) | (contents.start != layout.a)):
        ir.fill(Memory.HOST, ir.address_of(contents), 0, contents.type.size)
        contents.product, contents.start = product, layout.a


class Wanted:
    """Something that the next load into L0 reads, and the slot where it belongs."""

    def __init__(self, m: Machine, slot: Ref, source: Value, needed: Value | bool = True) -> None:
        self._m, self._slot, self._source, self._needed = m, slot, source + 1, needed
        self.is_missing = (slot.source != self._source) & needed
        self.displaces_recent = self.is_missing & (slot.read_in == handover.L1.turn(m))

    def mark_read(self) -> None:
        with ir.if_(self._needed):
            self._slot.source, self._slot.read_in = self._source, handover.L1.turn(self._m)


class Chunk(Wanted):
    """The chunk of an operand that holds one base block."""

    def __init__(
        self, m: Machine, operand: Operand, start: Value, matrix: Place, number: Number, outer: Value, k_index: Value
    ) -> None:
        self.operand = operand
        chunk = k_index // operand.step_k
        self.outer, self.k = outer * operand.base, chunk * operand.chunk_k
        self.index = ((number * operand.blocks + outer) * operand.chunks + chunk) % operand.slots
        self.source = matrix.at(operand.offset(self.outer, self.k))
        self.slot = Place(Memory.L1, matrix.dtype, start + self.index * operand.slot_bytes)
        self.within = operand.nz_offset(operand.slot_rows, 0, k_index % operand.step_k * operand.base_k)
        """Bytes from the slot's start to the base block."""
        sides = start + operand.slots * operand.slot_bytes
        self.side = Place(Memory.L1, ir.u8, sides + self.index * operand.side_bytes)
        """Where its block scales or its indices lie."""
        contents = m.register(_CONTENTS)
        slots = contents.b if operand.name == "B" else contents.a
        super().__init__(m, slots[self.index], self.source.address)

    def fetch(self, m: Machine, job: Ref) -> None:
        operand = self.operand
        outer = ir.minimum(operand.base, operand.single - self.outer)
        rows, columns = operand.as_stored(outer, ir.minimum(operand.chunk_k, operand.k - self.k))
        strips = ir.ceil_div(columns, c0(self.slot.dtype))
        strip_bytes = operand.slot_rows * BLOCK_BYTES
        if operand.type.format is CubeFormat.SCALAR:
            m.issue(Fill(self.slot, 1, operand.slot_bytes, 0, operand.state.address.to(ir.u32)))
        elif operand.is_nz:
            copy(m, self.slot, self.source, rows * BLOCK_BYTES, strips, strip_bytes, operand.pitch * BLOCK_BYTES)
        else:
            m.issue(Nd2Nz(self.slot, self.source, rows, columns, self.source.bytes_of(operand.pitch), strip_bytes))
        if operand.type.sparse:
            all_rows = ir.round_up(operand.state.org, ROWS)
            offset = operand.nz_offset(all_rows, self.outer, self.k) // INDEX_SHRINK
            indices = global_place(job.indices, ir.u8).at(offset)
            row_bytes = BLOCK_BYTES // INDEX_SHRINK
            pitches = operand.slot_rows * row_bytes, all_rows * row_bytes
            copy(m, self.side, indices, ir.round_up(rows, ROWS) * row_bytes, strips, *pitches)
        if operand.type.scaled:
            self._fetch_scales(m, outer)

    def _fetch_scales(self, m: Machine, outer: Value) -> None:
        """A pair moves as one 16-bit element. In L1, a block has one pair for each of 16 rows."""
        operand, state = self.operand, self.operand.state
        scales, first = global_place(state.block_scales, ir.u16), self.k // SCALE_PAIR_SPAN
        pairs = ir.minimum(operand.slot_pairs, ir.ceil_div(operand.k, SCALE_PAIR_SPAN) - first)
        all_pairs, is_by_pairs = (
            ir.ceil_div(state.org_k, SCALE_PAIR_SPAN),
            is_on(state.scales_transposed) != (operand.name == "B"),
        )
        for by_pairs, source, line in (
            (True, scales[first * state.org + self.outer], state.org),
            (False, scales[self.outer * all_pairs + first], all_pairs),
        ):
            with ir.if_(is_by_pairs == by_pairs):
                pitches = scales.bytes_of(line), operand.slot_pairs * BLOCK_BYTES
                m.issue(Nd2Nz(self.side.as_type(ir.u16), source, pairs, outer, *pitches, transposed=not by_pairs))


def bias_row(m: Machine, source: Place, needed: Value) -> Wanted:
    return Wanted(m, m.register(_CONTENTS).bias, source.address, needed)


def fetch_row(m: Machine, dst: Place, source: Place, count: Value) -> None:
    """Bring exactly `count` elements, where a plain copy would read on to the end of a block."""
    nbytes = source.bytes_of(count)
    m.issue(Nd2Nz(dst.as_type(ir.u16), source.as_type(ir.u16), 1, nbytes // 2, nbytes, BLOCK_BYTES))
