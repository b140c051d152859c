"""What each statement of a kernel uses, defines and changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from jumar.ir import Block, Const, Node, Ref, StructType, Value, Var, nodes, walk

Symbol = Value | Var


def user_name(symbol: Symbol) -> str:
    """Empty for a temporary."""
    return symbol.label if isinstance(symbol, Var) else symbol.name


def symbols_in(thing: Any) -> Iterator[Symbol]:
    """The values and variables in an argument or an initialiser."""
    if isinstance(thing, Ref):
        yield thing.root
        yield from symbols_in(thing.path)
    elif isinstance(thing, Value) and not isinstance(thing, Const):
        yield thing
    elif isinstance(thing, tuple | list):
        for item in thing:
            yield from symbols_in(item)


def operands_of(node: Node) -> Iterator[Symbol]:
    """What the statement itself uses, leaving out the blocks inside it."""
    match node:
        case nodes.Compute():
            return symbols_in(node.args)
        case nodes.Call():
            return symbols_in(list(node.args.values()))
        case nodes.Declare():
            return symbols_in(node.initial)
        case nodes.Read():
            return symbols_in(node.ref)
        case nodes.Assign():
            return symbols_in((node.ref, node.source))
        case nodes.If() | nodes.While():
            return symbols_in(node.condition)
        case nodes.For():
            return symbols_in((node.start, node.stop, node.step))
    return iter(())


def result_of(node: Node) -> Symbol | None:
    if isinstance(node, nodes.Declare):
        return node.var
    return node.index if isinstance(node, nodes.For) else getattr(node, "result", None)


def changed_by(node: Node) -> set[Symbol]:
    """The variables that the statement, or one inside it, may change."""
    changed: set[Symbol] = set()
    for inner in walk([node]):
        if isinstance(inner, nodes.Assign):
            changed.add(inner.ref.root)
        elif isinstance(inner, nodes.Call) and not inner.api.pure:
            changed.update(symbol for symbol in operands_of(inner) if isinstance(symbol, Var))
    return changed


def _is_kept(node: Node) -> bool:
    """Whether the statement has an effect, or is something that the user named."""
    result = result_of(node)
    if isinstance(node, nodes.Declare):
        return isinstance(node.var.type, StructType) and (node.var.type.opaque or bool(node.var.label))
    if isinstance(node, nodes.Call) and not node.api.pure:
        return bool(node.api.spelling)
    if isinstance(node, nodes.Compute | nodes.Read | nodes.Call):
        return result is not None and bool(user_name(result))
    return not isinstance(node, nodes.Assign)


def needed_statements(body: Block) -> set[Node]:
    """The statements that the source must show."""
    writers: defaultdict[Symbol | None, list[Node]] = defaultdict(list)
    for node in walk(body):
        writers[node.ref.root if isinstance(node, nodes.Assign) else result_of(node)].append(node)
    needed: set[Node] = set()
    waiting = list(filter(_is_kept, walk(body)))
    while waiting:
        if (node := waiting.pop()) not in needed:
            needed.add(node)
            for symbol in (*operands_of(node), result_of(node)):
                waiting += writers.pop(symbol, ()) if symbol is not None else ()
    return needed
