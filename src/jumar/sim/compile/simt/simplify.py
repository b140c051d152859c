"""Rewrites two habits of C++ into forms that a warp runs well."""

from __future__ import annotations

from jumar import ir
from jumar.ir import Block, Value, Var, nodes
from jumar.ir.usage import Symbol, operands_of


def without_block_moves(body: Block) -> Block:
    """A thread's `Copy` and `Fill` become loops over bytes."""

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.Fill):
            with ir.loop(node.nbytes) as byte:
                ir.store(node.memory, node.address + byte, node.byte)
        elif isinstance(node, nodes.Copy):
            backwards = (node.address > node.source) & (node.memory is node.source_memory)
            with ir.loop(node.nbytes) as step:
                byte = ir.select(backwards, node.nbytes - 1 - step, step)
                ir.store(node.memory, node.address + byte, ir.load(node.source_memory, node.source + byte, ir.u8))
        else:
            ir.keep(node, visit)

    return ir.rewrite(body, visit) if any(isinstance(n, nodes.Copy | nodes.Fill) for n in ir.walk(body)) else body


def with_counters_split(body: Block) -> Block:
    """Turn a counter into its start plus a distance, as in `for (i = threadIdx.x; i < n; i += blockDim.x)`.

    The distance is then often the same in every thread, so that the counter stays affine.
    """
    starts, steps = _counters(body)
    distances = {counter: Var(counter.type) for counter in starts}
    read_as: dict[Value, Value] = {}

    def visit(node: ir.Node) -> None:
        if isinstance(node, nodes.Declare) and node.var in starts:
            ir.emit(nodes.Declare(distances[node.var]))
        elif isinstance(node, nodes.Read) and node.ref.root in starts:
            read_as[node.result] = distances[node.ref.root].get()
            ir.define(node.result, starts[node.ref.root] + read_as[node.result])
        elif isinstance(node, nodes.Assign) and node.ref.root in starts:
            before, step = steps[node]
            distances[node.ref.root].set(read_as[before] + step)
        else:
            ir.keep(node, visit)

    return ir.rewrite(body, visit) if starts else body


def _counters(body: Block) -> tuple[dict[Symbol, Value], dict[ir.Node, tuple[Value, Value]]]:
    """The start of each integer that is only ever added to, and for each assignment its old value and its step."""
    starts: dict[Symbol, Value] = {}
    steps: dict[ir.Node, tuple[Value, Value]] = {}
    sums: dict[object, tuple[Value, ...]] = {}
    reads: dict[Value, Symbol] = {}
    for node in ir.walk(body):
        if isinstance(node, nodes.Compute):
            sums[node.result] = node.args if node.op == "add" else ()
        elif isinstance(node, nodes.Read):
            reads[node.result] = node.ref.root
        elif isinstance(node, nodes.Declare) and type(node.initial) is Value:
            if isinstance(node.var.type, ir.DType) and node.var.type.is_integer:
                starts[node.var] = node.initial
        elif isinstance(node, nodes.Assign) and any(reads.get(term) is node.ref for term in sums.get(node.source, ())):
            first, second = sums[node.source]
            steps[node] = (first, second) if reads.get(first) is node.ref else (second, first)
        else:
            for symbol in operands_of(node):
                starts.pop(symbol, None)
    return starts, steps
