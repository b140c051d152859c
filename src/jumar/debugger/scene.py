"""What the prompt's commands look at and change."""

from __future__ import annotations

import itertools

from jumar.debugger.breakpoints import Breakpoint, Expression, Watchpoint
from jumar.debugger.cores import Core, DebuggedLaunch
from jumar.debugger.places import Place
from jumar.errors import Finding
from jumar.sim.stops import MAX_WATCHED


class Scene:
    def __init__(self, program: str) -> None:
        self.program = program
        self.points: dict[int, Breakpoint | Watchpoint] = {}
        self.focus: Core | None = None
        self.paused: dict[int, DebuggedLaunch] = {}
        """By rank, the launches that are at the prompt or wait for it."""
        self.faults: dict[DebuggedLaunch, Finding] = {}
        self._numbers = itertools.count(1)

    @property
    def watchpoints(self) -> list[Watchpoint]:
        return [point for point in list(self.points.values()) if isinstance(point, Watchpoint)]

    def add_breakpoint(self, place: Place, condition: Expression | None) -> Breakpoint:
        point = Breakpoint(next(self._numbers), place, condition)
        self.points[point.number] = point
        return point

    def add_watchpoint(self, text: str) -> Watchpoint:
        if len(self.watchpoints) == MAX_WATCHED:
            raise ValueError(f"at most {MAX_WATCHED} elements can be watched")
        point = Watchpoint.parsed(0, text, self.focus)
        if self.focus is not None:
            point.bind(self.focus.run, Expression(point.array).on(self.focus))
        point.number = next(self._numbers)
        self.points[point.number] = point
        return point

    def turn_to(self, core: Core) -> None:
        self.focus = core
