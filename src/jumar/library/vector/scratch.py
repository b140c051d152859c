"""What the library's calls share: their scratch, the pieces that they work in, and the mask that they leave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Value
from jumar.isa.footprint import Place
from jumar.isa.machine import Machine, Number
from jumar.isa.vector.mask import reset_mask_state
from jumar.isa.vector.support import expect_dtype
from jumar.library.buffers.pools import stack_buffer


def scratch_of(m: Machine, temp_buffer: Place | None) -> Place:
    """The user's buffer, or else all of UB that the TPipe has not handed out."""
    if temp_buffer is None:
        return stack_buffer(m, ir.u8)
    expect_dtype(ir.u8, temp_buffer=temp_buffer)
    return temp_buffer


def bytes_in(place: Place) -> Value:
    assert place.end is not None
    return ir.maximum(place.end - place.address, 0)


def count_of(src: Place, count: Value | None) -> Value:
    """With no count, a call covers all of its source."""
    return bytes_in(src) // src.dtype.size if count is None else count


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


@contextmanager
def ordered_pieces(m: Machine, total: Value, size: Value, then_wait: bool) -> Iterator[tuple[Value, Value]]:
    """With a barrier between two pieces, since they share the scratch, and with `then_wait` one after the last."""
    with pieces(total, size) as (first, length):
        yield first, length
        with ir.if_((first + length < total) | then_wait):
            m.barrier(Pipe.V)


def warn_of_overlap(m: Machine, name: str, dst: Place, sources: Sequence[Place], count: Value) -> None:
    for source in sources:
        overlaps = (source.address < dst[count].address) & (dst.address < source[count].address)
        message = f"{name} does not allow dst to overlap its source; the card's result may differ"
        m.advise(~overlaps, "invalid-argument", message, hint="give it a destination of its own")


def restore_mask(m: Machine) -> None:
    """A call ends in normal mode with every lane on. The 950's compute in registers, and leave the mask alone."""
    if not m.chip.is_950:
        reset_mask_state(m)
