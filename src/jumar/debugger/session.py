"""An interactive session: it decides which halts the user sees, and in which order."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import NoReturn

from jumar.debugger.breakpoints import Breakpoint, Watchpoint, arguments_of
from jumar.debugger.cores import Client, Core, DebuggedLaunch
from jumar.debugger.places import Place
from jumar.debugger.prompt import Prompt, Resume
from jumar.debugger.scene import Scene
from jumar.errors import Finding
from jumar.isa.scalar.printing import flush_output
from jumar.sim.run import faults, observers
from jumar.sim.stops import Halt, Statement

_PATIENCE_SECONDS = 1.0
"""How long a stop is kept back while other cores run, so that they reach the same line and can be looked at too."""


@dataclass
class _Hit:
    core: Core
    point: Breakpoint | Watchpoint | None
    """None for the end of a step."""
    detail: str = ""
    is_seen: bool = False
    since: float = field(default_factory=time.monotonic)


class Session(Scene, Client):
    def __init__(self, program: str = "") -> None:
        """`program` is what `jumar debug` runs. With none, `breakpoint()` has started the session."""
        super().__init__(program)
        self._prompt = Prompt(self)
        self._runs: list[DebuggedLaunch] = []
        self._hits: dict[tuple[DebuggedLaunch, int, bool], _Hit] = {}
        self._written_in_source: set[tuple[str, int]] = set()
        """Each `breakpoint()` becomes a breakpoint once, so that it can be cleared."""
        self._stepping: Core | None = None
        self._stops_anywhere = self._is_interrupted = False
        self._exit_status: int | None = None
        self._resumed, self._talker = time.monotonic(), 0
        self._talking, self._changing = threading.Condition(), threading.Lock()
        """For the prompt, and for the list of launches. Other ranks go on while one has the prompt."""

    @property
    def has_plans(self) -> bool:
        """Whether it may stop a kernel that has no `breakpoint()`."""
        places = (each.place if isinstance(each, Breakpoint) else None for each in self.points.values())
        return self._stops_anywhere or any(not at or (at.path, at.line) not in self._written_in_source for at in places)

    @property
    def has_quit(self) -> bool:
        return self._exit_status is not None

    def turn_to(self, core: Core) -> None:
        super().turn_to(core)
        if hit := self._hits.get(self._key(core)):
            self._show(hit)

    # As a client of launches

    def _breakpoints_at(self, statement: Statement) -> list[Breakpoint]:
        return [each for each in list(self.points.values()) if isinstance(each, Breakpoint) and each.holds(statement)]

    def _key(self, core: Core) -> tuple[DebuggedLaunch, int, bool]:
        return core.run, core.id, core.is_inside

    def join(self, run: DebuggedLaunch) -> None:
        with self._changing:
            self._runs.append(run)
            for mark in (statement.mark for statement in run.table.statements if statement.mark.is_breakpoint):
                place = Place.parsed(str(mark.location.line), mark.location.file)
                if (place.path, place.line) not in self._written_in_source and os.getenv("PYTHONBREAKPOINT") != "0":
                    self._written_in_source.add((place.path, place.line))
                    self.add_breakpoint(place, None)
            for point in self.watchpoints:
                try:
                    for array in arguments_of(run, {point.array}).values():
                        point.bind(run, array)
                except IndexError as error:
                    self._prompt.error(f"in kernel {run.launch.kernel.name}, {error}")
            self._watch(run)

    def _watch(self, run: DebuggedLaunch) -> None:
        views = [point.elements[run][0] for point in self.watchpoints if run in point.elements]
        for index, view in enumerate(views):
            run.control.watched[index][:] = view.ctypes.data, view.ctypes.data + view.nbytes
        run.control.watched_count = len(views)

    def stops_at(self, run: DebuggedLaunch, statement: Statement) -> bool:
        points = self._breakpoints_at(statement)
        for point in points:
            point.has_matched = True
        return self._stops_anywhere or bool(points)

    def visit(self, core: Core) -> None:
        hit = self._written(core) if core.halt is Halt.AFTER_WRITE else self._reached(core)
        if hit is not None:
            self._hits[self._key(core)] = hit

    def _written(self, core: Core) -> _Hit | None:
        points = [point for point in self.watchpoints if core.run in point.elements]
        written, changes = [point for bit, point in enumerate(points) if core.progress.written >> bit & 1], []
        for point in written:
            now, before = point.elements[core.run]
            changes.append(f"{point.element} was {before[0]!s}, and is now {now[0]!s}")
            before[:] = now
        return _Hit(core, written[0], "; ".join(changes)) if written else None

    def _reached(self, core: Core) -> _Hit | None:
        assert core.statement is not None
        for point in self._breakpoints_at(core.statement):
            try:
                if point.condition is None or _is_true(point.condition.on(core)):
                    return _Hit(core, point)
            except Exception as error:
                return _Hit(core, point, f"its condition raised {type(error).__name__}: {error}")
        return _Hit(core, None) if self._stops_anywhere or core.statement.depth <= core.progress.step_depth else None

    def holds(self, core: Core) -> bool:
        return self._key(core) in self._hits

    def attend(self, run: DebuggedLaunch, held: list[Core], stalled: bool) -> bool:
        if self._exit_status is not None:
            self._quit()
        if self._stepping is not None and self._stepping.run is run and self._stepping not in run.cores():
            self._step_anywhere()
        if self._is_interrupted and (cores := run.cores()):
            self._is_interrupted = False
            with self._turn_of(run):
                self._prompt.say(faults.whereabouts(run.launch))
                self._converse(self.focus if self.focus in cores else cores[0])
            return True
        hits = [hit for core in held if (hit := self._hits.get(self._key(core)))]
        if len(hits) < len(held):
            return True
        is_due = stalled or any(time.monotonic() > max(hit.since, self._resumed) + _PATIENCE_SECONDS for hit in hits)
        unseen = [hit for hit in hits if not hit.is_seen]
        urgent = [hit for hit in unseen if hit.core == self.focus or isinstance(hit.point, Watchpoint)]
        if not urgent and is_due and len(unseen) < len(hits):
            self._drop(lambda hit: hit.is_seen)  # the core that steps waits for one that the user has looked at
        elif urgent or (unseen and is_due):
            hit = (urgent or unseen)[0]
            with self._turn_of(run):
                if self._hits.get(self._key(hit.core)) is hit and not hit.is_seen:
                    self._converse(hit.core)
        else:
            return False
        return True

    def fault(self, run: DebuggedLaunch, finding: Finding) -> None:
        self.faults[run] = finding
        with self._turn_of(run):
            self._drop(lambda hit: hit.core.run is run)
            if cores := run.cores():
                self._prompt.say(finding)
                self._converse(next((core for core in cores if core.name == finding.core), cores[0]))

    def leave(self, run: DebuggedLaunch) -> None:
        with self._changing:
            if run in self._runs:
                self._runs.remove(run)
            if self._stepping is not None and self._stepping.run is run:
                self._step_anywhere()
            self._drop(lambda hit: hit.core.run is run)
            self.faults.pop(run, None)
            for point in self.watchpoints:
                point.elements.pop(run, None)
            if self.focus is not None and self.focus.run is run:
                self.focus = None

    # At the prompt

    @contextmanager
    def _turn_of(self, run: DebuggedLaunch) -> Iterator[None]:
        self.paused[run.launch.rank] = run
        try:
            with self._talking:
                # A step on another rank gets the prompt back first, unless it takes long.
                while (
                    self._stepping
                    and self._stepping.run is not run
                    and time.monotonic() < self._resumed + _PATIENCE_SECONDS
                ):
                    self._talking.wait(_PATIENCE_SECONDS / 20)
                if self._exit_status is not None:
                    self._quit()
                flush_output(run.launch)
                yield
        finally:
            self.paused.pop(run.launch.rank, None)

    def _show(self, hit: _Hit) -> None:
        if not hit.is_seen and hit.point is not None:
            hit.point.hits += 1
            heading = f"{type(hit.point).__name__} {hit.point.number}"
            self._prompt.say(f"{heading}: {hit.detail}" if hit.detail else heading)
        hit.is_seen = True

    def _converse(self, core: Core | None) -> None:
        if self._stepping is not None and self._stepping in self._stepping.run.cores():
            self._stepping.progress.step_depth = 0
        self._stepping, self._stops_anywhere = None, False
        if core is not None:
            self.turn_to(core)
        self._talker = threading.get_ident()
        try:
            resume = self._prompt.converse()
        finally:
            self._talker = 0
        if resume is Resume.QUIT:
            self._exit_status = 0 if self.program and not self.faults else 1
            self._quit()
        self._resume(resume)

    def _resume(self, resume: Resume) -> None:
        core = self.focus
        if resume is Resume.CONTINUE:
            self._drop(lambda hit: hit.is_seen)
        elif core is None:
            self._stops_anywhere = True
        else:
            here = core.statement.depth if core.statement and resume is Resume.NEXT else 1 << 30
            self._stepping, core.progress.step_depth = core, here
            self._hits.pop(self._key(core), None)
        self._drop(lambda hit: not hit.is_seen and (hit.point is None or hit.point.number not in self.points))
        with self._changing:
            for run in self._runs:
                run.arm()
                self._watch(run)
        self._resumed = time.monotonic()

    def _drop(self, is_done: Callable[[_Hit], bool]) -> None:
        """Their cores go on. Other ranks may add hits meanwhile."""
        for key, hit in list(self._hits.items()):
            if is_done(hit):
                self._hits.pop(key, None)

    def _step_anywhere(self) -> None:
        assert self._stepping is not None
        self._prompt.say(f"{self._stepping.name} has ended.")
        self._stepping, self._stops_anywhere = None, True
        for run in self._runs[:]:
            run.arm()

    def _quit(self) -> NoReturn:
        raise SystemExit(self._exit_status)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._talker not in (0, threading.get_ident()):
            return  # a rank's thread has the prompt
        if self._talker or self._is_interrupted or not self._runs:
            raise KeyboardInterrupt
        self._is_interrupted = True

    @contextmanager
    def running(self) -> Iterator[None]:
        """Open the prompt, and then debug every launch of the block."""
        with observers.observing(self):
            os.register_at_fork(after_in_child=self._detach)
            self._converse(None)
            before = signal.signal(signal.SIGINT, self._interrupt)
            try:
                yield
            finally:
                signal.signal(signal.SIGINT, before)
        for point in self.points.values():
            if not point.has_matched and self._exit_status is None:
                what = "a statement there" if isinstance(point, Breakpoint) else "an argument of that name"
                self._prompt.say(f"{point}: no kernel that was launched has {what}.")

    def _detach(self) -> None:
        """A forked child has no terminal to itself."""
        with suppress(ValueError):
            observers.active.remove(self)


def _is_true(value: object) -> bool:
    """An array, such as the threads of a warp give, is true if any of its elements is."""
    return bool(value.any() if hasattr(value, "any") else value)


class _Standby:
    """The session that `breakpoint()` opens. It watches other kernels only while it has plans for them."""

    def __init__(self) -> None:
        self.session: Session | None = None
        self.launches = 0
        self.lock = threading.Lock()


_standby = _Standby()


@contextmanager
def attached() -> Iterator[None]:
    """Round the launch of a kernel that calls `breakpoint()`."""
    with _standby.lock:
        _standby.launches += 1
        if not any(isinstance(observer, Session) for observer in observers.active):
            _standby.session = _standby.session or Session()
            observers.active.append(_standby.session)
    try:
        yield
    finally:
        with _standby.lock:
            _standby.launches -= 1
            session = _standby.session
            if session is not None and not _standby.launches and (session.has_quit or not session.has_plans):
                with suppress(ValueError):
                    observers.active.remove(session)
                _standby.session = None if session.has_quit else session
