"""Which of a kernel's integers are positive on every core of every launch."""

from __future__ import annotations

from collections.abc import Collection

from jumar import ir
from jumar.ir import Block, Const, Node, Value, nodes
from jumar.isa.scalar.system import GET_BLOCK_NUM, GET_SUB_BLOCK_NUM, GET_TASK_RATIO

_COUNTS = (GET_BLOCK_NUM, GET_SUB_BLOCK_NUM, GET_TASK_RATIO)


def positive_values(body: Block) -> set[Value]:
    """The counts of blocks and cores, and their products with each other and with positive constants."""
    known: set[Value] = set()
    for node in ir.walk(body):
        if isinstance(node, nodes.Call | nodes.Compute) and _gives_positive(node, known):
            assert isinstance(node.result, Value)
            known.add(node.result)
    return known


def is_positive(value: Value, known: Collection[Value]) -> bool:
    return bool(value.value > 0) if isinstance(value, Const) else value in known


def _gives_positive(node: Node, known: Collection[Value]) -> bool:
    if not isinstance(node, nodes.Compute):
        return isinstance(node, nodes.Call) and node.api in _COUNTS
    if node.op not in ("copy", "convert", "mul") or not all(is_positive(arg, known) for arg in node.args):
        return False
    dtype = node.result.dtype
    return dtype.is_integer and all(arg.dtype.is_integer and arg.dtype.max <= dtype.max for arg in node.args)
