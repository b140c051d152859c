"""How a vector operand's elements lie in memory: in blocks of 32 bytes, with block and repeat strides."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from jumar import ir
from jumar.chips import BLOCK_BYTES
from jumar.ir import DType, Value
from jumar.isa import numerics
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Number
from jumar.isa.vector.mask import Mask


def lane_type(dtype: DType) -> DType:
    """What a lane holds for an element: the types that the IR only stores are codes."""
    return ir.u8 if dtype.bits == 4 or (dtype.is_float and dtype.bits == 8) else dtype


@dataclass(frozen=True, eq=False)
class Stream:
    """One operand. Strides count blocks, and with no `repeat_stride` each repeat follows the last.

    A place of bools holds packed bits. It has no blocks, and its repeats either follow each other or have stride 0.
    """

    name: str
    place: Place
    block_stride: Number = 1
    repeat_stride: Number | None = None
    block_bytes: int = BLOCK_BYTES
    """How much of each block holds elements."""

    @property
    def is_bits(self) -> bool:
        return self.place.dtype is ir.bool_

    @property
    def is_dense(self) -> bool:
        return self.repeat_stride is None and self.block_bytes == BLOCK_BYTES

    @property
    def per_block(self) -> int:
        return self.block_bytes * 8 // self.place.dtype.bits

    def bytes_for(self, elements: Value) -> Value:
        bits = self.place.dtype.bits
        return elements * (bits // 8) if bits >= 8 else elements * bits + 7 >> 3

    def repeat_bytes(self, lanes: int) -> Number:
        if self.repeat_stride is not None:
            return self.repeat_stride * BLOCK_BYTES
        return lanes * self.place.dtype.bits // 8 * BLOCK_BYTES // self.block_bytes

    def from_repeat(self, repeat: Number, lanes: int) -> Stream:
        return replace(self, place=self.place.at(repeat * self.repeat_bytes(lanes)))

    def dense_access(self, use: Use, count: Value) -> Access:
        place = self.place.as_type(ir.u8) if self.is_bits else self.place
        return Access(place, use, self.bytes_for(count), align=BLOCK_BYTES, name=self.name)

    def strided_access(self, use: Use, lanes: int, repeats: Value, mask: Mask, extent: Value) -> Access:
        outer = (repeats, self.repeat_bytes(lanes))
        if self.is_bits:
            return Access(self.place.as_type(ir.u8), use, self.bytes_for(extent), (outer,), name=self.name)
        blocks = (ir.ceil_div(extent, self.per_block), self.block_stride * BLOCK_BYTES)
        # The mask of an access is over whole bytes or more, so 4-bit elements count by the block.
        words = mask.words if self.place.dtype.bits >= 8 else None
        nbytes = self.block_bytes if words else ir.minimum(self.bytes_for(extent), self.block_bytes)
        return Access(self.place, use, nbytes, (outer, blocks), self.block_bytes, words, name=self.name)

    def window(self, first: Value, width: int, is_strided: bool) -> Window:
        """`width` lanes from lane `first` of the repeat that starts at the place."""
        is_unbroken = isinstance(self.block_stride, int) and self.block_stride == 1 and self.block_bytes == BLOCK_BYTES
        if not is_strided or is_unbroken:
            return Window(self.place, (self.bytes_for(first),), width)
        step, shift = self.block_stride * BLOCK_BYTES, self.per_block.bit_length() - 1
        start = (first >> shift) * step
        if width < self.per_block:
            return Window(self.place, (start + self.bytes_for(first & self.per_block - 1),), width)
        return Window(self.place, tuple(start + block * step for block in range(width >> shift)), self.per_block)


@dataclass(frozen=True, eq=False)
class Window:
    """Some lanes of an operand, as pieces of `width` lanes at byte offsets."""

    place: Place
    offsets: tuple[Value, ...]
    width: int

    def load(self) -> Value:
        dtype = self.place.dtype
        if dtype is ir.bool_:
            return self.place.load(ir.unsigned(self.width), self.offsets[0]).view(dtype[self.width])
        piece = ir.u8[self.width // 2] if dtype.bits == 4 else lane_type(dtype)[self.width]
        whole = ir.concat([self.place.load(piece, offset) for offset in self.offsets])
        return numerics.unpack_nibbles(whole) if dtype.bits == 4 else whole

    def store(self, lanes: Value) -> None:
        if self.place.dtype is ir.bool_:
            self.place.store(lanes.view(ir.unsigned(self.width)), self.offsets[0])
            return
        whole = numerics.pack_nibbles(lanes) if self.place.dtype.bits == 4 else lanes
        step = whole.lanes // len(self.offsets)
        # Last first: with a block stride of 0, only the first block holds anything new.
        for index, offset in reversed(list(enumerate(self.offsets))):
            self.place.store(whole if step == whole.lanes else whole[index * step : (index + 1) * step], offset)

    def store_where(self, lanes: Value, is_whole: Value, enabled: Callable[[], Value]) -> None:
        """Keep the other lanes, or clear them in bits. Blending is quick on hosts with no masked store, too."""
        if self.place.dtype is ir.bool_:
            self.store(lanes & enabled())
            return
        result = ir.variable(lanes.view(ir.unsigned(lanes.dtype.bits)))
        with ir.if_(~is_whole, unlikely=True):
            result.set(ir.select(enabled(), result.get(), self.load().view(result.type)))
        self.store(result.get())

    def store_leading(self, lanes: Value, count: Value) -> None:
        """Only the first `count`. In bits, the rest of their last byte is cleared."""

        def first(number: Value) -> Value:
            return ir.iota(ir.i8, lanes.lanes) < ir.minimum(number, lanes.lanes).to(ir.i8)

        if self.place.dtype is not ir.bool_:
            self.store_where(lanes, count >= lanes.lanes, lambda: first(count))
            return
        with ir.if_(count < lanes.lanes, unlikely=True):
            self.store(ir.select(first(ir.round_up(count, 8)), lanes & first(count), self.load()))
        with ir.else_():
            self.store(lanes)


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers that an instruction reads once, when it starts, and uses in every repeat."""

    name: str
    place: Place
    length: int = 0
    """0 for one scalar."""
    align: int = BLOCK_BYTES

    def load(self) -> Value:
        return self.place.load(self.place.dtype[self.length] if self.length else None)

    def access(self) -> Access:
        nbytes = self.place.dtype.size * max(self.length, 1)
        return Access(self.place, Use.READ, nbytes, align=self.align, name=self.name)
