"""A warp's accesses to the chip's memories."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jumar import ir
from jumar.ir import Value
from jumar.isa.footprint import Access, Place, Use
from jumar.isa.machine import Machine, Unit
from jumar.isa.simt.lanes import WARP, Mask, filled, repeated
from jumar.sim.compile.simt.affine import constant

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
            m.enter_warp(warp + 1, in_unison=True)
        self._touch(m, Use.WRITE, mask)
        if in_unison:
            m.enter_warp(warp + 1)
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
