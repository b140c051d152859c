"""The host's part of a lowered function: its checks, its workspaces and its launches, as Python closures."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch

from jumar.ir import DType
from jumar.isa.records import NotSimulated
from jumar.tile import tir
from jumar.tile.tir import Node

Scope = dict[str | int, Any]
"""The value of each variable. Parameters and sizes go by name, since lowering renews them but keeps their names. What
the body defines goes by `tir.key`, since a macro gives all its variables the same names."""
Closure = Callable[[Scope], Any]
Launch = Callable[[list[Any]], None]


def _truncating_div(a: Any, b: Any) -> Any:
    if isinstance(a, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **{name: getattr(operator, name.lower()) for name in ("Add", "Sub", "Mul", "FloorDiv")},
    **{name: getattr(operator, name.lower()) for name in ("EQ", "NE", "LT", "LE", "GT", "GE")},
    "FloorMod": operator.mod,
    "Div": _truncating_div,
    "Mod": lambda a, b: a - b * _truncating_div(a, b),
    "Min": min,
    "Max": max,
}
_CALLS: dict[str, Callable[..., Any]] = {
    "tirx.bitwise_and": operator.and_,
    "tirx.bitwise_or": operator.or_,
    "tirx.bitwise_xor": operator.xor,
    "tirx.bitwise_not": operator.invert,
    "tirx.shift_left": operator.lshift,
    "tirx.shift_right": operator.rshift,
    "tirx.isnullptr": lambda pointer: pointer is None,
    "tirx.likely": lambda condition: condition,
}


def convert(number: Any, dtype: DType) -> int | float:
    return float(number) if dtype.is_float else bool(number) if dtype.kind == "bool" else dtype.wrap(int(number))


def expression(node: Node) -> Closure:
    """Calling the result raises `KeyError` for a variable that has no value."""
    name = tir.kind(node)
    if name in ("IntImm", "FloatImm"):
        value = node.value
        return lambda scope: value
    if name in ("Var", "SizeVar"):
        key, label = tir.key(node), str(node.name)
        return lambda scope: scope[key if key in scope else label]
    if name == "Cast":
        inner, dtype = expression(node.value), tir.dtype_of(node)
        return lambda scope: convert(inner(scope), dtype)
    if name == "Not":
        inner = expression(node.a)
        return lambda scope: not inner(scope)
    if name == "Select" or tir.is_call(node, "tirx.if_then_else"):
        parts = (node.condition, node.true_value, node.false_value) if name == "Select" else node.args
        condition, then, otherwise = map(expression, parts)
        return lambda scope: then(scope) if condition(scope) else otherwise(scope)
    if name in ("And", "Or"):
        a, b = expression(node.a), expression(node.b)
        return (lambda scope: a(scope) and b(scope)) if name == "And" else (lambda scope: a(scope) or b(scope))
    if name in _BINARY:
        function, a, b = _BINARY[name], expression(node.a), expression(node.b)
        return lambda scope: function(a(scope), b(scope))
    if tir.is_call(node, *_CALLS):
        function, args = _CALLS[tir.operation(node)], list(map(expression, node.args))
        return lambda scope: function(*(arg(scope) for arg in args))
    raise NotSimulated(f"{tir.operation(node) if name == 'Call' else name} is not simulated outside T.Kernel")


def host_program(function: Node, launches: Mapping[str, Launch]) -> Closure:
    """What the host function does once its arguments are checked."""
    parts = [node for node in tir.find(function.body, "AttrStmt") if node.attr_key == "compute_scope"]
    return _Statements(launches).block([part.body for part in parts])


class _Statements:
    def __init__(self, launches: Mapping[str, Launch]) -> None:
        self._launches = launches

    def block(self, nodes: Any) -> Closure:
        steps = [self._statement(node) for node in nodes if node is not None and tir.kind(node) != "DeclBuffer"]

        def run(scope: Scope) -> None:
            for step in steps:
                step(scope)

        return steps[0] if len(steps) == 1 else run

    def _statement(self, node: Node) -> Closure:
        name = tir.kind(node)
        if name in ("SeqStmt", "AttrStmt"):
            return self.block(node.seq if name == "SeqStmt" else [node.body])
        if name == "Bind":
            variable, value = tir.key(node.var), expression(node.value)
            return lambda scope: scope.__setitem__(variable, value(scope))
        if name == "IfThenElse":
            test = expression(node.condition)
            then, otherwise = self.block([node.then_case]), self.block([node.else_case])
            return lambda scope: then(scope) if test(scope) else otherwise(scope)
        if name == "For":
            return self._loop(node)
        if name == "AssertStmt":
            return _assertion(node)
        if name == "AllocBuffer" and tir.scope_of(node.buffer) == "global":
            return _workspace(node.buffer)
        if name == "Evaluate" and tir.is_call(node.value, "tirx.tvm_call_packed"):
            launch, args = self._launches[str(node.value.args[0].value)], list(map(expression, node.value.args[1:]))
            return lambda scope: launch([arg(scope) for arg in args])
        if name == "Evaluate":
            return expression(node.value)
        raise NotSimulated(f"TileLang's {name} node is not simulated outside T.Kernel")

    def _loop(self, node: Node) -> Closure:
        variable, body = tir.key(node.loop_var), self.block([node.body])
        start, extent = expression(node.min), expression(node.extent)
        step = (lambda scope: 1) if node.step is None else expression(node.step)

        def run(scope: Scope) -> None:
            for index in range(start(scope), start(scope) + extent(scope), step(scope)):
                scope[variable] = index
                body(scope)

        return run


def _assertion(node: Node) -> Closure:
    holds, message = expression(node.condition), " ".join(str(part.value) for part in node.message_parts)
    variables = [(str(variable.name), expression(variable)) for variable in tir.free_variables(node.condition)]

    def check(scope: Scope) -> None:
        if not holds(scope):
            values = ", ".join(f"{name} = {value(scope)}" for name, value in variables)
            raise RuntimeError(f"{message} does not hold for {values}")

    return check


def _workspace(buffer: Node) -> Closure:
    key, elements, size = tir.key(buffer.data), expression(buffer.shape[0]), tir.bytes_of(buffer)
    return lambda scope: scope.__setitem__(key, torch.empty(elements(scope) * size, dtype=torch.uint8, device="npu"))
