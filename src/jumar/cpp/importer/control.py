"""Builds a function's control flow from its `Structure`. Each path ends in a jump, so none falls out of a branch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Protocol

from jumar import ir
from jumar.cpp.importer.structure import Structure
from jumar.cpp.importer.values import Values
from jumar.cpp.llvm.model import BasicBlock, Instruction
from jumar.ir import Location, Value, nodes
from jumar.isa.records import NotSimulated

MAX_DEPTH = 500
"""Of the branches, loops and scopes round one statement."""


class Blocks(Protocol):
    """What translates the insides of basic blocks."""

    def location_of(self, instruction: Instruction) -> Location: ...

    def statements(self, block: BasicBlock) -> None: ...

    def conditions(self, branch: Instruction) -> list[tuple[Value | None, str]]:
        """Each label that it may go to, with its condition. The last is taken if no other is."""

    def edge(self, source: BasicBlock, target: BasicBlock) -> None:
        """Give the target's phis their values."""


class ControlFlow:
    def __init__(self, structure: Structure, values: Values, blocks: Blocks) -> None:
        self.structure, self.values, self.blocks = structure, values, blocks
        self._ends_before: dict[int, object] = {}
        """The label of the scope that each block follows."""
        self._iterations: dict[int, object] = {}
        self._return = object()
        self._depth = 0

    def build(self) -> None:
        with self._scope(self._return):
            self._from(0)

    @contextmanager
    def _nested(self, block: ir.Block) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise NotSimulated(f"this code is nested more than {MAX_DEPTH} deep")
        with self.values.inside(block):
            yield
        self._depth -= 1

    @contextmanager
    def _scope(self, label: object) -> Iterator[None]:
        with self._nested(ir.emit(nodes.Scope("", [], label)).body):
            yield

    def _from(self, number: int | None) -> None:
        """A block and all that it dominates. What comes last goes on in this loop, and not in a deeper call."""
        while number is not None:
            if number in self.structure.outer_loop:
                number = self._followed_by(self.structure.after_loop[number], partial(self._loop, number))
            else:
                number = self._block(number)

    def _followed_by(self, followers: Sequence[int], build: Callable[[], int | None]) -> int | None:
        """Like `build`, it gives the block that is still to be built, after all that it has appended."""
        scopes = [ExitStack() for _ in followers]
        try:
            for follower, scope in zip(reversed(followers), reversed(scopes), strict=True):
                scope.enter_context(self._scope(self._ends_before.setdefault(follower, object())))
            following = build()
            for follower, scope in zip(followers, scopes, strict=True):
                self._from(following)
                scope.close()
                following = follower
        finally:
            for scope in scopes:
                scope.close()
        return following

    def _loop(self, header: int) -> None:
        with ir.at(self.blocks.location_of(self.structure.blocks[header].instructions[-1])):
            loop = ir.emit(nodes.While([], ir.as_value(True), []))
        with self._nested(loop.body), self._scope(self._iterations.setdefault(header, object())):
            self._from(self._block(header))

    def _block(self, number: int) -> int | None:
        self.blocks.statements(self.structure.blocks[number])
        return self._followed_by(self.structure.after_block[number], partial(self._branch, number))

    def _branch(self, number: int) -> int | None:
        block = self.structure.blocks[number]
        if not block.successors:
            ir.leave(self._return)
            return None
        with ir.at(self.blocks.location_of(block.instructions[-1])):
            *branches, (_, last) = self.blocks.conditions(block.instructions[-1])
            if len(branches) == 1 and self._weight(number, branches[0][1]) > self._weight(number, last):
                # The longer way goes on at this depth, so that a row of early returns does not nest.
                branches, last = [(~branches[0][0], last)], branches[0][1]  # type: ignore[operator]
            for condition, label in branches:
                assert condition is not None
                with self._nested(ir.emit(nodes.If(condition, [], [])).then):
                    self._from(self._jump(number, label))
            return self._jump(number, last)

    def _is_placed(self, source: int, target: int) -> bool:
        return target <= source or target in self._ends_before

    def _weight(self, source: int, label: str) -> int:
        target = self.structure.numbers[label]
        return 0 if self._is_placed(source, target) else self.structure.weight[target]

    def _jump(self, source: int, label: str) -> int | None:
        """Gives the target, if this is the only way there and it is to be built in place."""
        target = self.structure.numbers[label]
        self.blocks.edge(self.structure.blocks[source], self.structure.blocks[target])
        if not self._is_placed(source, target):
            return target
        ir.leave((self._iterations if target <= source else self._ends_before)[target])
        return None
