"""What legal IR is, at each stage. A breach is a fault of a front end or a pass, never of the user's kernel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from jumar.ir import nodes
from jumar.ir.nodes import Block, Function, Kernel, Node
from jumar.ir.printer import text_of
from jumar.ir.types import Memory
from jumar.ir.typing_rules import Rule, rules_of
from jumar.ir.usage import Symbol, operands_of, references_in, result_of


class InvalidIR(Exception):
    pass


class Stage(Enum):
    KERNEL = "a front end's kernel"
    """It calls records and its own functions, and reaches only the chip's memories."""
    LOWERED = "a lowered function"
    """Every record has been replaced by its body, which may reach the simulator's own state."""


@dataclass(frozen=True)
class _Context:
    """What encloses a statement."""

    in_loop: bool = False
    labels: frozenset[object] = frozenset()
    in_vector_function: bool = False


def _kernel_rules(node: Node) -> Iterator[Rule]:
    memories = {getattr(node, name, None) for name in ("memory", "source_memory")}
    yield memories.isdisjoint((Memory.HOST, Memory.SCRATCH)), "a kernel reaches only the chip's memories"
    yield not getattr(node, "shadow", False), "a kernel does not reach shadow memory"
    yield not isinstance(node, nodes.AddressOf), "a kernel takes no host address"
    if isinstance(node, nodes.Invoke):
        yield isinstance(node.target, Function), "a kernel invokes only its own functions"
    for ref in references_in(node):
        yield not ref.is_in_host_memory, "a kernel's references lead to variables"


def _lowered_rules(node: Node) -> Iterator[Rule]:
    yield not isinstance(node, nodes.Call | nodes.VectorFunction), "lowering leaves no record and no vector function"


class _Verifier:
    def __init__(self, function: Function | Kernel, stage: Stage) -> None:
        self.function, self.stage = function, stage
        self.visible: set[Symbol] = set(function.params)

    def require(self, node: Node, *rules: Rule) -> None:
        for holds, rule in rules:
            if not holds:
                where = f"{node.location.file}:{node.location.line}"
                subject = f"{type(node).__name__} from {where}, in {self.stage.value},"
                error = InvalidIR(f"{subject} breaks the rule that {rule}; please report this")
                error.add_note(text_of(self.function))
                raise error

    def block(self, block: Block, context: _Context, *also: Symbol) -> None:
        defined = list(also)
        self.visible.update(also)
        for node in block:
            self.statement(node, context)
            if not isinstance(node, nodes.For) and (result := result_of(node)) is not None:
                self.require(node, (result not in self.visible, "a value is defined once"))
                self.visible.add(result)
                defined.append(result)
        self.visible.difference_update(defined)

    def statement(self, node: Node, context: _Context) -> None:
        if isinstance(node, nodes.While):
            iteration = [*node.test, nodes.If(node.condition, node.body, [], location=node.location)]
            return self.block(iteration, replace(context, in_loop=True))
        is_visible = self.visible.issuperset(operands_of(node))
        self.require(node, (is_visible, "a value is used only where its definition reaches"))
        for rule in rules_of(node):
            self.require(node, rule)
        self.require(node, *(_kernel_rules if self.stage is Stage.KERNEL else _lowered_rules)(node))
        match node:
            case nodes.Break() | nodes.Continue():
                self.require(node, (context.in_loop, "it is inside a loop"))
            case nodes.Leave():
                self.require(node, (node.label in context.labels, "it is inside its scope"))
            case nodes.Return():
                returns = None if context.in_vector_function else getattr(self.function, "returns", None)
                given = None if node.value is None else node.value.type
                self.require(node, (given == returns, "it gives what its function returns"))
            case nodes.If():
                self.block(node.then, context)
                self.block(node.otherwise, context)
            case nodes.For():
                self.block(node.body, replace(context, in_loop=True), node.index)
            case nodes.Scope():
                self.block(node.body, replace(context, labels=context.labels | {node.label}))
            case nodes.VectorFunction():
                self.require(node, (not context.in_vector_function, "vector functions do not nest"))
                self.block(node.body, _Context(in_vector_function=True))


def verify(function: Function | Kernel) -> None:
    """Check a kernel with the functions that it invokes, or one lowered function."""
    if isinstance(function, Kernel):
        _verify_calling(function, (), set())
    else:
        _Verifier(function, Stage.LOWERED).block(function.body, _Context())


def _verify_calling(function: Function | Kernel, callers: tuple[Function, ...], done: set[Function]) -> None:
    verifier = _Verifier(function, Stage.KERNEL)
    verifier.block(function.body, _Context())
    for node in nodes.walk(function.body):
        if isinstance(node, nodes.Invoke) and isinstance(callee := node.target, Function):
            verifier.require(node, (callee not in callers, "a kernel's functions do not recurse"))
            if callee not in done:
                done.add(callee)
                _verify_calling(callee, (*callers, callee), done)
