"""The host's part of a lowered function: its checks, its workspaces and its launches, as Python closures."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import torch

from jumar.ir import DType, Location
from jumar.isa.records import NotSimulated, Refusal
from jumar.tile import tir
from jumar.tile.importer import refused_at
from jumar.tile.tir import Node

Scope = dict[str | int, Any]
"""The value of each variable. Parameters and sizes go by name, since lowering renews them but keeps their names. What
the body defines goes by `tir.key`, since a macro gives all its variables the same names."""
Closure = Callable[[Scope], Any]
Launch = Callable[[list[Any]], None]

_LAUNCH = "tirx.tvm_call_packed"
_GRID = "blockIdx.x"


def _truncating_div(a: Any, b: Any) -> Any:
    if isinstance(a, float):
        return a / b if b else a * math.copysign(math.inf, b)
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
_DIVISIONS = ("Div", "Mod", "FloorDiv", "FloorMod")
_SHIFTS = {"tirx.shift_left": operator.lshift, "tirx.shift_right": operator.rshift}
_CALLS: dict[str, Callable[..., Any]] = {
    "tirx.bitwise_and": operator.and_,
    "tirx.bitwise_or": operator.or_,
    "tirx.bitwise_xor": operator.xor,
    "tirx.bitwise_not": operator.invert,
    "tirx.isnullptr": lambda pointer: pointer is None,
    "tirx.likely": lambda condition: condition,
}


def convert(number: Any, dtype: DType) -> int | float:
    return float(number) if dtype.is_float else bool(number) if dtype.kind == "bool" else dtype.wrap(int(number))


def expression(node: Node) -> Closure:
    """Calling the result raises `KeyError` for a variable that has no value, and `Refusal` if it is undefined."""
    name = tir.kind(node)
    if name in ("IntImm", "FloatImm"):
        value = node.value
        return lambda scope: value
    if name in ("Var", "SizeVar"):
        key, label = tir.key(node), str(node.name)
        return lambda scope: scope[key if key in scope else label]
    if name == "Cast":
        inner, dtype = expression(node.value), tir.dtype_of(node)
        if dtype.is_integer and tir.dtype_of(node.value).is_float:
            inner = _required(inner, math.isfinite, node, "makes an integer of {}")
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
        if name in _DIVISIONS and tir.kind(node.b) != "IntImm" and not tir.dtype_of(node).is_float:
            b = _required(b, bool, node, "divides by zero")
        return lambda scope: function(a(scope), b(scope))
    if tir.is_call(node, *_SHIFTS):
        function, (a, b) = _SHIFTS[tir.operation(node)], map(expression, node.args)
        counts = range(tir.dtype_of(node).bits)
        b = _required(b, counts.__contains__, node, f"shifts by {{}}, which is not from 0 to {counts[-1]}")
        return lambda scope: function(a(scope), b(scope))
    if tir.is_call(node, *_CALLS):
        function, args = _CALLS[tir.operation(node)], list(map(expression, node.args))
        return lambda scope: function(*(arg(scope) for arg in args))
    raise NotSimulated(f"{tir.operation(node) if name == 'Call' else name} is not simulated outside T.Kernel")


def _required(operand: Closure, holds: Callable[[Any], bool], node: Node, problem: str) -> Closure:
    """An operand of `node`, which is refused unless it `holds`. `problem` may show its value."""

    def checked(scope: Scope) -> Any:
        if not holds(value := operand(scope)):
            raise Refusal(f"{node} {problem.format(value)}{_values_in(node, scope)}")
        return value

    return checked


def _values_in(node: Node, scope: Scope) -> str:
    values = []
    for variable in tir.free_variables(node):
        with suppress(KeyError):
            values.append(f"{variable.name} = {expression(variable)(scope)}")
    return f" for {', '.join(values)}" if values else ""


def at_line(step: Callable[[Any], Any], kernel: str, location: Location) -> Callable[[Any], Any]:
    """`step`, whose refusals become a `KernelError` at this line."""

    def run(argument: Any) -> Any:
        try:
            return step(argument)
        except Refusal:
            # Entering the context for every call would slow a launch.
            with refused_at(kernel, location):
                raise

    return run


def host_program(function: Node, source: Node, launches: Mapping[str, Launch]) -> Closure:
    """What the host function does once its arguments are checked. `source` is the function that the user wrote."""
    parts = [node.body for node in tir.find(function.body, "AttrStmt") if node.attr_key == "compute_scope"]
    return _Statements(source, _lost_lines(parts, source), launches).block(parts)


def _lost_lines(parts: list[Node], source: Node) -> dict[int, Location | None]:
    """Lowering makes launches and assertions without a line. By `tir.key`, that of each one's T.Kernel or T.assume."""
    lowered = [node for part in parts for node in tir.find(part, "Evaluate", "AssertStmt")]
    written = tir.find(source.body, "For", "Evaluate")
    launches = [node for node in lowered if _is_evaluation(node, _LAUNCH)]
    grids = [node for node in written if getattr(getattr(node, "thread_binding", None), "thread_tag", "") == _GRID]
    lines = {}
    if len(launches) == len(grids):
        lines = {tir.key(launch): tir.location_of(grid) for launch, grid in zip(launches, grids, strict=True)}
    assumed = {f"Assume: {node.value.args[0]}": node for node in written if _is_evaluation(node, "tirx.assume")}
    for node in lowered:
        if tir.kind(node) == "AssertStmt" and (assumption := assumed.get(_message_of(node))) is not None:
            lines[tir.key(node)] = tir.location_of(assumption)
    return lines


def _is_evaluation(statement: Node, operation: str) -> bool:
    return tir.kind(statement) == "Evaluate" and tir.is_call(statement.value, operation)


class _Statements:
    def __init__(self, source: Node, lines: Mapping[int, Location | None], launches: Mapping[str, Launch]) -> None:
        self._kernel, self._definition = str(source.attrs["global_symbol"]), tir.definition_of(source)
        self._lines = lines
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
        location = tir.location_of(node) or self._lines.get(tir.key(node)) or self._definition
        return at_line(self._step(node), self._kernel, location)

    def _step(self, node: Node) -> Closure:
        name = tir.kind(node)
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
        if _is_evaluation(node, _LAUNCH):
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


def _message_of(assertion: Node) -> str:
    return " ".join(str(part.value) for part in assertion.message_parts)


def _assertion(node: Node) -> Closure:
    holds = expression(node.condition)

    def check(scope: Scope) -> None:
        if not holds(scope):
            raise RuntimeError(f"{_message_of(node)} does not hold{_values_in(node.condition, scope)}")

    return check


def _workspace(buffer: Node) -> Closure:
    key, length, size = tir.key(buffer.data), buffer.shape[0], tir.bytes_of(buffer)
    problem = f"gives the workspace {buffer.name} {{}} elements"
    elements = _required(expression(length), lambda count: count >= 0, length, problem)
    return lambda scope: scope.__setitem__(key, torch.empty(elements(scope) * size, dtype=torch.uint8, device="npu"))
