"""A brute-force model of the pipes, with no clocks: it stalls one instruction for ever, and runs all else that can run.

Whatever starts in spite of that is not ordered after it. Nothing that runs can keep anything else from running, so this
one schedule stands for all of them.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations


@dataclass(eq=False)
class Op:
    """`reads`, `writes` and `atomics` map a memory to a set of its bytes, as the bits of an integer."""

    core: object
    pipe: str
    reads: dict = field(default_factory=dict)
    writes: dict = field(default_factory=dict)
    atomics: dict = field(default_factory=dict)
    sets: list = field(default_factory=list)
    waits: list = field(default_factory=list)
    drains: str = ""
    """The pipe that has to be empty before it starts, or "ALL"."""
    after: list = field(default_factory=list)
    """What the compiler's auto-sync makes it wait for."""
    is_instant: bool = False
    blocks_pipe: bool = False
    tag: object = None


def _meet(one, other):
    return any(bits & other.get(memory, 0) for memory, bits in one.items())


def clash(a, b):
    pairs = (a.writes, b.writes), (a.writes, b.reads), (a.writes, b.atomics), (a.atomics, b.reads)
    mirrored = (b.writes, a.reads), (b.writes, a.atomics), (b.atomics, a.reads)
    return any(_meet(*pair) for pair in pairs + mirrored)


def clashing_pairs(ops):
    users = defaultdict(list)
    for op in ops:
        for memory in {*op.reads, *op.writes, *op.atomics}:
            users[memory].append(op)
    return [pair for pair in {pair for group in users.values() for pair in combinations(group, 2)} if clash(*pair)]


class Machine:
    """`ops` are in program order on each core."""

    def __init__(self, ops, in_order):
        self.ops, self.in_order = ops, in_order
        self.place = {op: index for index, op in enumerate(ops)}
        self.queues, self.setters, self.needs = defaultdict(list), defaultdict(list), {}
        for op in ops:
            earlier = self.queues[op.core, "S"][-1:]
            if op.drains == "ALL":
                earlier = [queue[-1] for (core, _), queue in self.queues.items() if core == op.core and queue]
            self.needs[op] = earlier
            self.queues[op.core, op.pipe].append(op)
            for flag in op.sets:
                self.setters[flag].append(op)

    def _is_behind(self, op, stalled, pipe):
        same_queue = stalled is not None and stalled.core == op.core and pipe in (stalled.pipe, "ALL")
        return same_queue and self.place[stalled] <= self.place[op] and not stalled.is_instant

    def _can_start(self, op, started, stalled):
        def has_finished(other):
            return other in started and not self._is_behind(other, stalled, other.pipe)

        held_up = op is not stalled and self._is_behind(op, stalled, op.drains)
        awaited = [setter for flag in op.waits for setter in self.setters[flag]] + op.after
        return not held_up and started.issuperset(self.needs[op]) and all(map(has_finished, awaited))

    def run(self, stalled=None):
        started, heads, moved = set(), dict.fromkeys(self.queues, 0), True
        while moved:
            moved = False
            for key, queue in self.queues.items():
                while heads[key] < len(queue) and self._can_start(op := queue[heads[key]], started, stalled):
                    if op is stalled and op.is_instant:
                        break
                    started.add(op)
                    heads[key], moved = heads[key] + 1, True
                    if op.blocks_pipe and self._is_behind(op, stalled, op.pipe):
                        heads[key] = len(queue)
        return started

    def deadlocks(self):
        return len(self.run()) < len(self.ops)

    def races(self):
        """Pairs of ops, in program order where they have one."""
        overtaking = cache(self.run)
        for a, b in clashing_pairs(self.ops):
            if not ((a.core, a.pipe) == (b.core, b.pipe) and a.pipe in self.in_order):
                if b in overtaking(a) and a in overtaking(b):
                    yield a, b


def add_auto_sync(ops, is_synced):
    """The compiler puts a flag between a scalar access and each vector or copy instruction that depends on it."""
    for a, b in clashing_pairs(ops):
        if a.core == b.core and a.pipe != b.pipe and (is_synced(a) or is_synced(b)):
            b.after.append(a)
