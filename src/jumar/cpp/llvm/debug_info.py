"""LLVM's debug information: where each instruction came from, and the C++ types of a kernel's parameters."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from jumar.cpp.paths import normalized

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_LOCATION = re.compile(r"line: (\d+)(?:, column: (\d+))?, scope: (!\d+)(?:, inlinedAt: (!\d+))?")

Fields = dict[str, str]


class Frame(NamedTuple):
    file: str
    line: int
    column: int


def unescaped(text: str) -> bytes:
    """The bytes of one of LLVM's strings."""
    return re.sub(
        rb"\\(\\|\w\w)",
        lambda found: found[1] if found[1] == b"\\" else bytes.fromhex(found[1].decode()),
        text.encode(),
    )


class DebugInfo:
    def __init__(self, text: str) -> None:
        self._texts = dict(line.split(" = ", 1) for line in text.splitlines() if " = " in line)
        self.node = cache(self._node)
        self.frame = cache(self._frame)
        self.file_of, self._path = cache(self._file_of), cache(self._path_of)

    def _node(self, name: str) -> Fields:
        """Its fields, with strings unquoted. `kind` is its class, such as `DIBasicType`."""
        kind, _, rest = self._texts.get(name, "").partition("(")
        fields = {key: os.fsdecode(unescaped(value.strip('"'))) for key, value in _FIELD.findall(rest)}
        return fields | {"kind": kind.rpartition("!")[2]}

    def items(self, name: str) -> list[str]:
        """Of a list."""
        return re.findall(r"!\d+|null", self._texts.get(name, "").partition("{")[2])

    def findall(self, pattern: re.Pattern[str]) -> list[tuple[str, ...]]:
        """The groups of each node that starts like this."""
        return [found.groups() for text in self._texts.values() if (found := pattern.match(text))]

    def _file_of(self, scope: str) -> str:
        return self._path(self.node(scope).get("file", ""))

    def _path_of(self, name: str) -> str:
        file = self.node(name)
        return normalized(os.path.join(file.get("directory", ""), file.get("filename", "")))

    def frames(self, location: str) -> Iterator[Frame]:
        """The place itself, and then each call that it was inlined at."""
        while location:
            frame, location = self.frame(location)
            yield frame

    def _frame(self, location: str) -> tuple[Frame, str]:
        """There is a location for nearly every instruction, so these have a quick path."""
        line, column, scope, caller = _LOCATION.search(self._texts[location]).groups("")  # type: ignore[union-attr]
        return Frame(self.file_of(scope), int(line), int(column or 0)), caller

    def qualified_name(self, name: str) -> str:
        node = self.node(name)
        outer = self.node(node.get("scope", ""))
        prefix = self.qualified_name(node["scope"]) + "::" if outer["kind"] == "DINamespace" and "name" in outer else ""
        return prefix + node.get("name", "")
