"""Finds the user's source lines on the stack of a native process, with binutils' addr2line."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import jumar
from jumar import sources

_MAPPING = re.compile(r"^(\w+)-(\w+) \S+ \w+ \S+ \d+ +(/.*)$", re.MULTILINE)
_NOT_THE_USERS = re.compile(
    rf"/usr/(include|lib)/|{re.escape(os.path.dirname(jumar.__file__))}/|.*/include/jumar/|.*/ziglang/"
)
_SYSTEM_LIBRARIES = ("/usr/lib", "/lib")
_FIXED_ADDRESS = b"\x02\x00"
"""The type of an ELF executable that is not position-independent."""


def quoted(pid: int, frames: Sequence[int], most: int) -> list[str]:
    """The innermost places, as a finding shows them. There are none if the program has no debug information."""
    shown: list[str] = []
    for file, line in list(dict.fromkeys(_places(pid, frames)))[:most]:
        source = sources.line(file, line).strip()
        shown.append(f"  {file}:{line}: {'called from here' if shown else 'in host code'}")
        shown += [f"    {source}"] if source else []
    return shown


def _places(pid: int, frames: Sequence[int]) -> Iterator[tuple[str, int]]:
    if not frames or shutil.which("addr2line") is None:
        return
    try:
        mappings = _MAPPING.findall(os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()))
        for frame in dict.fromkeys(frames):
            file = next((name for start, end, name in mappings if int(start, 16) <= frame < int(end, 16)), None)
            if file is not None and not file.startswith(_SYSTEM_LIBRARIES):
                base = min(int(start, 16) for start, _, name in mappings if name == file)
                yield from _lines_at(file, frame, base)
    except OSError:
        return


def _lines_at(binary: str, address: int, base: int) -> Iterator[tuple[str, int]]:
    with open(binary, "rb") as stream:
        offset = address if stream.read(18)[16:] == _FIXED_ADDRESS else address - base
    command = ["addr2line", "--inlines", "--exe", binary, f"{offset:#x}"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    for file, line in re.findall(r"^(/.*):([1-9]\d*)", os.fsdecode(done.stdout), re.MULTILINE):
        if not _NOT_THE_USERS.match(file := os.path.normpath(file)):
            yield file, int(line)
