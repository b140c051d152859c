"""Ends a warp's wait for a word in UB that only a later warp or the scalar unit could change."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Block, Memory, nodes
from jumar.ir.usage import Symbol, operands_of, result_of, symbols_in
from jumar.isa.simt import threads

_MOST_TURNS = 1 << 24
"""A cube core, which can also write UB, gets its turn long before."""
_HARMLESS = (*threads.FENCES.values(), threads.IN_TENSOR)
_MESSAGE = (
    "this warp waits for a word in UB that has not changed; the simulator runs neither later warps nor the scalar "
    "unit until it ends or reaches a barrier"
)


def with_limited_waits(body: Block) -> Block:
    def visit(node: ir.Node) -> None:
        if not (isinstance(node, nodes.While) and _only_waits(node)):
            ir.keep(node, visit)
            return
        turns = ir.variable(0, ir.i32)
        with ir.into([]) as count:
            turns.set(turns.get() + 1)
            threads.REQUIRE(turns.get() < _MOST_TURNS, "deadlock", _MESSAGE)
        ir.keep(node, visit).body[:0] = count  # type: ignore[attr-defined]

    return ir.rewrite(body, visit)


def _only_waits(loop: nodes.While) -> bool:
    """It reads only UB, changes no memory, and computes no variable from what an earlier turn left."""
    statements = list(ir.walk([loop]))
    carried: set[Symbol | None] = {node.ref.root for node in statements if isinstance(node, nodes.Assign)}
    for node in statements:
        is_impure = isinstance(node, nodes.Call) and not node.api.pure and node.api not in _HARMLESS
        if is_impure or isinstance(node, nodes.Store | nodes.Atomic | nodes.Copy | nodes.Fill | nodes.For):
            return False
        if isinstance(node, nodes.Assign):
            if not carried.isdisjoint(symbols_in(node.source)):
                return False
        elif not carried.isdisjoint(operands_of(node)):
            carried.add(result_of(node))
    return {node.memory for node in statements if isinstance(node, nodes.Load)} == {Memory.UB}
