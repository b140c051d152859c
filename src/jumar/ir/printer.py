"""The IR as text, for people who work on the compiler."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from jumar.ir.nodes import DEFINING_FIELDS, Block, Function, Kernel, Node, blocks_of
from jumar.ir.values import Const, Ref, Symbol, Value, Var


class _Printer:
    def __init__(self) -> None:
        self.numbers: dict[Value | Var, int] = {}

    def operand(self, item: Any) -> str:
        if isinstance(item, Const):
            return repr(item.value)
        if isinstance(item, Symbol):
            return f"&{getattr(item.target, 'name', item.target)!s:.40}"
        if isinstance(item, Value | Var):
            label = item.label if isinstance(item, Var) else item.name
            return f"%{label}.{self.numbers.setdefault(item, len(self.numbers))}".replace("%.", "%")
        if isinstance(item, Ref):
            steps = (f".{key}" if isinstance(key, str) else f"[{self.operand(key)}]" for key in item.path)
            return self.operand(item.root) + "".join(steps)
        if isinstance(item, dict):
            return ", ".join(f"{name}={self.operand(part)}" for name, part in item.items())
        if isinstance(item, tuple):
            return f"({', '.join(map(self.operand, item))})"
        return str(getattr(item, "name", item))

    def defined(self, item: Value | Var) -> str:
        return f"{self.operand(item)}: {getattr(item.type, 'name', item.type)}"

    def statement(self, node: Node) -> str:
        parts = {
            member.name: getattr(node, member.name)
            for member in fields(node)
            if member.name not in ("location", "label")
        }
        results = [self.defined(parts.pop(name)) + " = " for name in DEFINING_FIELDS if parts.get(name) is not None]
        operands = (
            self.operand(part)
            for part in parts.values()
            if not (part is None or part is False or isinstance(part, list))
        )
        return " ".join(["".join(results) + type(node).__name__.lower(), *operands])

    def block(self, block: Block, indent: str) -> list[str]:
        lines = []
        for node in block:
            lines.append(indent + self.statement(node))
            for position, inner in enumerate(blocks_of(node)):
                if position and inner:
                    lines.append(f"{indent}--")
                lines += self.block(inner, indent + "  ")
        return lines


def text_of(function: Function | Kernel) -> str:
    printer = _Printer()
    heading = f"{function.name}({', '.join(map(printer.defined, function.params))})"
    return "\n".join([heading, *printer.block(function.body, "  ")])
