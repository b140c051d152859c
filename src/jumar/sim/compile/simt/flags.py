"""Finds the accesses through which threads may signal to each other, so that `check` can follow the signals."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Block, Memory, nodes
from jumar.isa.simt import threads


def signalling_in(body: Block) -> set[ir.Node]:
    """Atomics, the first store after a fence, and the loads of a loop that only waits. With no fence there is none."""
    statements = [node for node in ir.walk(body) if getattr(node, "memory", None) is not Memory.PRIVATE]
    if not any(map(_is_fence, statements)):
        return set()
    found: set[ir.Node] = {node for node in statements if isinstance(node, nodes.Atomic)}
    is_fenced = False
    for node in statements:
        if isinstance(node, nodes.Store) and is_fenced:
            found.add(node)
        elif isinstance(node, nodes.While):
            accesses = [each for each in ir.walk([node]) if isinstance(each, nodes.Load | nodes.Store)]
            if not any(isinstance(each, nodes.Store) and each.memory is not Memory.PRIVATE for each in accesses):
                found.update(accesses)
        is_fenced = _is_fence(node) or (is_fenced and not isinstance(node, nodes.Store | nodes.Atomic))
    return found


def _is_fence(node: ir.Node) -> bool:
    return isinstance(node, nodes.Call) and node.api in threads.FENCES.values()
