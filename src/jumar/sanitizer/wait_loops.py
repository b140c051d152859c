"""Finds the loops of a kernel that wait for a word in memory, and the calls in them that may be polls.

A wait loop ends on a value that it reads, and reads the same place again until then. That must be seen in the
program: if the word is already set, a poll runs once and looks like any other read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from jumar import ir
from jumar.ir import Memory, Ref, Value, Var, nodes
from jumar.ir.usage import operands_of, result_of, symbols_in
from jumar.isa.scalar.memory import CLEAN_AND_INVALID

_Loop = nodes.For | nodes.While
_Jump = nodes.Break | nodes.Continue | nodes.Leave | nodes.Return
Access = nodes.Call | nodes.Load | nodes.Store | nodes.Atomic
"""What may reach memory: a call, or C++ that goes through a pointer."""
_Graph = dict[Hashable, list[Hashable]]
_LOOK_BACK = 128
"""How many statements before a loop may hold its first poll."""
_DEPTH = 16
"""How far back two calls' operands are compared."""


@dataclass(frozen=True)
class WaitLoop:
    deciding: set[Access]
    """Their results decide whether the loop ends."""
    repeated: set[Access]
    """They have the same operands in each iteration, so they may bring the word to a deciding call."""
    unconditional: set[Access]
    """They run in each iteration. If one of them stores to global memory, the loop is working and not waiting."""
    has_flush: bool


@dataclass(frozen=True)
class _OnStack:
    """A C++ variable that stayed in memory. All that are reached by a run-time address count as one."""

    address: Any
    type = None


def _on_stack(node: ir.Node) -> _OnStack | None:
    if isinstance(node, nodes.Load | nodes.Store) and node.memory is Memory.PRIVATE:
        return _OnStack(node.address.value if isinstance(node.address, ir.Const) else None)
    return None


def _reachable(starts: Iterable[Hashable], edges: _Graph, may_enter: Callable[[Any], bool] | None = None) -> set[Any]:
    found, todo = set(), list(starts)
    while todo:
        item = todo.pop()
        if item not in found and (may_enter is None or may_enter(item)):
            found.add(item)
            todo += edges.get(item, ())
    return found


def _target_of(node: ir.Node) -> Hashable | None:
    """The value or variable that a statement sets. A call that takes a pointer binds its tensor to it."""
    if isinstance(node, nodes.Assign):
        return node.ref.root
    if isinstance(node, nodes.Store):
        return _on_stack(node)
    if isinstance(node, nodes.Call) and node.result is None:
        operands = list(operands_of(node))
        if any(isinstance(operand.type, ir.Pointer) for operand in operands):
            return next((operand for operand in operands if isinstance(operand, Var)), None)
    return result_of(node)


def _sources_of(node: ir.Node) -> list[Hashable]:
    if isinstance(node, nodes.Assign):
        return list(symbols_in((node.ref.path, node.source)))
    target = _target_of(node)
    variable = _on_stack(node) if isinstance(node, nodes.Load) else None
    return [operand for operand in (*operands_of(node), variable) if operand is not target and operand is not None]


class _Body:
    """The data and control dependences inside one loop."""

    def __init__(self, loop: _Loop) -> None:
        self.loop = loop
        self.data: _Graph = defaultdict(list)
        self.control: _Graph = defaultdict(list)
        self.statements: list[ir.Node] = []
        self.unconditional: list[ir.Node] = []
        """Those that run in each iteration after which the loop goes on."""
        self._labels: set[object] = set()
        """Of the scopes inside the loop. C++ leaves one to continue, and to get past an `else`."""
        jumps = self._visit([node for block in nodes.blocks_of(loop) for node in block], loop, True)
        self.exits: list[Hashable] = [guard for jump, guard in jumps if not isinstance(jump, nodes.Continue)]
        if isinstance(loop, nodes.While):
            self.exits.append(loop.condition)

    def _guard(self, *conditions: Hashable) -> Hashable:
        guard = object()
        self.control[guard] = list(conditions)
        return guard

    def _stays(self, jump: ir.Node) -> bool:
        return isinstance(jump, nodes.Continue) or (isinstance(jump, nodes.Leave) and jump.label in self._labels)

    def _always_leaves(self, block: nodes.Block) -> bool:
        return bool(block) and isinstance(block[-1], _Jump) and not self._stays(block[-1])

    def _visit(self, block: nodes.Block, guard: Hashable, is_certain: bool) -> list[tuple[_Jump, Hashable]]:
        """Gives the jumps out of the block, each with what decides that it is taken."""
        jumps: list[tuple[_Jump, Hashable]] = []
        # After the last branch that stays in the loop, the rest of the block is that branch's `else`.
        last = next((node for node in reversed(block) if nodes.blocks_of(node)), None)
        for node in block:
            self.statements.append(node)
            if is_certain:
                self.unconditional.append(node)
            if (target := _target_of(node)) is not None:
                self.data[target] += _sources_of(node)
                self.control[target].append(guard)
            inner: list[tuple[_Jump, Hashable]] = []
            if isinstance(node, _Jump):
                inner = [(node, guard)]
            elif isinstance(node, nodes.If):
                branch = self._guard(guard, node.condition)
                is_only_way = self._always_leaves(node.otherwise or (block if node is last else []))
                inner = self._visit(node.then, branch, is_certain and is_only_way)
                inner += self._visit(node.otherwise, branch, is_certain and self._always_leaves(node.then))
            else:
                if isinstance(node, nodes.Scope):
                    self._labels.add(node.label)
                for part in nodes.blocks_of(node):
                    inner += self._visit(part, guard, is_certain)
                inner = [(jump, decides) for jump, decides in inner if not _ends_at(jump, node)]
            if inner:
                guard = self._guard(guard, *(decides for _, decides in inner))
                is_certain &= not any(self._stays(jump) for jump, _ in inner)
                jumps += inner
        return jumps

    def _counters(self) -> set[Hashable]:
        """Variables that take a new value from their old one in each iteration. One that wraps round comes back."""
        wrapped = {node.result for node in self.statements if isinstance(node, nodes.Compute) and node.op == "rem"}
        copies: _Graph = defaultdict(list)
        for node in self.statements:
            if isinstance(node, nodes.Assign | nodes.Read) and not node.ref.path:
                copies[_target_of(node)] += _sources_of(node)
        stepped, reset = set[Hashable](), set[Hashable]()
        for node in self.unconditional:
            if isinstance(node, nodes.Assign | nodes.Store) and (target := _target_of(node)) is not None:
                if target in _reachable(copies.get(target, ()), copies):
                    continue  # Where C++'s branches join, a variable is assigned its old value if nothing changed it.
                if target in _reachable(_sources_of(node), self.data, lambda item: item not in wrapped):
                    stepped.add(target)
                elif target != _OnStack(None) and not (isinstance(node, nodes.Assign) and node.ref.path):
                    reset.add(target)
        declared = {result_of(node) for node in self.statements}
        return stepped - reset - declared | ({self.loop.index} if isinstance(self.loop, nodes.For) else set())

    def moving(self) -> set[Any]:
        """The values that differ from one iteration to the next because a counter does."""
        users: _Graph = defaultdict(list)
        for target, sources in self.data.items():
            for source in sources:
                users[source].append(target)
        return _reachable(self._counters(), users)

    def deciding(self, moving: set[Any]) -> set[Any]:
        """What the end depends on. A value that is compared with a counter is a bound, and is not waited for."""

        def may_enter(item: Any) -> bool:
            parts = (item, *self.data.get(item, ()))
            return not any(part in moving and part.type is not ir.bool_ for part in parts)

        edges = {item: self.data.get(item, []) + guards for item, guards in self.control.items()}
        return _reachable(self.exits, edges, may_enter)


def _ends_at(jump: _Jump, node: ir.Node) -> bool:
    if isinstance(jump, nodes.Leave):
        return isinstance(node, nodes.Scope) and node.label is jump.label
    return isinstance(jump, nodes.Break | nodes.Continue) and isinstance(node, _Loop)


def _is_flush(call: nodes.Call) -> bool:
    return call.api.name in (CLEAN_AND_INVALID.name, "dcci")


class Dependences:
    """How the values of one kernel are made."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._body, self._statements = kernel.body, list(ir.walk(kernel.body))
        self._setters: dict[Hashable, list[ir.Node]] = defaultdict(list)
        for node in self._statements:
            if (target := _target_of(node)) is not None:
                self._setters[target].append(node)
        functions = (node for node in self._statements if isinstance(node, nodes.VectorFunction))
        self._in_vector_code = {node for function in functions for node in ir.walk(function.body)}
        self.has_vector_code = bool(self._in_vector_code)

    def _accesses(self, statements: Iterable[ir.Node]) -> list[Access]:
        return [
            node
            for node in statements
            if isinstance(node, Access)
            if isinstance(node, nodes.Call) or (node.memory is not Memory.PRIVATE and node not in self._in_vector_code)
        ]

    def branching_calls(self) -> set[Access]:
        """Those whose results decide a branch."""
        edges = {
            item: [source for node in made for source in _sources_of(node)] for item, made in self._setters.items()
        }
        conditions = (node.condition for node in self._statements if isinstance(node, nodes.If | nodes.While))
        needed = _reachable(conditions, edges)
        return {node for node in self._accesses(self._statements) if result_of(node) in needed}

    def wait_loops(self) -> Iterator[WaitLoop]:
        blocks: list[tuple[nodes.Block, nodes.Block]] = [([], self._body)]
        for outer, block in blocks:
            for index, node in enumerate(block):
                if not (parts := nodes.blocks_of(node)):
                    continue
                before = (outer + block[max(index - _LOOK_BACK, 0) : index])[-_LOOK_BACK:]
                blocks += ((before if isinstance(node, nodes.Scope) else [], part) for part in parts)
                if isinstance(node, _Loop) and (found := self._wait_loop(node, before)):
                    yield found

    def _wait_loop(self, loop: _Loop, before: nodes.Block) -> WaitLoop | None:
        if isinstance(loop, nodes.For) and not any(isinstance(node, _Jump) for node in ir.walk(loop.body)):
            return None
        body = _Body(loop)
        calls, moving = self._accesses(body.statements), body.moving()
        repeated, needed = {call for call in calls if moving.isdisjoint(operands_of(call))}, body.deciding(moving)
        deciding = {call for call in repeated if isinstance(result := result_of(call), Value) and result in needed}
        if not deciding:
            return None
        # A loop that tests first has its first poll before it, in the same words.
        twins = {self._form_of(call, _DEPTH): call for call in repeated}
        for node in self._accesses(ir.walk([node for node in before if not isinstance(node, _Loop)])):
            if twin := twins.get(self._form_of(node, _DEPTH)):
                repeated.add(node)
                deciding |= {node} if twin in deciding else set()
        has_flush = any(isinstance(call, nodes.Call) and _is_flush(call) for call in calls)
        # A load shares its site with the stores of its line, and all of a library's call is one line.
        may_store = set[Access](each for each in self._accesses(body.unconditional) if not isinstance(each, nodes.Load))
        return WaitLoop(deciding, repeated, may_store, has_flush)

    def _form_of(self, item: Any, depth: int) -> Hashable:
        """Equal for two things that are computed in the same way from the same things."""
        if isinstance(item, tuple | list):
            return tuple(self._form_of(part, depth) for part in item)
        if isinstance(item, ir.Const):
            return repr(item.value)
        if isinstance(item, Value | Var):
            setters = self._setters.get(item, [])
            is_variable = sum(isinstance(node, nodes.Assign | nodes.For) for node in setters)
            return self._form_of(setters, depth - 1) if setters and depth and not is_variable else id(item)
        if isinstance(item, Ref):
            return self._form_of((item.root, item.path), depth)
        if isinstance(item, nodes.Call):
            bound = _target_of(item)
            operands = [arg for arg in item.args.values() if bound is None or arg is not bound]
            return id(item.api), self._form_of(operands, depth)
        if isinstance(item, nodes.Load):
            return item.memory, self._form_of(item.address, depth)
        if isinstance(item, nodes.Compute):
            return item.op, self._form_of(item.args, depth)
        if isinstance(item, nodes.Declare | nodes.Read):
            return self._form_of(item.initial if isinstance(item, nodes.Declare) else item.ref, depth)
        return id(item) if isinstance(item, ir.Node) else repr(item)
