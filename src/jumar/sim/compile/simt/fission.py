"""Cuts a thread's code at its barriers into phases. Every thread ends one phase before any starts the next.

What lies between the phases runs once for the block. A branch or a loop that holds a barrier moves there: as it is if
all threads are known to agree on it, and otherwise as a vote, with a flag in each thread that guards the phases inside.
A value that a later phase needs is computed again if that has no effect, and is kept in a variable if it has.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from jumar import ir
from jumar.ir import Block, Value, Var, nodes
from jumar.ir.usage import Symbol, free_symbols, operands_of, result_of
from jumar.isa.simt import threads
from jumar.sim.compile.simt.exits import as_while


@dataclass(eq=False)
class Phase(nodes.Scope):
    """Code with no barrier, which each thread runs."""


@dataclass(eq=False)
class Vote(nodes.Node):
    """In a phase: set the block's variable `someone` if the condition holds in any running thread."""

    someone: Var
    condition: Value


@dataclass(eq=False)
class Combine(nodes.Node):
    """Between phases: replace each thread's `partial` by the result of its group."""

    partial: Var
    op: str
    groups: threads.Groups


@dataclass
class Phases:
    body: Block
    lasting: dict[Var, None] = field(default_factory=dict)
    """The variables of each thread that outlive a phase."""


def cut_at_barriers(body: Block) -> Phases:
    phases = Phases([])
    with ir.into(phases.body):
        _Fission(phases.lasting).block(body)
    return phases


def _is_barrier(node: ir.Node) -> bool:
    if not isinstance(node, nodes.Call):
        return False
    return node.api is threads.BARRIER or (node.api is threads.ALL_REDUCE and not node.args["groups"].is_within_warp)


class _Fission:
    def __init__(self, lasting: dict[Var, None]) -> None:
        self._lasting = lasting
        self._phase: Block | None = None
        """Where the open phase's statements go."""
        self._present: set[Symbol] = set()
        """What that phase has defined."""
        self._guards: list[Var] = []
        self._homes: dict[Symbol, Block] = {}
        """The phase that defines each value or variable that cannot be computed again."""
        self._recipes: dict[Symbol, tuple[int, ir.Node]] = {}
        """The place in the text, and the definition, of each value that can."""
        self._own: set[Symbol] = set()
        """Those of them that may differ between threads."""
        self._spills: dict[Value, Var] = {}

    def block(self, block: Block) -> None:
        for node in block:
            with ir.at(node.location):
                self._statement(node)
        self._phase = None

    def _statement(self, node: ir.Node) -> None:
        if self._is_repeatable(node):
            result = node.result  # type: ignore[attr-defined]
            self._recipes[result] = len(self._recipes), node
            if isinstance(node, nodes.Call) or result.lanes or not self._own.isdisjoint(operands_of(node)):
                self._own.add(result)
        elif not any(map(_is_barrier, ir.walk([node]))):
            self._add(node)
        elif isinstance(node, nodes.If):
            self._branch(node)
        elif isinstance(node, nodes.For):
            self._count(node)
        elif isinstance(node, nodes.While):
            self._repeat(node)
        elif isinstance(node, nodes.Call) and node.api is threads.ALL_REDUCE:
            self._reduce(node)
        else:
            self._phase = None
            ir.current_block().append(node)

    def _is_repeatable(self, node: ir.Node) -> bool:
        is_pure = isinstance(node, nodes.Call) and node.api.pure and isinstance(node.result, Value)
        return (is_pure or isinstance(node, nodes.Compute)) and self._homes.keys().isdisjoint(operands_of(node))

    def _open(self) -> Block:
        if self._phase is None:
            with ir.into(ir.emit(Phase("", [])).body), ExitStack() as guards:
                for guard in self._guards:
                    guards.enter_context(ir.if_(guard.get()))
                self._phase, self._present = ir.current_block(), set()
        return self._phase

    def _add(self, node: ir.Node) -> None:
        """Append a statement to the open phase, after what it needs from earlier ones."""
        phase = self._open()
        needed = [symbol for symbol in free_symbols([node]) if symbol not in self._present]
        for symbol in needed:
            if symbol in self._homes:
                self._carry(symbol, phase)
        phase += self._recipes_of(needed, self._present)
        phase.append(node)
        if not isinstance(node, nodes.For) and (result := result_of(node)) is not None:
            self._homes[result] = phase
            self._present.add(result)

    def _carry(self, symbol: Symbol, phase: Block) -> None:
        if isinstance(symbol, Var):
            self._lasting[symbol] = None
            return
        if symbol not in self._spills:
            self._spills[symbol] = self._new_variable(symbol.type)
            with ir.into(self._homes[symbol]):
                self._spills[symbol].set(symbol)
        with ir.into(phase):
            ir.emit(nodes.Read(symbol, self._spills[symbol]))
        self._present.add(symbol)

    def _recipes_of(self, needed: list[Symbol], present: set[Symbol]) -> Block:
        """The statements that compute these, in order. They are added to `present`."""
        found, waiting = [], list(needed)
        while waiting:
            if (symbol := waiting.pop()) in self._recipes and symbol not in present:
                present.add(symbol)
                found.append(self._recipes[symbol])
                waiting += operands_of(found[-1][1])
        return [node for _, node in sorted(found, key=lambda recipe: recipe[0])]

    def _new_variable(self, type_: ir.Type) -> Var:
        variable = Var(type_)
        self._lasting[variable] = None
        return variable

    def _for_block(self, *values: Value) -> list[Value] | None:
        """Compute these between the phases, if all threads are known to agree on them."""
        if any(value in self._own or value in self._homes for value in values):
            return None
        self._phase = None
        copies: dict[Symbol, Value] = {}
        for node in self._recipes_of(list(values), set()):
            assert isinstance(node, nodes.Compute)
            copies[node.result] = Value(node.result.type)
            args = tuple(copies.get(arg, arg) for arg in node.args)
            ir.current_block().append(replace(node, result=copies[node.result], args=args))
        return [copies.get(value, value) for value in values]

    def _in_threads(self, statements: Block) -> None:
        for node in statements:
            self._add(node)

    def _vote(self, flag: Var, condition: Value, other: Var | None = None) -> list[Value]:
        """Set `flag` in the threads that meet the condition and `other` in the rest. Tells whether each has any."""
        self._phase = None
        flags = [flag] if other is None else [flag, other]
        counts = [ir.variable(False) for _ in flags]
        with ir.into([]) as statements:
            for each, someone in zip(flags, counts, strict=True):
                meets = condition if each is flag else ~condition
                each.set(meets)
                ir.emit(Vote(someone, meets))
        self._in_threads(statements)
        self._phase = None
        return [someone.get() for someone in counts]

    @contextmanager
    def _guarded(self, flag: Var) -> Iterator[None]:
        self._guards.append(flag)
        yield
        self._guards.pop()

    def _branch(self, node: nodes.If) -> None:
        if shared := self._for_block(node.condition):
            with ir.if_(shared[0]):
                self.block(node.then)
            with ir.else_():
                self.block(node.otherwise)
            return
        sides = [node.then, node.otherwise] if node.otherwise else [node.then]
        flags = [self._new_variable(ir.bool_) for _ in sides]
        for side, flag, someone in zip(sides, flags, self._vote(flags[0], node.condition, *flags[1:]), strict=True):
            with ir.if_(someone), self._guarded(flag):
                self.block(side)

    def _count(self, node: nodes.For) -> None:
        if bounds := self._for_block(node.start, node.stop, node.step):
            with ir.into(ir.emit(nodes.For(node.index, *bounds, [])).body):  # type: ignore[call-arg, arg-type]
                self.block(node.body)
        else:
            self.block(as_while(node))

    def _repeat(self, node: nodes.While) -> None:
        looping = self._new_variable(ir.bool_)
        self._add(nodes.Assign(looping, ir.as_value(True), location=node.location))
        self._phase = None
        with ir.while_(), self._guarded(looping):
            self.block(node.test)
            with ir.if_(~self._vote(looping, node.condition)[0]):
                ir.break_()
            self.block(node.body)

    def _reduce(self, node: nodes.Call) -> None:
        op, groups, value, _ = node.args.values()
        partial = self._new_variable(value.type)
        with ir.into([]) as statements:
            within_warp = threads.Groups(threads.WARP, groups.scale) if groups.is_tree else threads.Groups(1)
            partial.set(threads.ALL_REDUCE(op, within_warp, value))
        self._in_threads(statements)
        self._phase = None
        ir.emit(Combine(partial, op, groups))
        self._add(nodes.Read(node.result, partial, location=node.location))  # type: ignore[arg-type]
