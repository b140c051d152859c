"""A tensor's dtype and memory are part of its variable's type, so binding it to others gives it a new variable.

That happens once, while the kernel is traced. A use that could get the wrong one of the two is refused here.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from asc.codegen.errors import CodegenError, Mistake, located
from jumar import ir
from jumar.ir import nodes
from jumar.ir.usage import Symbol, operands_of, user_name
from jumar.isa.tensor.methods import SET_GLOBAL_BUFFER
from jumar.library.buffers.queues import ALLOC_TENSOR_IN_PLACE


def _error(tensor: Symbol, rebinding: ir.Node, use: ir.Node) -> CodegenError:
    what = f"'{name}'" if (name := user_name(tensor)) else "a tensor"
    mistake = Mistake(
        f"this line uses {what}, which line {rebinding.location.line} binds to another dtype or memory; "
        "that cannot be followed through a run-time branch or loop",
        "use a separate tensor for each dtype and memory",
    )
    return located(mistake, use.location)


def check_rebinding(body: ir.Block, replaced: Mapping[ir.Ref, ir.Ref]) -> None:
    """`replaced` maps each new variable to the one whose place it takes."""

    def check(block: ir.Block, stale: dict[Any, ir.Node]) -> None:
        for node in block:
            stale.pop(_bound_by(node), None)
            for operand in operands_of(node):
                if operand in stale:
                    raise _error(operand, stale[operand], node)
            declarations = (inner for inner in ir.walk([node]) if isinstance(inner, nodes.Declare))
            rebindings = {inner.var: inner for inner in declarations if inner.var in replaced}
            within = {replaced[new]: inner for new, inner in rebindings.items()}
            repeats = isinstance(node, nodes.For | nodes.While)
            for inner_block in nodes.blocks_of(node):
                check(inner_block, stale | within if repeats else dict(stale))
            # A new variable ends with the block that declares it.
            stale |= within | {new: inner for new, inner in rebindings.items() if inner is not node}

    check(body, {})


def _bound_by(node: ir.Node) -> Any:
    """The variable that the statement overwrites whole, if any."""
    if isinstance(node, nodes.Declare):
        return node.var
    if isinstance(node, nodes.Assign):
        return node.ref
    if isinstance(node, nodes.Call) and (node.api is SET_GLOBAL_BUFFER or node.api is ALLOC_TENSOR_IN_PLACE):
        return node.args["tensor"]
    return None
