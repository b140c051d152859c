"""A kernel as a list of what its pipes do and what orders them, in the order of the text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import groupby
from typing import Any

from jumar import ir, sources
from jumar.chips import Pipe
from jumar.ir import Location, Memory, nodes
from jumar.isa.builtins import sync
from jumar.isa.builtins.operands import RawPointer
from jumar.isa.sync import cross_core, flags
from jumar.isa.tensor.types import LocalTensorType


class Role(Enum):
    WORK = auto()
    SET = auto()
    WAIT = auto()
    CORE_SET = auto()
    CORE_WAIT = auto()
    BARRIER = auto()
    QUEUE = auto()
    COLLECTIVE = auto()


Id = int | str
"""A flag's id: its number, or the user's expression for one that is only known at run time."""

UNNAMED = ""
"""A buffer that may be any."""

_ROLES = {
    **dict.fromkeys((flags.SET_FLAG, sync.SET_FLAG), Role.SET),
    **dict.fromkeys((flags.WAIT_FLAG, sync.WAIT_FLAG), Role.WAIT),
    **dict.fromkeys((cross_core.CROSS_CORE_SET_FLAG, *sync.ARRIVE.values()), Role.CORE_SET),
    **dict.fromkeys((cross_core.CROSS_CORE_WAIT_FLAG, sync.WAIT_CROSS_CORE, *sync.AWAIT.values()), Role.CORE_WAIT),
    **dict.fromkeys((flags.PIPE_BARRIER, sync.PIPE_BARRIER, cross_core.SYNC_ALL), Role.BARRIER),
}
_MODES = {api: mode for by_mode in (sync.ARRIVE, sync.AWAIT) for mode, api in by_mode.items()}
_QUEUE_CALLS = ("TQue.alloc_tensor", "TQue.enque", "TQue.deque", "TQue.free_tensor")
_ARGUMENTS = re.compile(r"(?:[Ff]lag\w*|asc_sync\w*)\s*(?:<[^()]*>)?\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_ARGUMENT = re.compile(r"(?:[^,()\[\]]|[(\[](?:[^()]|\([^()]*\))*?[)\]])+")


@dataclass(frozen=True, eq=False)
class Enclosure:
    """A loop, or one side of a branch."""

    location: Location
    is_loop: bool


Nest = tuple[Enclosure, ...]
"""The outermost first."""


@dataclass(frozen=True, eq=False)
class Step:
    role: Role
    location: Location
    nest: Nest
    node: Any = None
    pipe: Pipe | None = None
    """That of work, a barrier or a flag between cores. None stands for all."""
    pair: tuple[Pipe, Pipe] = (Pipe.S, Pipe.S)
    id: Id = 0
    mode: int | None = None
    """Of a flag between cores. Most waits have none, and take a set of any mode but 4."""
    inner_lines: frozenset[Location] = field(default_factory=frozenset)
    """Of a vector function."""

    @property
    def name(self) -> str:
        return self.node.api.name if isinstance(self.node, nodes.Call) else ""

    @property
    def loops(self) -> Nest:
        return tuple(each for each in self.nest if each.is_loop)

    @property
    def is_guarded(self) -> bool:
        return bool(self.nest) and not self.nest[-1].is_loop

    @property
    def buffers(self) -> set[str]:
        """The user's names for the local memory that it reaches."""
        operands = self.node.args.values() if isinstance(self.node, nodes.Call) else ()
        tensors = (each for each in operands if isinstance(getattr(each, "type", None), LocalTensorType))
        pointers = (each for each in operands if isinstance(each, RawPointer) and each.memory is not Memory.GM)
        return {getattr(each, "label", UNNAMED) for each in (*tensors, *pointers)} or {UNNAMED}

    def works_on(self, pipe: Pipe) -> bool:
        return self.role is Role.WORK and self.pipe in (pipe, None)

    def is_in(self, nest: Nest) -> bool:
        return self.nest[: len(nest)] == nest


def text_at(location: Location) -> str:
    return sources.line(location.file, location.line)


def frames(location: Location) -> list[Location]:
    """The line in the kernel, then that in each helper down to this one."""
    return [*(frames(location.caller) if location.caller else ()), Location(location.file, location.line)]


def shared(first: Sequence[Any], second: Sequence[Any]) -> int:
    """The length of their common start."""
    differs = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differs, min(len(first), len(second)))


def _id_of(node: nodes.Call) -> Id:
    value = node.args.get("event_id", node.args.get("flag_id", 0))
    if isinstance(value, int | ir.Const):
        return value if isinstance(value, int) else int(value.value)
    found = _ARGUMENTS.search(text_at(node.location))
    arguments = _ARGUMENT.findall(found[1]) if found else []
    if not arguments:
        return getattr(value, "label", "") or "id"
    return arguments[0 if next(iter(node.api.operands)) == "flag_id" else -1].strip()


def _step_of_call(node: nodes.Call, nest: Nest) -> Step | None:
    api, args, role = node.api, node.args, _ROLES.get(node.api)
    pipe = Pipe.__members__.get(getattr(args.get("pipe"), "name", "").removeprefix("PIPE_"))
    if role in (Role.SET, Role.WAIT):
        names = args["event"].name.split("_") if "event" in args else [args[key].name[5:] for key in ("pipe", "tpipe")]
        source, destination = (Pipe.__members__.get(name, Pipe.S) for name in (names[0], names[-1]))
        return Step(role, node.location, nest, node, pair=(source, destination), id=_id_of(node))
    if role in (Role.CORE_SET, Role.CORE_WAIT):
        named = args.get("mode_id")
        mode = _MODES.get(api, named if role is Role.CORE_SET or named == cross_core.CUBE_AND_ONE else None)
        return Step(role, node.location, nest, node, pipe, id=_id_of(node), mode=mode)
    if role is not None:
        return Step(role, node.location, nest, node, pipe)
    if api.name in _QUEUE_CALLS or api.name.startswith("Hccl."):
        return Step(Role.QUEUE if api.name in _QUEUE_CALLS else Role.COLLECTIVE, node.location, nest, node)
    if api.name.startswith("Matmul.") and ("iterate" in api.name or "get_" in api.name) and not api.pure:
        return Step(Role.WORK, node.location, nest, node)
    is_work = api.pipe is not Pipe.S or api.name in ("get_value", "set_value")
    return Step(Role.WORK, node.location, nest, node, api.pipe) if is_work and not api.pure else None


def _steps(block: ir.Block, nest: Nest, exits: frozenset[object]) -> Iterator[Step]:
    """`exits` are the scopes inside the innermost loop. What follows a branch that leaves one is its other side."""
    for node in block:
        if isinstance(node, nodes.Call):
            yield from filter(None, [_step_of_call(node, nest)])
        elif isinstance(node, nodes.VectorFunction):
            inner = frozenset(Location(each.location.file, each.location.line) for each in ir.walk(node.body))
            yield Step(Role.WORK, node.location, nest, node, Pipe.V, inner_lines=inner)
        elif isinstance(node, nodes.Load | nodes.Store | nodes.Atomic) and node.memory is not Memory.PRIVATE:
            yield Step(Role.WORK, node.location, nest, node, Pipe.S)
        elif isinstance(node, nodes.For | nodes.While):
            body = [each for inner in nodes.blocks_of(node) for each in inner]
            yield from _steps(body, (*nest, Enclosure(node.location, True)), frozenset())
        elif isinstance(node, nodes.Scope):
            yield from _steps(node.body, nest, exits | {node.label})
        elif isinstance(node, nodes.If):
            for side in (node.then, node.otherwise):
                yield from _steps(side, (*nest, Enclosure(node.location, False)), exits)
            if node.then and isinstance(node.then[-1], nodes.Leave) and node.then[-1].label in exits:
                nest = (*nest, Enclosure(node.location, False))


@dataclass(frozen=True)
class Statement:
    """Neighbouring steps that are one statement of some block: a call, or a whole loop or branch."""

    steps: tuple[Step, ...]
    line: Location
    noun: str
    """`loop`, `block`, or nothing for a simple statement."""

    def works_on(self, pipe: Pipe) -> bool:
        return any(step.works_on(pipe) for step in self.steps)


class Outline:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.kernel = kernel
        self.steps = list(_steps(kernel.body, (), frozenset()))
        self.index = {step: index for index, step in enumerate(self.steps)}

    def having(self, *roles: Role) -> list[Step]:
        return [step for step in self.steps if step.role in roles]

    def step_at(self, location: Location, call: nodes.Call | None) -> Step | None:
        line = Location(location.file, location.line)
        exact = (step for step in self.steps if call is not None and step.node is call)
        alike = (step for step in self.having(Role.WORK) if frames(step.location) == frames(location))
        inside = (step for step in self.steps if line in step.inner_lines)
        return next(exact, None) or next(alike, None) or next(inside, None)

    @cached_property
    def _working_loops(self) -> set[Enclosure]:
        return {loop for step in self.having(Role.WORK) for loop in step.loops}

    def level_of(self, step: Step) -> Nest:
        """The loops round a step, apart from those that only set or wait for one flag after another."""
        return tuple(loop for loop in step.loops if loop in self._working_loops)

    def block_of(self, step: Step) -> Nest:
        """Likewise, with the branches."""
        idle = (depth for depth, each in enumerate(step.nest) if each.is_loop and each not in self._working_loops)
        return step.nest[: next(idle, len(step.nest))]

    def statements(self, nest: Nest, callers: Sequence[Location]) -> list[Statement]:
        """Those of one block of the function that these lines call."""
        depth = len(callers)

        def statement_of(step: Step) -> tuple[Location, str]:
            line = frames(step.location)[depth]
            for each in step.nest[len(nest) :]:
                if (around := frames(each.location))[:-1] == list(callers):
                    return around[-1], "loop" if each.is_loop else "block"
            return line, "block" if step.inner_lines and text_at(line).rstrip().endswith(":") else ""

        inside = (
            step for step in self.steps if step.is_in(nest) and frames(step.location)[:-1][:depth] == list(callers)
        )
        return [Statement(tuple(steps), *key) for key, steps in groupby(inside, statement_of)]

    def beside(self, step: Step, loop: Enclosure | None) -> list[Statement]:
        """The statements of the block that holds this one of a step's loops, or else the step itself."""
        callers = frames(step.location)[:-1]
        if loop is None:
            return self.statements(step.nest, callers)
        outer = callers[: shared(callers, frames(loop.location)[:-1])]
        return self.statements(step.nest[: step.nest.index(loop)], outer)

    def around(self, first: Step, second: Step) -> list[Statement]:
        """The statements of the innermost block that holds both."""
        one, other = frames(first.location)[:-1], frames(second.location)[:-1]
        return self.statements(first.nest[: shared(first.nest, second.nest)], one[: shared(one, other)])

    def between(self, first: Step, second: Step) -> list[Step]:
        """What runs after `first` and before the next `second`, which may be in the next round of their loop."""
        start, stop = self.index[first], self.index[second]
        if start < stop:
            return self.steps[start + 1 : stop]
        loops = first.loops[: shared(first.loops, second.loops)]
        return [step for step in self.steps[start + 1 :] + self.steps[:stop] if loops and loops[-1] in step.nest]

    def work_after(self, step: Step) -> list[Step]:
        """The nearest first. In a loop, it goes on round that loop."""
        later = self.between(step, step) if self.level_of(step) else self.steps[self.index[step] + 1 :]
        return [each for each in later if each.role is Role.WORK]

    def work_before(self, step: Step) -> list[Step]:
        """Likewise."""
        earlier = self.between(step, step) if self.level_of(step) else self.steps[: self.index[step]]
        return [each for each in reversed(earlier) if each.role is Role.WORK]


def place_among(statements: Sequence[Statement], step: Step) -> int:
    return next(index for index, statement in enumerate(statements) if step in statement.steps)
