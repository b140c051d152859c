"""The user's line for each instruction, and the names of the variables that a call there was given."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from jumar import sources
from jumar.cpp.llvm.debug_info import DebugInfo, Frame
from jumar.ir import Location

_MOST_LINES = 12
_VARIABLE = r"[A-Za-z_]\w*(?:(?:\.|->)[A-Za-z_]\w*\b(?!\s*[(<]))*"
_RECEIVER = re.compile(rf"(?:this->)?({_VARIABLE})(?:\[[^\[\]]*\])*\s*(?:\.|->)\s*(?:template\s+)?$")
_ARGUMENT = re.compile(rf"\s*(?:this->)?({_VARIABLE})\s*(?:$|[\[.])")


class Locations:
    """`is_users` tells the user's files from ours and the system's."""

    def __init__(self, debug: DebugInfo, is_users: Callable[[str], bool], kernel: Location) -> None:
        self._debug, self._is_users, self._kernel = debug, cache(is_users), kernel
        self.at = cache(self._at)

    def _frames(self, name: str) -> list[Frame]:
        return [frame for frame in self._debug.frames(name) if frame.line and self._is_users(frame.file)]

    def _at(self, name: str) -> Location:
        location = None
        for frame in reversed(self._frames(name)):
            location = Location(frame.file, frame.line, location)
        return location or self._kernel

    def names_at(self, name: str, callee: str) -> tuple[str, list[str]]:
        """Of the receiver and of each argument. A name is empty if there is none, or the user called something else."""
        frames = self._frames(name)
        if not frames:
            return "", []
        file, line, column = frames[0]
        first, *others = (sources.line(file, number) for number in range(line, line + _MOST_LINES))
        before, after = (
            part.decode(errors="ignore") for part in (first.encode()[: column - 1], first.encode()[column - 1 :])
        )
        call = re.match(rf"(?:\w*::)*{re.escape(callee)}\s*(?:<[^;()]*>\s*)?\(", text := after + "".join(others))
        if call is None:
            return "", []
        receiver = _RECEIVER.search(before)
        arguments = map(_ARGUMENT.match, _arguments(text[call.end() :]))
        return receiver[1] if receiver else "", [found[1] if found else "" for found in arguments]


def _arguments(text: str) -> list[str]:
    """Split at the commas that no bracket holds, up to the closing parenthesis."""
    arguments, depth = [""], 0
    for piece in re.findall(r"//.*|/\*.*?\*/|<[\w\s:,*]*>|.|\n", text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if depth < 0:
            break
        if piece == "," and not depth:
            arguments.append("")
        elif not piece.startswith(("//", "/*")):
            arguments[-1] += piece
    return arguments
