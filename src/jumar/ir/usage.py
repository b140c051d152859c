"""What each statement of a kernel uses, defines and changes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jumar.ir import nodes, values
from jumar.ir.nodes import Node, walk
from jumar.ir.values import Const, Ref, Value, Var

Symbol = Value | Var


def user_name(symbol: Symbol) -> str:
    """Empty for a temporary."""
    return symbol.label if isinstance(symbol, Var) else symbol.name


def symbols_in(thing: Any) -> Iterator[Symbol]:
    """The values and variables in an argument or an initialiser."""
    if isinstance(thing, Ref):
        yield thing.root
        yield from symbols_in(thing.path)
    elif isinstance(thing, Value) and not isinstance(thing, Const | values.Symbol):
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
        case nodes.If() | nodes.While():
            return symbols_in(node.condition)
        case nodes.For():
            return symbols_in((node.start, node.stop, node.step))
        case nodes.VectorFunction():
            return symbols_in(node.threads)
        case nodes.Scope():
            return iter(())
    return symbols_in([part for name, part in vars(node).items() if name not in nodes.DEFINING_FIELDS])


def references_in(node: Node) -> list[Ref]:
    """The places that a statement reads or writes whole."""
    candidates = (getattr(node, name, None) for name in ("ref", "source", "initial"))
    return [candidate for candidate in candidates if isinstance(candidate, Ref)]


def statements_of(function: nodes.Function | nodes.Kernel) -> Iterator[Node]:
    """Its own, and once each those of the functions that it invokes."""
    waiting, seen = [function], set()
    while waiting:
        for node in walk(waiting.pop().body):
            yield node
            if isinstance(node, nodes.Invoke) and isinstance(node.target, nodes.Function) and node.target not in seen:
                seen.add(node.target)
                waiting.append(node.target)


def result_of(node: Node) -> Symbol | None:
    if isinstance(node, nodes.Declare):
        return node.var
    return node.index if isinstance(node, nodes.For) else getattr(node, "result", None)


def free_symbols(block: nodes.Block) -> list[Symbol]:
    """What the statements use but do not define, in the order of the text."""
    used: dict[Symbol, None] = {}
    defined = set()
    for node in walk(block):
        used.update(dict.fromkeys(operands_of(node)))
        defined.add(result_of(node))
    return [symbol for symbol in used if symbol not in defined]


def may_divide_by_zero(node: Node) -> bool:
    if not (isinstance(node, nodes.Compute) and node.op in ("div", "rem") and node.result.dtype.is_integer):
        return False
    divisor = node.args[1]
    return not (isinstance(divisor, Const) and isinstance(divisor.value, int) and divisor.value)


def changed_by(node: Node) -> set[Symbol]:
    """The variables that the statement, or one inside it, may change."""
    changed: set[Symbol] = set()
    for inner in walk([node]):
        if isinstance(inner, nodes.Assign):
            changed.add(inner.ref.root)
        elif isinstance(inner, nodes.Call) and not inner.api.pure:
            changed.update(symbol for symbol in operands_of(inner) if isinstance(symbol, Var))
    return changed
