"""The debugger's commands. Their names and short forms are pdb's."""

from __future__ import annotations

import cmd
import os
import pprint
import sys
from contextlib import suppress
from enum import Enum, auto
from typing import Any

import numpy as np

from jumar import sources
from jumar.debugger.breakpoints import Breakpoint, Expression
from jumar.debugger.cores import Core
from jumar.debugger.places import Place
from jumar.debugger.scene import Scene
from jumar.debugger.values import brief
from jumar.ir import Location
from jumar.sim.layout import State
from jumar.sim.run import faults
from jumar.sim.stops import Halt

_SHORT = {"b": "break", "c": "continue", "cont": "continue", "cl": "clear", "h": "help", "l": "list", "n": "next"}
_SHORT |= {"s": "step", "w": "where", "bt": "where", "q": "quit", "exit": "quit"}
_AROUND = 5


class Resume(Enum):
    CONTINUE = auto()
    NEXT = auto()
    STEP = auto()
    QUIT = auto()


class _Mistake(Exception):
    pass


def _shortened(text: str) -> str:
    with suppress(OSError):  # The program may have deleted its working folder.
        return text.replace(os.getcwd().rstrip(os.sep) + os.sep, "") if os.getcwd() != os.sep else text
    return text


def _text_of(value: Any) -> str:
    if type(value) in (tuple, list):
        items = ", ".join(map(_text_of, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if not isinstance(value, np.ndarray):
        return str(value) if isinstance(value, np.generic) else repr(value)
    shown = value
    if np.ma.is_masked(value) or value.dtype.kind == "V":
        # As NumPy scalars, which print no more digits than their dtype has.
        shown = np.empty(value.shape, object)
        shown.ravel()[:] = list(np.ma.getdata(value).ravel())
        shown[np.ma.getmaskarray(value)] = "--"
    return f"{np.array2string(np.asarray(shown), max_line_width=100, formatter={'object': str})} {brief(value)}"


class Prompt(cmd.Cmd):
    prompt = "(jumar) "
    doc_header = "Commands (type help COMMAND). Any other line is a Python expression."

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self._scene, self._resume = scene, Resume.CONTINUE
        self._listed: int | None = None

    def say(self, text: object) -> None:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(_shortened(str(text)).encode(encoding, "backslashreplace").decode(encoding), flush=True)

    def error(self, text: object) -> None:
        self.say(f"*** {text}")

    def converse(self) -> Resume:
        """Until a command lets the program go on."""
        self.stdout = sys.stdout
        self._show_place()
        while True:
            try:
                self.cmdloop()
                return self._resume
            except KeyboardInterrupt:
                self.say("\n--KeyboardInterrupt--")
            except OSError:  # There is no standard input, as under pytest without -s.
                self.error("the prompt cannot read standard input")
                return Resume.QUIT

    def parseline(self, line: str) -> tuple[str | None, str | None, str]:
        """A variable wins over a short form that has its name, except alone on the line."""
        command, rest, line = super().parseline(line)
        is_command = not rest or line[len(command or "") :][:1].isspace()
        return (_SHORT.get(command or "", command), rest, line) if is_command else ("p", line, line)

    def onecmd(self, line: str) -> bool:
        try:
            return super().onecmd(f"p {line[1:]}" if line.startswith("!") else line)
        except _Mistake as mistake:
            self.error(mistake)
        except Exception as error:
            self.error(f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}")
        return False

    def default(self, line: str) -> None:
        if line == "EOF":
            self.say("")
            return self.do_quit("")  # type: ignore[return-value]
        self.do_p(line)

    def completedefault(self, text: str, *ignored: Any) -> list[str]:
        core = self._scene.focus
        names = core.statement.mark.variables if core and core.statement else ()
        return [name for name in names if name.startswith(text)]

    @property
    def _core(self) -> Core:
        if self._scene.focus is None:
            raise _Mistake("no kernel is running; set a breakpoint and continue, or step to its first line")
        return self._scene.focus

    @property
    def _location(self) -> Location:
        core = self._scene.focus
        if core is None:
            return Location(os.path.abspath(self._scene.program), 0)
        fault = self._scene.faults.get(core.run)
        if fault is None or fault.core != core.name or fault.line == core.location.line:
            return core.location
        sites = (site for _, site, _ in faults.waits_of(core.run.launch, core.native))
        return next((at for at in map(core.run.launch.location_of, sites) if at.line == fault.line), core.location)

    def _show_place(self) -> None:
        self._listed = None
        if (core := self._scene.focus) is None:
            return
        launch, here = core.run.launch, self._location
        rank = f", rank {launch.rank}" if launch.rank else ""
        self.say(f"> {here.file}:{here.line}, kernel {launch.kernel.name}, core {core.name}{rank}")
        self.say(f"-> {sources.line(here.file, here.line).strip()}")
        if core.statement and core.is_ahead_of(here):
            self.say(f"   The scalar unit has gone on to line {core.statement.mark.location.line}; names are as there.")
        elif not core.is_settled and core.run not in self._scene.faults:
            self.say("   Some of its earlier work still waits in a pipe; see `pipes`.")

    def _resuming(self, how: Resume) -> bool:
        core = self._scene.focus
        if how in (Resume.NEXT, Resume.STEP) and core is not None and core.run in self._scene.faults:
            raise _Mistake("this launch cannot go on; `continue` raises its error in the program")
        self._resume = how
        return True

    def do_continue(self, rest: str) -> bool:
        """c(ontinue): run to the next breakpoint, watchpoint or fault."""
        return self._resuming(Resume.CONTINUE)

    def do_next(self, rest: str) -> bool:
        """n(ext): run this core to its next line, over calls."""
        return self._resuming(Resume.NEXT)

    def do_step(self, rest: str) -> bool:
        """s(tep): run this core to its next line, into calls."""
        return self._resuming(Resume.STEP)

    def do_quit(self, rest: str) -> bool:
        """q(uit): end the program."""
        return self._resuming(Resume.QUIT)

    def do_break(self, rest: str) -> None:
        """b(reak) [FILE:]LINE[, CONDITION]: stop before that line, on any core. Alone, it lists what is set."""
        if not rest:
            for point in self._scene.points.values():
                self.say(f"{point}, hit {point.hits} time{'s' * (point.hits != 1)}")
            return
        where, _, condition = rest.partition(",")
        place = self._place(where)
        if sources.line(place.path, 1) and not sources.line(place.path, place.line).strip():
            raise _Mistake(f"{place} is blank, or past the end of the file")
        self.say(self._scene.add_breakpoint(place, Expression(condition) if condition.strip() else None))

    def _place(self, text: str) -> Place:
        try:
            return Place.parsed(text, self._location.file)
        except ValueError as error:
            raise _Mistake(error) from None

    def do_clear(self, rest: str) -> None:
        """cl(ear) [NUMBER ... | FILE:LINE]: delete those breakpoints and watchpoints, or all."""
        points = self._scene.points
        if ":" in rest:
            place = self._place(rest)
            lines = (each for each in points.values() if isinstance(each, Breakpoint) and each.place.line == place.line)
            numbers = [each.number for each in lines if place.is_in(each.place.path) or each.place.is_in(place.path)]
        else:
            numbers = [number for number in points if not rest or str(number) in rest.split()]
        if rest and len(numbers) < (1 if ":" in rest else len(set(rest.split()))):
            raise _Mistake(f"there is no breakpoint {rest}")
        for number in numbers:
            self.say(f"Deleted: {points.pop(number)}")

    def do_watch(self, rest: str) -> None:
        """watch ARGUMENT[INDEX]: stop after each write of that element. A global tensor's name does too."""
        try:
            self.say(self._scene.add_watchpoint(rest))
        except (ValueError, IndexError) as error:
            raise _Mistake(error) from None

    def do_p(self, rest: str) -> None:
        """p EXPRESSION: print it. Tensors are NumPy arrays, in which -- marks what was never written."""
        self.say(_text_of(Expression(rest).on(self._scene.focus)))

    def do_pp(self, rest: str) -> None:
        """pp EXPRESSION: print it, with every element of an array."""
        value = Expression(rest).on(self._scene.focus)
        with np.printoptions(threshold=sys.maxsize):
            self.say(_text_of(value) if isinstance(value, np.ndarray) else pprint.pformat(value))

    def do_locals(self, rest: str) -> None:
        """locals: list the names at this line."""
        for name, value in self._core.variables().items():
            self.say(f"{name} = {brief(value)}")

    def do_list(self, rest: str) -> None:
        """l(ist) [. | LINE[, LAST]]: show the source round this line, or go on from the last listing."""
        here, given = self._location, [int(each) for each in rest.replace(",", " ").split() if each != "."]
        first = max((given[0] if given else here.line) - _AROUND * (len(given) < 2), 1)
        first = self._listed if self._listed and not rest else first
        last = given[1] if len(given) > 1 else first + 2 * _AROUND
        places = (each.place for each in self._scene.points.values() if isinstance(each, Breakpoint))
        marked = {place.line for place in places if place.is_in(here.file)}
        self._listed, self.lastcmd = last + 1, "list"
        for number in range(first, last + 1):
            if not (text := sources.line(here.file, number)):
                return self.say("[EOF]")
            self.say(
                f"{number:4} {'B' if number in marked else ' '}{'->' if number == here.line else '  '} {text.rstrip()}"
            )

    def do_where(self, rest: str) -> None:
        """w(here): show the calls that lead to this line, the outermost first."""
        core, chain = self._core, [self._location]
        while chain[0].caller is not None:
            chain.insert(0, chain[0].caller)
        self.say(f"kernel {core.run.launch.kernel.name}, core {core.name}, rank {core.run.launch.rank}")
        for each in chain:
            self.say(f"{'>' if each is chain[-1] else ' '} {each.file}:{each.line}")
            self.say(f"    {sources.line(each.file, each.line).strip()}")

    def do_core(self, rest: str) -> None:
        """core NAME: turn to another core, such as aiv3. Alone, it lists the cores and their lines."""
        cores = self._core.run.cores()
        if not rest:
            for core in cores:
                at = core.location
                self.say(f"{'>' if core == self._core else ' '} {core.name:6} {_doing(core):8} {at.file}:{at.line}")
            return
        if (core := next((each for each in cores if each.name == rest), None)) is None:  # type: ignore[assignment]
            hint = f"to stop there, give a breakpoint the condition core == {rest!r}"
            raise _Mistake(f"{rest} is not running: it has ended or not started; {hint}")
        self._scene.turn_to(core)
        self._show_place()

    def do_rank(self, rest: str) -> None:
        """rank NUMBER: turn to another rank that has stopped. Alone, it lists those."""
        paused = dict(self._scene.paused)
        if not rest:
            return self.say(f"Stopped: {', '.join(f'rank {rank}' for rank in sorted(paused)) or 'none'}")
        if not (rest.isdecimal() and int(rest) in paused and (cores := paused[int(rest)].cores())):
            raise _Mistake(f"rank {rest} has not stopped; give a breakpoint the condition rank == {rest}")
        self._scene.turn_to(next((core for core in cores if core.halt), cores[0]))
        self._show_place()

    def do_pipes(self, rest: str) -> None:
        """pipes: show what each pipe of each core waits for."""
        launch, lines = self._core.run.launch, []
        for core in self._core.run.cores():
            for _, site, text in faults.waits_of(launch, core.native):
                at = launch.location_of(site)
                lines += [f"{core.name}: {text}", f"    {at.file}:{at.line}: {sources.line(at.file, at.line).strip()}"]
        self.say("\n".join(lines) or "No pipe is waiting.")


def _doing(core: Core) -> str:
    if core.native.state == State.FAULTED:
        return "faulted"
    return "stopped" if core.halt is not Halt.NONE else "waiting" if core.native.state == State.WAITING else "running"
