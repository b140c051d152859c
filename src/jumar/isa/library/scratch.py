"""The scratch of a library call, and how the call steps through more data than the scratch holds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.footprint import Number, Place
from jumar.isa.machine import Machine
from jumar.isa.pools import stack_buffer
from jumar.isa.reorder.common import expect_dtype
from jumar.isa.vector.family import Family


def scratch_of(m: Machine, temp_buffer: Place | None) -> Place:
    """The user's buffer, or else all of UB that the TPipe has not handed out."""
    if temp_buffer is None:
        return stack_buffer(m, ir.u8)
    expect_dtype(ir.u8, temp_buffer=temp_buffer)
    return temp_buffer


def bytes_in(place: Place) -> Value:
    assert place.end is not None
    return ir.maximum(place.end - place.address, 0)


def require_scratch(m: Machine, name: str, scratch: Place, nbytes: Number) -> None:
    m.require(
        bytes_in(scratch) >= nbytes,
        "capacity",
        name + " needs {} bytes of scratch, but has {}",
        nbytes,
        bytes_in(scratch),
        hint="give it a larger temp_buffer, or with none leave more of UB unallocated; asc.lib.host has the sizes",
    )


@contextmanager
def pieces(total: Value, size: Value) -> Iterator[tuple[Value, Value]]:
    """A loop over the start and the length of each piece."""
    with ir.loop(0, total, size) as first:
        yield first, ir.minimum(size, total - first)


def step(m: Machine, family: Family, count: Number, *operands: Any) -> None:
    """One lane-by-lane instruction, and the barrier that lets the next one use its result."""
    family.over(m, count, *operands)
    m.barrier(Pipe.V)
