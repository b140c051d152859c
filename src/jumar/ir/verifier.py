"""What legal IR is. A breach is a fault of a front end or a record, never of the user's kernel."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jumar.ir import nodes, ops
from jumar.ir.nodes import Block, Function, Kernel, Node
from jumar.ir.printer import text_of
from jumar.ir.types import bool_
from jumar.ir.values import Const, Ref, Symbol, Value, Var


class InvalidIR(Exception):
    pass


def _uses(item: Any) -> Iterator[Value | Var]:
    if isinstance(item, Const | Symbol):
        return
    if isinstance(item, Value | Var):
        yield item
    elif isinstance(item, Ref):
        yield from _uses((item.root, *item.path))
    elif isinstance(item, tuple | dict):
        for part in item.values() if isinstance(item, dict) else item:
            yield from _uses(part)


class _Verifier:
    def __init__(self, function: Function | Kernel) -> None:
        self.function = function
        self.visible: set[Value | Var] = set(function.params)

    def require(self, holds: bool, node: Node, rule: str) -> None:
        if not holds:
            where = f"{node.location.file}:{node.location.line}"
            error = InvalidIR(f"{type(node).__name__} from {where} breaks the rule that {rule}; please report this")
            error.add_note(text_of(self.function))
            raise error

    def block(self, block: Block, in_loop: bool, labels: tuple[object, ...], also: tuple[Value, ...] = ()) -> None:
        defined: list[Value | Var] = list(also)
        self.visible.update(also)
        for node in block:
            self.statement(node, in_loop, labels)
            result = node.var if isinstance(node, nodes.Declare) else getattr(node, "result", None)
            if result is not None:
                self.require(result not in self.visible, node, "a value is defined once")
                self.visible.add(result)
                defined.append(result)
        self.visible.difference_update(defined)

    def statement(self, node: Node, in_loop: bool, labels: tuple[object, ...]) -> None:
        if isinstance(node, nodes.While):
            iteration = [*node.test, nodes.If(node.condition, node.body, [], location=node.location)]
            return self.block(iteration, True, labels)
        operands = tuple(part for name, part in vars(node).items() if name not in nodes.DEFINING_FIELDS)
        self.require(
            self.visible.issuperset(_uses(operands)), node, "a value is used only where its definition reaches"
        )
        if isinstance(node, nodes.Compute):
            self.require(node.op in ops.OPERATIONS, node, "its operation exists")
            if node.op in ops.ARITHMETIC + ops.BITWISE + ops.COMPARISONS:
                self.require(node.args[0].type == node.args[1].type, node, "both operands have one type")
        elif isinstance(node, nodes.Break | nodes.Continue):
            self.require(in_loop, node, "it is inside a loop")
        elif isinstance(node, nodes.Leave):
            self.require(node.label in labels, node, "it is inside its scope")
        elif isinstance(node, nodes.If):
            self.require(node.condition.type is bool_, node, "a condition is one bool")
            self.block(node.then, in_loop, labels)
            self.block(node.otherwise, in_loop, labels)
        elif isinstance(node, nodes.For):
            self.block(node.body, True, labels, (node.index,))
        elif isinstance(node, nodes.Scope):
            self.block(node.body, in_loop, (*labels, node.label))
        elif isinstance(node, nodes.VectorFunction):
            self.block(node.body, False, ())


def verify(function: Function | Kernel) -> None:
    _Verifier(function).block(function.body, False, ())
