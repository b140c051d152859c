"""Checks that only the sanitizer makes. The card does not fault on these mistakes, and may get the right result."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod

from jumar import ir
from jumar.ir import Memory, Ref, Value, i64, nodes
from jumar.isa.footprint import Access, Use, round_to_blocks
from jumar.isa.tensor.types import LocalTensorType
from jumar.isa.vector import api_scratch
from jumar.library.buffers import queues
from jumar.sim.compile.emitter import Emitter
from jumar.sim.compile.reach import Reach
from jumar.sim.native import addressing


def check_allocations(m: Emitter, call: nodes.Call) -> None:
    """In program order, since an instruction may well run after its tensor is freed. A queue checks its own calls."""
    if call.api.pure or any(isinstance(getattr(arg, "type", None), queues.QueueType) for arg in call.args.values()):
        return
    for name, arg in call.args.items():
        if isinstance(arg, Ref) and isinstance(arg.type, LocalTensorType):
            m.routine(queues.check_allocation, arg.allocation, name)


def _subject(access: Access) -> str:
    return f"{{operand:{access.name}}} {'writes' if access.use & Use.WRITE else 'reads'}"


def check_local(m: Emitter, access: Access, low: Value, high: Value) -> None:
    """`low` and `high` count from the access's address."""
    place = access.place
    if place.memory is Memory.UB:
        api_scratch.keep_data(m, place.address + high)
    if place.start is None or place.end is None:
        return
    low, high, size = low + (place.address - place.start), high + (place.address - place.start), place.end - place.start
    # Memory is handed out in whole blocks, and a padded copy fills its last one.
    outside = (low < 0) | (high > round_to_blocks(place.end) - place.start)
    message = _subject(access) + " bytes {} to {} of a buffer that has {}"
    hint = "check the offset, the count and the strides, or make the buffer larger"
    m.report(outside, "out-of-bounds", "error", message, low, high, size, hint=hint)


def check_global(m: Emitter, access: Access, high: Value) -> None:
    place = access.place
    if place.start is None or place.end is None:
        return
    inside = high <= addressing.bytes_after(m.core, place.address)
    message = _subject(access) + " up to byte {} of a tensor whose buffer_size makes it {} bytes"
    values = place.address + high - place.start, place.end - place.start
    hint = "declare the whole size in set_global_buffer, or stay within it"
    m.report(inside & (place.address + high > place.end), "out-of-bounds", "warning", message, *values, hint=hint)


def _is_solid(access: Access, reach: Reach) -> Value:
    nbytes = prod((count for count, _ in access.dims), start=ir.coerce(access.nbytes, i64))
    return reach.present & (reach.high - reach.low == nbytes)


def check_apart(m: Emitter, accesses: Sequence[tuple[Access, Reach]]) -> None:
    """A result may coincide with a source, but not overlap it otherwise. Only ranges without gaps are compared."""
    for (write, writes), (read, reads) in product(accesses, repeat=2):
        if write.apart and read.use is Use.READ and read.place.memory is write.place.memory:
            write_low, write_high = write.place.address + writes.low, write.place.address + writes.high
            read_low, read_high = read.place.address + reads.low, read.place.address + reads.high
            overlap = (
                _is_solid(write, writes) & _is_solid(read, reads) & (write_low < read_high) & (read_low < write_high)
            )
            clash = overlap & ((write_low != read_low) | (write_high != read_high))
            message = f"{read.name} (bytes {{}} to {{}}) overlaps {write.name} (bytes {{}} to {{}})"
            values = read_low, read_high, write_low, write_high
            m.report(clash, "invalid-argument", "error", message, *values, hint="give the result a buffer of its own")
