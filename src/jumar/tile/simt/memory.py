"""A warp's accesses to the chip's memories, and to its threads' own arrays."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from jumar import ir
from jumar.ir import DType, Memory, Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.records import NotSimulated
from jumar.tile.simt.lanes import WARP, Affine, Index, Mask, constant, filled, repeated

_BYTES_PER_CYCLE = 256
_WIDEST_SPAN = 4
"""A load whose lanes lie within this many times their own size reads the span and shuffles, and does not gather."""


@dataclass(frozen=True, eq=False)
class Spread:
    """An address for each of a warp's lanes, as bytes from `place`: constants by (thread, lane), or a vector."""

    place: Place
    offsets: np.ndarray | Value
    name: str = ""
    anywhere: bool = False
    """The lanes may be in different allocations."""

    @staticmethod
    def at(base: Place | Spread, index: Index, lanes: int, dtype: DType, each: int, name: str) -> Spread:
        """`index` has `lanes` for each thread, and counts elements of `each` lanes of `dtype`."""
        within = np.arange(each) * dtype.size
        place = (base.place if isinstance(base, Spread) else base).as_type(dtype)
        if isinstance(index, Affine) and isinstance(base, Place):
            starts = np.broadcast_to(index.offsets, (WARP, lanes)) * each * dtype.size
            offsets = (starts[:, :, None] + within).reshape(WARP, -1)
            low = int(offsets.min())
            return Spread(place.at(index.base * (each * dtype.size) + low), offsets - low, name)
        total = WARP * lanes * each
        elements = repeated(filled(index.value(lanes) if isinstance(index, Affine) else index, lanes), total)
        vector = elements.to(ir.i64) * (each * dtype.size) + constant(np.tile(within, WARP * lanes), ir.i64)
        if isinstance(base, Spread):
            vector += repeated(base.vector(), total)
        return Spread(place, vector, name, isinstance(base, Spread) and base.anywhere)

    @property
    def lanes(self) -> int:
        return self.offsets.lanes if isinstance(self.offsets, Value) else self.offsets.size

    def vector(self) -> Value:
        return self.offsets if isinstance(self.offsets, Value) else constant(self.offsets, ir.i64)

    def _elements(self) -> list[int] | None:
        return None if isinstance(self.offsets, Value) else (self.offsets.ravel() // self.place.dtype.size).tolist()

    def load(self, m: Machine, mask: Mask) -> Value:
        self._touch(m, Use.READ, mask)
        dtype, elements = self.place.dtype, self._elements()
        if elements is not None and not any(elements):
            return self.place.load()
        if elements == list(range(self.lanes)):
            return self.place.load(dtype[self.lanes], mask=self._lanes_of(mask))
        if elements is not None and mask is None and max(elements) < _WIDEST_SPAN * self.lanes:
            return ir.shuffle(self.place.load(dtype[max(elements) + 1]), elements)
        return self.place.load(dtype[self.lanes], self.vector(), self._lanes_of(mask))

    def store(self, m: Machine, value: Value, mask: Mask, warp: Value) -> None:
        elements, running = self._elements(), self._lanes_of(mask)
        # Threads that all store to one element are taken to agree, and within a warp that is checked.
        in_unison = not value.lanes or (elements is not None and len(set(elements)) < len(elements))
        if in_unison:
            m.strand(warp + 1, in_unison=True)
        self._touch(m, Use.WRITE, mask)
        if in_unison:
            m.strand(warp + 1)
        if m.is_checking and value.lanes and (elements is None or in_unison):
            bits = filled(value, self.lanes // WARP).view(ir.unsigned(value.dtype.bits))
            m.routine(_check_collisions, self.vector(), bits, running, self.name)
        if elements is not None and not any(elements) and not value.lanes:
            self.place.store(value)
            return
        value = filled(value, self.lanes // WARP)
        if elements is not None and sorted(elements) == list(range(self.lanes)):
            order = np.argsort(elements).tolist()
            self.place.store(ir.shuffle(value, order), mask=None if running is None else ir.shuffle(running, order))
        else:
            self.place.store(value, self.vector(), running)

    def _lanes_of(self, mask: Mask) -> Mask:
        return None if mask is None else repeated(mask, self.lanes)

    def _touch(self, m: Machine, use: Use, mask: Mask) -> None:
        size, elements = self.place.dtype.size, self._elements()
        m.spend(self.lanes * size / _BYTES_PER_CYCLE, Unit.LOAD if use is Use.READ else Unit.STORE)
        exactly = m.is_checking or m.is_timing or self.anywhere
        if elements is None or (exactly and len(set(elements)) <= max(elements)):
            self._touch_lanes(m, use, mask, exactly)
            return
        whole = Access(self.place, use, (max(elements) + 1) * size, align=size, name=self.name)
        if mask is None or not any(elements):
            m.touch(whole)
            return
        with ir.if_(ir.reduce("and", mask)):
            m.touch(whole)
        with ir.else_():
            self._touch_lanes(m, use, mask, exactly)

    def _touch_lanes(self, m: Machine, use: Use, mask: Mask, exactly: bool) -> None:
        size, offsets = self.place.dtype.size, self.vector()
        running = ir.const(True, ir.bool_[self.lanes]) if mask is None else repeated(mask, self.lanes)
        if exactly:
            with ir.loop(self.lanes) as lane, ir.if_(running[lane]):
                m.touch(Access(self.place.at(offsets[lane]), use, size, align=size, name=self.name))
            return
        low = ir.reduce("min", ir.select(running, offsets, ir.i64.max))
        high = ir.reduce("max", ir.select(running, offsets, ir.i64.min))
        m.touch(Access(self.place.at(low), use, high - low + size, align=size, name=self.name))


def _check_collisions(m: Machine, offsets: Value, values: Value, running: Mask, name: str) -> None:
    active = ir.const(True, ir.bool_[values.lanes]) if running is None else running
    clashes = ir.variable(False, active.type)
    with ir.loop(values.lanes) as lane, ir.if_(active.to(ir.u8)[lane] != 0):
        clashes.set(clashes.get() | active & (offsets == offsets[lane]) & (values != values[lane]))
    message = f"threads of one warp store different values to the same element of {{operand:{name}}}"
    hint = "give each thread an element of its own, or use an atomic"
    m.report(ir.reduce("or", clashes.get()), "race", "error", message, hint=hint)


@dataclass(frozen=True, eq=False)
class ThreadArray:
    """`nbytes` for each thread, in scratch memory. A warp's threads take turns at `chunk` bytes each.

    Every access covers whole chunks, so one with the same index in every thread is one vector load or store.
    """

    start: int
    nbytes: int
    chunk: int
    warp_stride: int
    """0 if no barrier separates its uses, so that each warp in turn can have the same bytes."""

    def load(self, warp: Value, dtype: DType, width: int = 1, offset: Value | int = 0) -> Value:
        """`offset` is in bytes: of the first lane, or a vector with that of each lane."""
        if dtype is ir.bool_:
            return self.load(warp, ir.u8, width, offset) != 0
        unit, address, order = self._layout(warp, dtype, width, offset)
        value = ir.load(Memory.SCRATCH, address, unit[len(order)])
        return ir.shuffle(value, order).view(dtype[WARP * width])

    def store(self, warp: Value, value: Value, mask: Mask, width: int = 1, offset: Value | int = 0) -> None:
        value = filled(value.to(ir.u8) if value.dtype is ir.bool_ else value, width)
        if mask is not None:
            value = ir.select(repeated(mask, value.lanes), value, self.load(warp, value.dtype, width, offset))
        unit, address, order = self._layout(warp, value.dtype, width, offset)
        ir.store(Memory.SCRATCH, address, ir.shuffle(value.view(unit[len(order)]), np.argsort(order).tolist()))

    def _layout(self, warp: Value, dtype: DType, width: int, offset: Value | int) -> tuple[DType, Value, list[int]]:
        """The type to move, its address, and where in what is moved each of the value's units lies."""
        unit = dtype if dtype.size <= self.chunk else ir.unsigned(self.chunk * 8)
        units, per_chunk = width * dtype.size // unit.size, self.chunk // unit.size
        start, offset = warp.to(ir.i64) * self.warp_stride + self.start, ir.as_value(offset).to(ir.i64)
        thread, own = np.divmod(np.arange(WARP * units), units)
        if not offset.lanes:
            order = (own // per_chunk * WARP + thread) * per_chunk + own % per_chunk
            return unit, start + offset * WARP, order.tolist()
        byte = repeated(offset, WARP * units) + constant(own * unit.size % dtype.size, ir.i64)
        inside = byte & self.chunk - 1
        address = start + (byte - inside) * WARP + inside + constant(thread * self.chunk, ir.i64)
        return unit, address, list(range(WARP * units))


class Scratch:
    """Hands out the scratch memory of one vector function."""

    def __init__(self, warps: int) -> None:
        self.warps = warps
        self.used = 0

    def array(self, nbytes: int, chunk: int, lasting: bool) -> ThreadArray:
        """`lasting` is for what must survive a barrier."""
        array = ThreadArray(self.used, nbytes, math.gcd(chunk, nbytes, 64), WARP * nbytes if lasting else 0)
        self.used += -(-WARP * nbytes * (self.warps if lasting else 1) // 64) * 64
        if self.used > ir.SCRATCH_BYTES:
            message = f"the threads of this T.SimtVF hold over {ir.SCRATCH_BYTES} bytes, more than is simulated"
            raise NotSimulated(message, "use smaller fragments")
        return array
