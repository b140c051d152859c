"""The words of an edit, with its calls as the kernel's language writes them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from jumar import sources
from jumar.chips import Pipe
from jumar.hints.outline import Id, Outline, Role, Statement, Step, frames, text_at
from jumar.ir import Location
from jumar.isa.builtins import sync
from jumar.library.wording import Language, in_cpp, language_of

Pair = tuple[Pipe, Pipe]


def event_of(pair: Pair) -> str:
    return f"{pair[0].name}_{pair[1].name}"


def line_with(step: Step, text: str) -> Location | None:
    """The step's own line if it has this text, or else the call that hands that to it."""
    return next((line for line in reversed(frames(step.location)) if re.search(_word(text), text_at(line))), None)


def _word(text: str) -> str:
    return rf"\b{re.escape(text)}\b"


class Speech:
    """A line is named with its file unless that is the file of the finding."""

    def __init__(self, outline: Outline, file: str) -> None:
        self.language, self._file = language_of(outline.kernel), file
        flags = outline.having(Role.SET, Role.WAIT)
        self._has_built_ins = bool(flags) and flags[0].node.api in (sync.SET_FLAG, sync.WAIT_FLAG)

    def spelt(self, call: str) -> str:
        """`call` is written for `asc`, and holds no name of the user's."""
        return in_cpp(call) if self.language is Language.CPP else call

    def flag(self, role: Role, pair: Pair, flag_id: Id) -> str:
        name = "set_flag" if role is Role.SET else "wait_flag"
        if self.language is Language.TILELANG:
            return f'T.ascend_{name}("{event_of(pair)}", {flag_id})'
        if self._has_built_ins:
            return f"{name}(PIPE_{pair[0].name}, PIPE_{pair[1].name}, {flag_id})"
        return self.spelt(f"{name}(HardEvent.{event_of(pair)}, id)").replace("id)", f"{flag_id})")

    def core_flag(self, role: Role, mode: int, pipe: Pipe, flag_id: Id) -> str:
        name = "cross_core_set_flag" if role is Role.CORE_SET else "cross_core_wait_flag"
        if self.language is Language.TILELANG:
            return f'T.ascend_{name}({mode}, "PIPE_{pipe.name}", {flag_id})'
        on = "" if pipe is Pipe.S else f", PipeID.PIPE_{pipe.name}"
        return self.spelt(f"{name}(id, {mode}{on})").replace("(id", f"({flag_id}")

    def barrier(self, pipe: Pipe | None) -> str:
        name = f"PIPE_{'ALL' if pipe is None else pipe.name}"
        if self.language is Language.TILELANG:
            return f'T.ascend_pipe_barrier("{name}")'
        return self.spelt(f"pipe_barrier(PipeID.{name})")

    def sync_all(self, is_of_both_kinds: bool) -> str:
        if self.language is Language.TILELANG:
            meeting = (
                f'T.ascend_sync_inter_{verb}("PIPE_{pipe}", 0)' for verb, pipe in (("arrive", "MTE3"), ("wait", "S"))
            )
            return " and ".join((self.barrier(None), *meeting))
        return self.spelt("sync_all(False)" if is_of_both_kinds else "sync_all()")

    def line(self, location: Location) -> str:
        if location.file == self._file:
            return f"line {location.line}"
        return f"line {location.line} of {sources.name_of(location.file)}"

    def lines(self, locations: Iterable[Location]) -> str:
        return " and ".join(dict.fromkeys(map(self.line, locations)))

    def before(self, statement: Statement) -> str:
        return f"before {self._statement(statement)}"

    def after(self, statement: Statement) -> str:
        return f"after {self._statement(statement)}"

    def _statement(self, statement: Statement) -> str:
        return (f"the {statement.noun} on " if statement.noun else "") + self.line(statement.line)

    def change_pair(self, steps: list[Step], pair: Pair) -> str:
        """Empty if some of them do not show their pipes in the text."""
        old, new = event_of(steps[0].pair), event_of(pair)
        if self._has_built_ins and self.language is not Language.TILELANG:
            old, new = (", ".join(f"PIPE_{pipe.name}" for pipe in each) for each in (steps[0].pair, pair))
        return self.change(steps, old, new)

    def change(self, steps: list[Step], old: str, new: str) -> str:
        lines = [line_with(step, old) for step in steps]
        return f"change {old} to {new} on {self.lines(filter(None, lines))}" if all(lines) else ""
