"""Finds the loops and branches in a control-flow graph, since our IR has no `goto`.

The method is Norman Ramsey's ("Beyond Relooper", 2022). Code follows the dominator tree. A block that several edges
reach is placed after a scope, and those edges leave the scope. We also place a loop's exits after the loop, so that
code nests only as deeply as its source did.
"""

from __future__ import annotations

from collections import defaultdict

from jumar.cpp.llvm.model import BasicBlock
from jumar.isa.records import NotSimulated


class Structure:
    """Blocks are known by their number in reverse postorder. Those that cannot be reached have none."""

    def __init__(self, blocks: dict[str, BasicBlock]) -> None:
        self.blocks = _reverse_postorder(blocks)
        self.numbers = {block.label: number for number, block in enumerate(self.blocks)}
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        for number, block in enumerate(self.blocks):
            for label in block.successors:
                self.predecessors[self.numbers[label]].append(number)
        self.dominator = self._dominators()
        self.loop_of: list[int | None] = [None] * len(self.blocks)
        """The header of the innermost loop that holds each block. A header's is itself."""
        self.outer_loop: dict[int, int | None] = {}
        """By header."""
        for header in reversed(range(len(self.blocks))):
            self._find_loop(header)
        self.after_loop: defaultdict[int, list[int]] = defaultdict(list)
        """By header: the blocks that follow the loop."""
        self.after_block: defaultdict[int, list[int]] = defaultdict(list)
        """The blocks that follow a block and all that it branches to directly."""
        self.weight = [len(block.instructions) for block in self.blocks]
        """The instructions that each block dominates."""
        for number in range(1, len(self.blocks)):
            self._place(number)
        for number in reversed(range(1, len(self.blocks))):
            self.weight[self.dominator[number]] += self.weight[number]

    def _dominators(self) -> list[int]:
        """One pass is enough, as every loop has one entry."""
        dominator = [0] * len(self.blocks)
        for number in range(1, len(self.blocks)):
            first, *others = (source for source in self.predecessors[number] if source < number)
            for other in others:
                while first != other:
                    first, other = (dominator[first], other) if first > other else (first, dominator[other])
            dominator[number] = first
        return dominator

    def _find_loop(self, header: int) -> None:
        waiting = [source for source in self.predecessors[header] if source >= header]
        if waiting:
            self.loop_of[header], self.outer_loop[header] = header, None
        while waiting:
            number = waiting.pop()
            if number < header:
                raise NotSimulated("a goto or a case label leads into the middle of a loop")
            inner = self.loop_of[number]
            if inner is None:
                self.loop_of[number] = header
            else:
                while (outer := self.outer_loop[inner]) is not None:
                    inner = outer
                if inner == header:
                    continue
                self.outer_loop[inner], number = header, inner
            waiting += self.predecessors[number]

    def _loops_round(self, number: int) -> list[int]:
        loops, header = [], self.loop_of[number]
        while header is not None:
            loops.append(header)
            header = self.outer_loop[header]
        return loops

    def _place(self, number: int) -> None:
        dominator, own = self.dominator[number], self._loops_round(number)
        left = [header for header in self._loops_round(dominator) if header not in own]
        if left:
            self.after_loop[left[-1]].append(number)
        elif sum(source < number for source in self.predecessors[number]) > 1:
            self.after_block[dominator].append(number)


def _reverse_postorder(blocks: dict[str, BasicBlock]) -> list[BasicBlock]:
    entry = next(iter(blocks.values()))
    order, seen, path = [], {entry.label}, [(entry, reversed(entry.successors))]
    while path:
        label = next((label for label in path[-1][1] if label not in seen), None)
        if label is None:
            order.append(path.pop()[0])
        else:
            seen.add(label)
            path.append((blocks[label], reversed(blocks[label].successors)))
    return order[::-1]
