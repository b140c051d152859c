"""The cores of a debugged launch, and the watch that hands those that have halted to the debugger's clients."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jumar.debugger.values import Reader
from jumar.errors import Finding
from jumar.ir import Location
from jumar.sim import layout
from jumar.sim.layout import State
from jumar.sim.run.launch import Launch
from jumar.sim.run.observers import Observer, Watch
from jumar.sim.stops import CONTROL, PROGRESS, Halt, Statement, Table

_PIPES_SECONDS = 2.0
"""How long a halted core waits for its pipes to empty, if other cores neither end nor stop."""


class Core:
    """One core of a block that is running. It is only looked at between slices."""

    def __init__(self, run: DebuggedLaunch, native: Any) -> None:
        self.run, self.native, self.id = run, native, native.id
        self.name = run.launch.core_name(native.id)
        self.progress = layout.register_at(PROGRESS, ctypes.addressof(native))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Core) and (self.run, self.id) == (other.run, other.id)

    def __hash__(self) -> int:
        return self.id

    @property
    def is_inside(self) -> bool:
        """It has halted inside an instruction."""
        return bool(self.progress.levels[1].halt)

    @property
    def _level(self) -> Any:
        scalar, inner = self.progress.levels
        return inner if inner.halt or inner.statement else scalar

    @property
    def halt(self) -> Halt:
        return Halt(self._level.halt)

    @property
    def is_settled(self) -> bool:
        """What it issued before it halted has been done."""
        return self.is_inside or not self.native.stalled

    @property
    def _last(self) -> Any:
        return next((level for level in reversed(self.progress.levels) if level.statement), None)

    @property
    def statement(self) -> Statement | None:
        """The last that it began."""
        return self._last and self.run.table.statements[self._last.statement - 1]

    @property
    def location(self) -> Location:
        if self.halt is Halt.AT_STATEMENT and self.statement is not None:
            return self.statement.mark.location
        return self.run.launch.location_of(self.progress.written_at if self.halt else self.native.site)

    def is_ahead_of(self, location: Location) -> bool:
        """Whether its last statement is another than the one at `location`, whose instruction had to wait."""
        if self.statement is None:
            return False
        mark = self.statement.mark
        is_there = mark.location.line <= location.line <= max(mark.location.line, mark.last_line)
        return not is_there and bool(self.native.stalled)

    def variables(self, names: Any = None, keep: Callable[[np.ndarray], np.ndarray] = lambda view: view) -> Any:
        if (statement := self.statement) is None:
            return {}
        reader = Reader(self.run.launch, self.native, statement, self.progress.values, self._last.threads, keep)
        return reader.variables(names)

    def release(self) -> None:
        if self.halt:
            self.run.forget((self.id, self.is_inside))
            self._level.halt = Halt.NONE
            self.run.launch.workspace.state.epoch += 1


class Client(Observer):
    """Something that stops kernels. All the clients of a launch share one `DebuggedLaunch`."""

    is_debugging = True

    def begin(self, launch: Launch) -> Watch:
        is_first = DebuggedLaunch not in launch.shared
        run = launch.shared[DebuggedLaunch] = DebuggedLaunch(launch) if is_first else launch.shared[DebuggedLaunch]
        run.clients.append(self)
        self.join(run)
        run.arm()
        return run if is_first else Watch()

    def join(self, run: DebuggedLaunch) -> None:
        """The launch is about to start."""

    def stops_at(self, run: DebuggedLaunch, statement: Statement) -> bool:
        raise NotImplementedError

    def visit(self, core: Core) -> None:
        """Called once for each halt."""

    def holds(self, core: Core) -> bool:
        """Whether a core that has been visited must stay halted."""
        return False

    def attend(self, run: DebuggedLaunch, held: list[Core], stalled: bool) -> bool:
        """Between slices. Tells whether it has let a core go on."""
        return False

    def fault(self, run: DebuggedLaunch, finding: Finding) -> None:
        """The launch cannot go on."""

    def leave(self, run: DebuggedLaunch) -> None:
        """The launch has ended."""


class DebuggedLaunch(Watch):
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.table: Table = launch.kernel.options["statements"]
        self.clients: list[Client] = []
        self._halted_since: dict[tuple[int, bool], float] = {}
        self._visited: set[tuple[int, bool]] = set()
        """Both by the core, and whether the halt is inside an instruction."""
        space = launch.workspace
        cores = [(slot, index) for slot in range(space.state.slot_count) for index in range(layout.CORES_PER_BLOCK)]
        self._armed = np.zeros(len(self.table.statements) + 1, np.uint8)
        self._values = np.zeros(len(cores) * self.table.value_bytes + 1, np.uint8)
        self.control = layout.register_at(CONTROL, space.address)
        self.control.armed, self.control.values = self._armed.ctypes.data, self._values.ctypes.data
        for core in cores:  # a core that has not had its first turn must not show an earlier launch's
            progress = layout.register_at(PROGRESS, ctypes.addressof(space.core(*core)))
            ctypes.memset(ctypes.addressof(progress), 0, ctypes.sizeof(progress))

    def arm(self) -> None:
        for statement in self.table.statements:
            if not statement.is_resumed:
                self._armed[statement.number] = any(client.stops_at(self, statement) for client in self.clients)

    def cores(self) -> list[Core]:
        """Those that have started and not ended."""
        running = (native for native in self.launch.cores() if native.state != State.DONE)
        return sorted((Core(self, native) for native in running), key=lambda core: core.id)

    def forget(self, halt: tuple[int, bool]) -> None:
        self._halted_since.pop(halt, None)
        self._visited.discard(halt)

    def _halted(self) -> Iterator[tuple[tuple[int, bool], Core]]:
        return (((core.id, core.is_inside), core) for core in self.cores() if core.halt)

    def pace(self, stalled: bool) -> bool:
        if self.launch.workspace.state.faults:
            return stalled
        now, halted = time.monotonic(), dict(self._halted())
        for halt, core in halted.items():
            if core.is_settled or now - self._halted_since.setdefault(halt, now) > _PIPES_SECONDS:
                self._visit(halt, core)
        if self._let_go(stalled):
            return False
        # Its pipes wait for something that it has yet to issue.
        if stalled and (unsettled := [halt for halt in halted if halt not in self._visited]):
            self._visit(unsettled[0], halted[unsettled[0]])
            self._let_go(stalled)
            return False
        return stalled

    def _visit(self, halt: tuple[int, bool], core: Core) -> None:
        if halt not in self._visited:
            self._visited.add(halt)
            for client in self.clients:
                client.visit(core)

    def _let_go(self, stalled: bool) -> bool:
        """Tells whether any core may now go on."""
        visited = [core for halt, core in self._halted() if halt in self._visited]
        held = [core for core in visited if any(client.holds(core) for client in self.clients)]
        for core in visited:
            if core not in held:
                core.release()
        is_moving = len(held) < len(visited)
        for client in self.clients:
            is_moving |= client.attend(self, held, stalled and not is_moving)
        return is_moving

    def fault(self, finding: Finding) -> None:
        for client in self.clients:
            client.fault(self, finding)

    def end(self, completed: bool) -> None:
        for client in self.clients:
            client.leave(self)
