"""Ends a warp's wait for a word in UB that only a later warp or the scalar unit could change."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Block, Memory, Var, nodes
from jumar.ir.usage import Symbol, operands_of, result_of, symbols_in
from jumar.isa.simt import threads

_MOST_TURNS = 1 << 24
"""A cube core, which can also write UB, gets its turn long before."""
_MESSAGE = (
    "this warp waits for a word in UB that has not changed; the simulator runs neither later warps nor the scalar "
    "unit until it ends or reaches a barrier"
)


def with_limited_waits(body: Block) -> Block:
    counters: list[Var] = []
    """For each such loop round a statement, its turns since it last changed memory."""

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.While) and _may_wait(node):
            counters.append(turns := ir.variable(0, ir.i32))
            with ir.into([]) as count:
                turns.set(turns.get() + 1)
                threads.REQUIRE(turns.get() < _MOST_TURNS, "deadlock", _MESSAGE)
            ir.keep(node, visit).body[:0] = count  # type: ignore[attr-defined]
            counters.pop()
            return
        ir.keep(node, visit)
        if isinstance(node, nodes.Store) or (isinstance(node, nodes.Atomic) and node.op != "cas"):
            for turns in counters:
                turns.set(0)

    return ir.rewrite(body, visit)


def _may_wait(loop: nodes.While) -> bool:
    """It reads only UB, and computes no variable from what an earlier turn left."""
    statements = list(ir.walk([loop]))
    kept: set[Symbol | None] = {node.ref.root for node in statements if isinstance(node, nodes.Assign)}
    kept -= {node.var for node in statements if isinstance(node, nodes.Declare)}
    derived = set(kept)
    for node in statements:
        if isinstance(node, nodes.Assign):
            if not derived.isdisjoint(symbols_in(node.source)):
                if node.ref.root in kept:
                    return False
                derived.add(node.ref.root)
        elif (result := result_of(node)) is not None and not derived.isdisjoint(operands_of(node)):
            derived.add(result)
    return {node.memory for node in statements if isinstance(node, nodes.Load | nodes.Atomic)} == {Memory.UB}
