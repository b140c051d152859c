"""A line as the user names it: `FILE:LINE`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache

from jumar.sim.stops import Statement

_real_path = cache(os.path.realpath)


@dataclass(frozen=True)
class Place:
    file: str
    """A path, or the last parts of one."""
    line: int
    path: str
    """What it means from the folder in which it was given."""

    @classmethod
    def parsed(cls, text: str, file: str = "") -> Place:
        """With a `file`, a line number alone will do."""
        named, _, line = str(text).strip().rpartition(":")
        if not (line.isdecimal() and int(line) and (named or file)):
            raise ValueError(f"{text!r} is no place in a kernel; write FILE:LINE, such as add.py:31")
        return cls(os.path.normpath(named or file), int(line), os.path.realpath(named or file))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def is_in(self, file: str) -> bool:
        return (os.sep + file).endswith(os.sep + self.file) or _real_path(file) == self.path

    def holds(self, statement: Statement) -> bool:
        mark = statement.mark
        first = mark.location.line
        return first <= self.line <= max(first, mark.last_line) and self.is_in(mark.location.file)
