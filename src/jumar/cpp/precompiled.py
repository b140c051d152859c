"""The toolkit's largest headers, parsed once. They take most of a compilation's time."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from jumar import disk_cache, settings

_KERNELS, _TILERS, _STREAMS = "kernel_operator.h", "tiling/tiling_api.h", ("iostream", "fstream")
_STANDARD_SETTING = re.compile(r"_GLIBCXX\w*|_LIBCPP\w*|_\w+_SOURCE")
_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(?:if|ifn?def|elif)\b((?:.*\\\r?\n)*.*)", re.MULTILINE)
_DEFINITION = re.compile(rb"#[ \t]*(?:define|undef)[ \t]+(\w+)")


@dataclass(frozen=True)
class Precompiled:
    data: bytes
    files: list[str]
    """The toolkit's headers that went into it."""
    settings: list[str]
    """The macros that their conditions test."""

    def suits(self, included: set[str], sources: Iterable[bytes], flags: Iterable[str]) -> bool:
        """Whether a file that includes those headers, with these sources of the user's, would parse them alike."""
        defined = {name.decode() for source in sources for name in _DEFINITION.findall(source)}
        defined |= {re.split(r"\W", flag[2:])[0] for flag in flags if flag.startswith(("-D", "-U"))}
        if any(map(_STANDARD_SETTING.fullmatch, defined)):
            return False
        return included.issuperset(self.files) and defined.isdisjoint(self.settings)


def choices(needed: Iterable[str], vendors: Iterable[str]) -> list[list[str]]:
    """The sets of headers to try, largest first, for a file that needs these files. `vendors` are the toolkit's."""
    theirs, names = set(map(os.path.basename, vendors)), set(map(os.path.basename, needed))
    if _KERNELS not in theirs:
        return []
    more = [*_STREAMS] * names.issuperset(_STREAMS) + [_TILERS] * (os.path.basename(_TILERS) in theirs)
    return [[*more, _KERNELS]] * bool(more) + [[_KERNELS]]


def precompiled(key: object, build: Callable[[], tuple[bytes, Iterable[str]]]) -> Precompiled:
    """`build` gives clang's output, and the toolkit's headers that it read."""
    path = settings.cache_dir() / "cpp" / f"{disk_cache.name_for(key)}.pch"
    if stored := disk_cache.read(path):
        listing, _, data = stored.partition(b"\n")
        return Precompiled(data, *json.loads(listing))
    data, read = build()
    files = sorted(set(map(os.path.realpath, read)))
    conditions = b" ".join(line for file in files for line in _CONDITION.findall(Path(file).read_bytes()))
    tested = sorted({name.decode() for name in re.findall(rb"[A-Za-z_]\w*", conditions)})
    disk_cache.write(path, json.dumps([files, tested]).encode() + b"\n" + data)
    return Precompiled(data, files, tested)
