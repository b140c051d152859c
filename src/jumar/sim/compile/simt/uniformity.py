"""Finds what may differ between the threads of a warp. All else needs one scalar, and no mask."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from jumar import ir
from jumar.ir import Block, Memory, Value, Var, nodes
from jumar.ir.usage import Symbol, operands_of, result_of, symbols_in
from jumar.isa.simt import threads
from jumar.sim.compile.simt.exits import StillLooping


@dataclass(frozen=True)
class _Region:
    """A branch or a loop, and the values that decide which threads run it."""

    deciders: tuple[Value, ...]
    loop: ir.Node | None = None
    """The loop that a thread leaves for good if it does not run this."""
    repeats: bool = False


def varying_in(phase: Block, in_memory: Iterable[Var]) -> set[Symbol]:
    """The values and variables that may differ. Those in memory are taken to."""
    return _Analysis(phase).reached_from(in_memory)


def _reads(block: Block) -> Counter[Symbol]:
    sources = (getattr(node, "ref" if isinstance(node, nodes.Read) else "source", None) for node in ir.walk(block))
    initials = (symbols_in(node.initial) for node in ir.walk(block) if isinstance(node, nodes.Declare))
    return Counter(chain(symbols_in(list(sources)), *initials))


class _Analysis:
    def __init__(self, phase: Block) -> None:
        self._users: dict[Symbol, list[Symbol]] = defaultdict(list)
        self._sources: list[Symbol] = []
        self._depths: dict[Symbol, int] = {}
        self._all_reads = _reads(phase)
        self._loop_reads: dict[ir.Node, Counter[Symbol]] = {}
        self._block(phase, (), None)

    def reached_from(self, sources: Iterable[Symbol]) -> set[Symbol]:
        varying: set[Symbol] = set()
        waiting = [*sources, *self._sources]
        while waiting:
            if (symbol := waiting.pop()) not in varying:
                varying.add(symbol)
                waiting += self._users.get(symbol, ())
        return varying

    def _depends(self, user: Symbol, used: Iterable[Symbol]) -> None:
        for symbol in used:
            self._users[symbol].append(user)

    def _block(self, block: Block, regions: tuple[_Region, ...], loop: ir.Node | None) -> None:
        for node in block:
            if isinstance(node, nodes.If):
                region = _Region((node.condition,), loop if isinstance(node, StillLooping) else None)
                self._block(node.then + node.otherwise, (*regions, region), loop)
            elif isinstance(node, nodes.While):
                self._block(node.test + node.body, (*regions, _Region((node.condition,), node, True)), node)
            elif isinstance(node, nodes.For):
                self._depends(node.index, (node.start, node.step))
                self._block(node.body, (*regions, _Region((node.start, node.stop, node.step), node, True)), node)
            elif isinstance(node, nodes.Assign):
                self._assignment(node, regions)
            elif (result := result_of(node)) is not None:
                self._depths[result] = len(regions)
                self._depends(result, operands_of(node))
                if isinstance(result.type, ir.VectorType) or _differs_by_itself(node):
                    self._sources.append(result)

    def _assignment(self, node: nodes.Assign, regions: tuple[_Region, ...]) -> None:
        """A variable also varies if only some of the threads that can read it later run the assignment."""
        variable = node.ref.root
        self._depends(variable, operands_of(node))
        outermost = None
        for region in regions[self._depths.get(variable, 0) :]:
            outermost = outermost or (region.loop if region.repeats else None)
            # A thread that has left a loop never again reads what is declared in it, or only read in it.
            is_dead = outermost is None or (region.loop is outermost and self._is_read_only_in(outermost, variable))
            if region.loop is None or not is_dead:
                self._depends(variable, region.deciders)

    def _is_read_only_in(self, loop: ir.Node, variable: Symbol) -> bool:
        if loop not in self._loop_reads:
            self._loop_reads[loop] = _reads([loop])
        return self._loop_reads[loop][variable] == self._all_reads[variable]


def _differs_by_itself(node: ir.Node) -> bool:
    if isinstance(node, nodes.Call):
        return not node.api.pure or node.api is threads.THREAD_INDEX or node.api is threads.LANE_INDEX
    if isinstance(node, nodes.Compute):
        return any(arg.lanes for arg in node.args)
    return isinstance(node, nodes.Atomic) or (isinstance(node, nodes.Load) and node.memory is Memory.PRIVATE)
