"""Whether all the blocks of a kernel have to be on the chip at once."""

from __future__ import annotations

from jumar import ir
from jumar.ir import nodes
from jumar.isa.sync.cross_core import ALL_OF_A_KIND


def whole_chip_barrier(kernel: ir.Kernel) -> str | None:
    """The name of a call that meets every block, if there is one.

    Such a kernel needs batch scheduling. Without it the card starts as many blocks as it has free cores, and two
    kernels on different streams can each hold the cores that the other waits for.
    """
    for call in (node for node in ir.walk(kernel.body) if isinstance(node, nodes.Call)):
        if call.api.name == "sync_all":
            return "sync_all"
        # Before the 950 only the set has a mode. A wait that leaves it out reads as mode 0.
        if call.api.name == "cross_core_set_flag" and call.args["mode_id"] == ALL_OF_A_KIND:
            return "a cross-core flag of mode 0"
    return None
