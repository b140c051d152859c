"""Runs a PROGRAM that is Ascend C or C++, or an executable."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from jumar import settings
from jumar.errors import CompileError
from jumar.output import say

SOURCES = (".asc", ".cpp", ".cc", ".cxx")


def is_native(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return path.endswith(SOURCES) or file.read(4) == b"\x7fELF"


def run(path: str, args: Sequence[str], flags: tuple[str, ...]) -> int:
    if not path.endswith(SOURCES):
        return _start(os.path.abspath(path), [path, *args])
    from jumar.cpp.clang import Unit
    from jumar.cpp.host.building import linking

    try:
        arch = settings.chip(settings.ASC_CHIP).arch
        code = linking.executable(Unit(os.path.abspath(path), arch, flags, has_host_code=True))
    except (CompileError, ModuleNotFoundError) as error:
        say(error)
        return 1
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        (executable := Path(folder, Path(path).stem)).write_bytes(code)
        executable.chmod(0o700)
        return _start(str(executable), [path, *args])


def _start(executable: str, argv: list[str]) -> int:
    from jumar.cpp.host.run import program

    if not os.access(executable, os.X_OK):
        raise click.UsageError(f"cannot run {executable!r}: it is not executable")
    return program.run(executable, argv)
