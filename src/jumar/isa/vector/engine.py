"""The two instructions behind every lane-by-lane call: over the first n elements, and over masked repeats."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from jumar import ir
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Number
from jumar.isa.records import Trait
from jumar.isa.vector.mask import Mask, Run, counted_runs, lanes_of
from jumar.isa.vector.overlap import Reach, check_overlap
from jumar.isa.vector.streams import Stream, Table, lane_type
from jumar.isa.vector.support import VectorInstruction

Strides = Sequence[tuple[Number, Number]]
"""A block stride and a repeat stride for the destination, and then for each source that is not bits."""


@dataclass(frozen=True)
class Operation:
    """`compute(*options, *lanes)` gets the old destination if it `reads_dst`, the sources, and then the scalars."""

    compute: Callable[..., Value]
    options: tuple[Hashable, ...] = ()
    reads_dst: bool = False
    cycles: float = 1
    """For one repeat."""
    accumulates: bool = False
    """A repeat may read from src1 what the one before wrote, when either has a repeat stride of 0."""


@dataclass(frozen=True, eq=False)
class Work:
    operation: Operation
    dst: Stream
    sources: tuple[Stream, ...] = ()
    scalars: tuple[Value | Table, ...] = ()

    @property
    def streams(self) -> tuple[Stream, ...]:
        return (self.dst, *self.sources)

    @property
    def lanes(self) -> int:
        """The widest operand fills the 256 bytes of a repeat."""
        return min(lanes_of(stream.place.dtype) for stream in self.streams)

    def with_strides(self, strides: Strides) -> Work:
        data = [stream for stream in self.sources if not stream.is_bits]
        given = {
            stream: replace(stream, block_stride=block, repeat_stride=repeat)
            for stream, (block, repeat) in zip((self.dst, *data), strides, strict=False)
            if not stream.is_bits
        }
        return self._mapped(lambda stream: given.get(stream, stream))

    def from_repeat(self, repeat: Number) -> Work:
        return self._mapped(lambda stream: stream.from_repeat(repeat, self.lanes))

    def _mapped(self, change: Callable[[Stream], Stream]) -> Work:
        return replace(self, dst=change(self.dst), sources=tuple(map(change, self.sources)))

    def accesses(self, access_of: Callable[[Stream, Use], Access]) -> Iterator[Access]:
        yield from (scalar.access() for scalar in self.scalars if isinstance(scalar, Table))
        yield from (access_of(source, Use.READ) for source in self.sources)
        yield access_of(self.dst, Use.UPDATE if self.operation.reads_dst else Use.WRITE)

    def load_scalars(self) -> list[Value]:
        return [scalar.load() if isinstance(scalar, Table) else scalar for scalar in self.scalars]

    def compute(self, first: Value, width: int, is_strided: bool, scalars: Sequence[Value]) -> Value:
        streams = self.streams if self.operation.reads_dst else self.sources
        lanes = [stream.window(first, width, is_strided).load() for stream in streams]
        spread = [ir.concat([s] * (width // s.lanes)) if s.lanes else ir.splat(s, width) for s in scalars]
        result = self.operation.compute(*self.operation.options, *lanes, *spread)
        return result.to(lane_type(self.dst.place.dtype))

    def check_overlaps(self, m: Machine, count: Value, mask: Mask) -> None:
        if m.is_checking and not self.dst.is_bits:
            for source in self.sources:
                if not source.is_bits:
                    check_overlap(m, self.dst, source, Reach(self.lanes, count, mask), self.operation.accumulates)


def work_of(operation: Operation, dst: Place, *operands: Place | Value | float) -> Work:
    """The places are the sources, and the numbers are scalars of their dtype."""
    places = [operand for operand in operands if isinstance(operand, Place)]
    names = ("src",) if len(places) == 1 else ("src0", "src1")
    dtype = (places or [dst])[0].dtype
    scalars = tuple(ir.coerce(operand, dtype) for operand in operands if not isinstance(operand, Place))
    return Work(operation, Stream("dst", dst), tuple(map(Stream, names, places)), scalars)


def _width(m: Machine) -> int:
    """The lanes of one step: two host vectors of float32, which hides latency and keeps the routine small."""
    return 32 if m.host.vector_bytes >= 64 else 16


@dataclass(frozen=True, eq=False)
class Contiguous(VectorInstruction):
    work: Work
    count: Value
    traits = Trait.ELEMENTWISE
    is_self_contained = True

    def footprint(self, m: Machine) -> Iterator[Access]:
        return self.work.accesses(lambda stream, use: stream.dense_access(use, self.count))

    def meaning(self, m: Machine) -> None:
        work, width = self.work, _width(m)
        work.check_overlaps(m, self.count, Mask.leading(work.lanes))
        scalars = work.load_scalars()
        with ir.loop(0, self.count, width) as first:
            lanes = work.compute(first, width, False, scalars)
            work.dst.window(first, width, False).store_leading(lanes, self.count - first)

    def cost(self, m: Machine) -> Value:
        return ir.ceil_div(self.count, self.work.lanes).to(ir.f32) * self.work.operation.cycles


@dataclass(frozen=True, eq=False)
class Repeated(VectorInstruction):
    work: Work
    repeats: Value
    mask: Mask
    traits = Trait.ELEMENTWISE

    def _extent(self) -> Value:
        """A comparison writes the bits of its whole repeat."""
        return ir.const(self.work.lanes, ir.i64) if self.work.dst.is_bits else self.mask.extent()

    def footprint(self, m: Machine) -> Iterator[Access]:
        extent, written = self.mask.extent(), self._extent()
        return self.work.accesses(
            lambda stream, use: stream.strided_access(
                use, self.work.lanes, self.repeats, self.mask, extent if use is Use.READ else written
            )
        )

    def meaning(self, m: Machine) -> None:
        width, extent = _width(m), self._extent()
        self.work.check_overlaps(m, self.repeats * self.work.lanes, self.mask)
        scalars = self.work.load_scalars()
        with ir.loop(self.repeats) as repeat:
            work = self.work.from_repeat(repeat)
            with ir.loop(0, extent, width) as first:
                bits = self.mask.bits(first, width)
                work.dst.window(first, width, True).store_where(
                    work.compute(first, width, True, scalars),
                    bits == bits.dtype.max,
                    lambda: bits.view(ir.bool_[width]),
                )

    def cost(self, m: Machine) -> Value:
        return self.repeats.to(ir.f32) * self.work.operation.cycles


def issue_counted(m: Machine, work: Work, count: Number) -> None:
    """Over the first `count` elements. The mask register is neither read nor changed."""
    total = ir.coerce(count, ir.i64)
    if all(stream.is_dense for stream in work.streams):
        m.issue(Contiguous(work, total))
        return
    with counted_runs(work.lanes, total) as run:
        issue_run(m, work, run)


def issue_run(m: Machine, work: Work, run: Run) -> None:
    m.issue(Repeated(work.from_repeat(run.first), run.repeats, run.mask))
