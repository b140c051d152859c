"""Finds the barriers that order nothing: without them, each access still follows all that it conflicts with."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from jumar import ir
from jumar.chips import Pipe
from jumar.ir import Memory
from jumar.isa.footprint import Use
from jumar.isa.machine import Channels
from jumar.isa.records import Trait
from jumar.sim.events import ALL_PIPES, Kind
from jumar.timeline.engine.model import Shape

_WITHIN_A_CORE = (Channels.FLAG, Channels.MUTEX, Channels.UNIT_FLAG)
_FLAG_BYTES = 64
"""A store to global memory of no more than this may be a flag that another core polls."""
_ROWS_AT_ONCE = 512
_ACCESS = np.dtype([(name, np.int64) for name in ("instruction", "pipe", "memory", "low", "high", "writes")])
_EVERYWHERE = -1
"""As an access's memory: other cores go by this instruction, so its order with every other one counts."""


@dataclass
class _Instruction:
    number: int
    """In the program order of its core, from 1."""
    pipe: int
    site: int
    traits: int = 0
    barrier: int | None = None
    sets: list[tuple[int, int]] = field(default_factory=list)
    waits: list[tuple[int, int]] = field(default_factory=list)


def _ranges(events: np.ndarray) -> tuple[list[int], list[int]]:
    """Global memory counts in host addresses, since two arguments may be the same bytes."""
    start = np.where(events["memory"] == Memory.GM, events["host"], events["address"] & ~ir.PAIR_STRIDE)
    extents = (events["counts"] - 1) * events["strides"]
    return (start + extents.clip(max=0).sum(1)).tolist(), (start + extents.clip(0).sum(1) + events["nbytes"]).tolist()


class _Core:
    """One core's instructions in program order, and for each, the last one of each pipe that it must follow."""

    def __init__(self, events: np.ndarray, shape: Shape) -> None:
        self.program: list[_Instruction] = []
        self._auto_sync, self._orders_vectors = shape.auto_sync, shape.auto_sync or shape.chip.is_950
        self._needs = self._conflicts(np.array(self._read(events), _ACCESS))

    def _read(self, events: np.ndarray) -> list[tuple[int, ...]]:
        """Fill the program, and give its accesses."""
        accesses: list[tuple[int, ...]] = []
        queued: dict[int, deque[_Instruction]] = defaultdict(deque)
        rows = events[["kind", "pipe", "site", "use", "flags", "memory", "address", "host"]].tolist()
        running = _Instruction(0, Pipe.S, 0)
        for (kind, pipe, site, use, flags, memory, address, host), low, high in zip(
            rows, *_ranges(events), strict=True
        ):
            if kind == Kind.DEFER or (kind == Kind.ISSUE and not (use and queued[pipe])):
                self.program.append(_Instruction(len(self.program) + 1, pipe, site))
                queued[pipe].append(self.program[-1])
            if kind == Kind.ISSUE:
                running = queued[pipe].popleft() if use else queued[pipe].pop()
                running.traits = flags
            elif kind == Kind.BARRIER:
                running.barrier = address
            elif kind in (Kind.SIGNAL, Kind.ACQUIRE) and address >> 56 in _WITHIN_A_CORE:
                (running.sets if kind == Kind.SIGNAL else running.waits).append((address, host))
            elif kind in (Kind.SIGNAL, Kind.ACQUIRE):
                accesses.append((running.number, running.pipe, _EVERYWHERE, 0, 0, True))
            elif kind == Kind.ACCESS and not (memory == Memory.UB and self._is_auto_synced(running)):
                may_be_flag = memory == Memory.GM and use != Use.READ and high - low <= _FLAG_BYTES
                where = _EVERYWHERE if may_be_flag or use == Use.ATOMIC else memory
                accesses.append((running.number, running.pipe, where, low, high, use != Use.READ))
        return sorted(accesses)

    def _is_auto_synced(self, instruction: _Instruction) -> bool:
        return self._auto_sync and bool(instruction.traits & Trait.AUTO_SYNCED)

    def _conflicts(self, accesses: np.ndarray) -> np.ndarray:
        needs = np.zeros((len(self.program) + 1, len(Pipe)), np.int64)
        for start in range(0, len(accesses), _ROWS_AT_ONCE):
            later, before = accesses[start : start + _ROWS_AT_ONCE, None], accesses[: start + _ROWS_AT_ONCE]
            for pipe in np.unique(before["pipe"]):
                earlier = before[before["pipe"] == pipe]
                clash = (later["low"] < earlier["high"]) & (earlier["low"] < later["high"])
                clash &= (later["memory"] == earlier["memory"]) & ((later["writes"] > 0) | (earlier["writes"] > 0))
                clash |= (later["memory"] == _EVERYWHERE) | (earlier["memory"] == _EVERYWHERE)
                clash &= earlier["instruction"] < later["instruction"]
                last = earlier["instruction"][::-1][clash[:, ::-1].argmax(1)] * clash.any(1)
                np.maximum.at(needs[:, pipe], later["instruction"][:, 0], last)
        return needs[1:]

    def order_without(self, sites: Collection[int]) -> np.ndarray:
        """How much of what each instruction must follow is known to be complete, by vector clocks."""
        clocks, last = [[0] * len(Pipe) for _ in Pipe], [0] * len(Pipe)
        signals: dict[tuple[int, int], list[int]] = {}
        known = []
        for each in self.program:
            pipe = each.pipe
            sources = clocks[pipe], clocks[Pipe.S], *(signals[wait] for wait in each.waits if wait in signals)
            clock = clocks[pipe] = list(map(max, *sources))
            barrier = None if each.site in sites else each.barrier
            is_in_order = pipe == Pipe.S or each.traits & Trait.IN_ORDER or (pipe == Pipe.V and self._orders_vectors)
            if barrier == ALL_PIPES:
                clock[:] = last
            elif barrier is not None or is_in_order:
                clock[pipe] = last[pipe]
            last[pipe] = each.number
            signals |= {ticket: [*clock[:pipe], each.number, *clock[pipe + 1 :]] for ticket in each.sets}
            known.append(clock)
        return np.minimum(np.array(known, np.int64).reshape(-1, len(Pipe)), self._needs)


def idle_among(sites: Iterable[int], events: np.ndarray, shape: Shape) -> list[int]:
    """Of these sites of barriers, those that can all go together. An earlier one has the first claim."""
    cores = [_Core(events[events["core"] == core], shape) for core in np.unique(events["core"])]
    orders = [core.order_without(()) for core in cores]
    idle: list[int] = []
    for site in sites:
        if all((core.order_without({*idle, site}) == order).all() for core, order in zip(cores, orders, strict=True)):
            idle.append(site)
    return idle
