"""Which of TileLang's operations exist where. Each family's module maps their names to `handler(importer, call)`."""

from __future__ import annotations

from jumar.tile import arithmetic, cube, debug, pipes, scalar_unit, simd, tir
from jumar.tile.importer import Handler
from jumar.tile.simt import collectives, random

_EVERYWHERE: dict[str, Handler] = {
    **arithmetic.OPERATIONS,
    tir.ACCESS_PTR: lambda importer, call: importer.access_pointer(call),
    "tirx.address_of": lambda importer, call: importer.address_of(call),
    "tirx.handle_add_byte_offset": lambda importer, call: importer.expr(call.args[0]).at(
        importer.integer(call.args[1])
    ),
    "tirx.isnullptr": lambda importer, call: importer.expr(call.args[0]).address == 0,
    "tirx.assume": lambda importer, call: None,
    "tl.loop_break": lambda importer, call: importer.leave_loop(),
    "tirx.break_loop": lambda importer, call: importer.leave_loop(),
    "tirx.continue_loop": lambda importer, call: importer.next_iteration(),
}

SCALAR_UNIT = {**_EVERYWHERE, **scalar_unit.OPERATIONS, **pipes.OPERATIONS, **debug.OPERATIONS, **cube.OPERATIONS}
SIMD = {**_EVERYWHERE, **debug.OPERATIONS, **simd.OPERATIONS}
SIMT = {**_EVERYWHERE, **debug.OPERATIONS, **collectives.OPERATIONS, **random.OPERATIONS, **scalar_unit.THREAD_ATOMICS}
