"""The user's line for each instruction, and the names of the variables that a call there was given."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from jumar import sources
from jumar.cpp.llvm.debug_info import DebugInfo, Frame
from jumar.cpp.llvm.model import Function
from jumar.ir import Location, Node, nodes

_MOST_LINES = 12
_VARIABLE = r"[A-Za-z_]\w*(?:(?:\.|->)[A-Za-z_]\w*\b(?!\s*[(<]))*"
_RECEIVER = re.compile(rf"(?:this->)?({_VARIABLE})(?:\[[^\[\]]*\])*\s*(?:\.|->)\s*(?:template\s+)?$")
_ARGUMENT = re.compile(rf"\s*(?:this->)?({_VARIABLE})\s*(?:$|[\[.])")


class Locations:
    """`is_users` tells the user's files from ours and the system's."""

    def __init__(self, debug: DebugInfo, is_users: Callable[[str], bool], kernel: Location) -> None:
        self._debug, self.is_users, self._kernel = debug, cache(is_users), kernel
        self.at, self.is_auto_synced = cache(self._at), cache(self._is_auto_synced)

    def _frames(self, name: str) -> list[Frame]:
        return [frame for frame in self._debug.frames(name) if frame.line and self.is_users(frame.file)]

    def _at(self, name: str) -> Location:
        location = None
        for frame in reversed(self._frames(name)):
            location = Location(frame.file, frame.line, location)
        return location or self._kernel

    def of_largest_variable(self, function: Function) -> Location:
        """An `alloca` has no line, but the start of its lifetime has."""
        instructions = [each for block in function.blocks.values() for each in block.instructions]
        sizes = {each.result: each.detail.size for each in instructions if each.op == "alloca"}
        largest = max(sizes, key=sizes.__getitem__, default=None)
        uses = (each for each in instructions if any(operand.value == largest for operand in each.operands))
        return next((self.at(each.location) for each in uses if each.location), self._kernel)

    def _library_functions(self, name: str) -> Iterator[str]:
        """The functions between an instruction and the user's code, from the innermost out."""
        while name and not self.is_users(self._debug.file_of(scope := self._debug.node(name)["scope"])):
            while "name" not in (function := self._debug.node(scope)) and "scope" in function:
                scope = function["scope"]
            yield function.get("name", "").partition("<")[0]
            name = self._debug.node(name).get("inlinedAt", "")

    def _is_auto_synced(self, name: str) -> bool:
        """Whether a load or store is one that the toolkit's headers have the compiler order with the pipes."""
        return next(self._library_functions(name), "") in ("GetValue", "SetValue")

    def entitle(self, call: Node, name: str) -> None:
        """Have findings and profiles call it what the user did, which may be a function of ours that forwards to it."""
        assert isinstance(call, nodes.Call)
        called = ["", *self._library_functions(name)][-1]
        is_written = called.isidentifier() and not called.startswith("jumar")
        call.title = called if is_written else call.api.cpp_name

    def names_at(self, name: str, callee: str) -> tuple[str, list[str]]:
        """Of the receiver and of each argument. A name is empty if there is none, or the user called something else."""
        frames = self._frames(name)
        if not frames:
            return "", []
        file, line, column = frames[0]
        first, *others = (sources.line(file, number) for number in range(line, line + _MOST_LINES))
        text = first + "".join(others)
        found = re.finditer(rf"(?<!\w)(?:\w*::)*{re.escape(callee)}\s*(?:<[^;()]*>\s*)?\(", text)
        # A column counts bytes, in whatever encoding the comments before it have.
        calls = {
            abs(len(first[: each.start()].encode()) + 1 - column): each for each in found if each.start() < len(first)
        }
        if not calls:
            return "", []
        call = calls[min(calls)]
        receiver = _RECEIVER.search(first[: call.start()])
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
