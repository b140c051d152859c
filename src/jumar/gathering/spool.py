"""A private folder in which child processes leave records for the command that started them.

A child appends each record to a file of its own as soon as it has it. So nothing waits for the child's exit, and
`os._exit` or a signal loses no record.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jumar.locks import fork_safe
from jumar.output import say

LOST = ("lost",)
"""The record that stands for any that could not be written or read."""


def create(tool: str) -> Path:
    chosen = tempfile.tempdir
    folder = Path(tempfile.mkdtemp(prefix=f"jumar-{tool}-")).absolute()
    tempfile.tempdir = chosen  # `tempfile` has remembered TMPDIR, which the program may yet set.
    return folder


def tool_of(folder: Path) -> str:
    return folder.name.split("-")[1]


class Writer:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{time.time_ns()}-{os.getpid()}"
        self._is_broken = False
        self._lock = fork_safe(threading.Lock())

    def send(self, *record: object) -> bool:
        """False if the command will not get it."""
        with self._lock:
            if self._is_broken:
                return False
            try:
                # Opened each time, since the program may close descriptors and the command may have ended.
                with open(self._path, "ab") as file:
                    file.write(pickle.dumps(record))
            except OSError as error:
                self._give_up(error)
            return not self._is_broken

    def _give_up(self, error: OSError) -> None:
        self._is_broken = True
        with contextlib.suppress(OSError):
            self._path.with_suffix(".lost").touch()  # An empty file fits even on a full disk.
        reason = error.strerror if self._path.parent.exists() else "the command has ended"
        say(f"jumar: process {os.getpid()} cannot add to the results of `jumar {tool_of(self._path.parent)}`: {reason}")


def drain(folder: Path) -> Iterator[tuple[Any, ...]]:
    """The records of one process after another. The folder is removed, so a child that comes later knows it."""
    try:
        closed = folder.rename(folder.with_suffix(".closed"))
    except OSError:
        yield LOST
        return
    try:
        for path in sorted(closed.iterdir()):
            yield from [LOST] if path.suffix == ".lost" else _records_in(path)
    finally:
        shutil.rmtree(closed, ignore_errors=True)


def _records_in(path: Path) -> Iterator[tuple[Any, ...]]:
    with open(path, "rb") as file:
        while file.peek(1):
            try:
                yield pickle.load(file)
            except (EOFError, pickle.UnpicklingError):
                return  # The child was killed as it wrote. Its launch has no end, and so counts as cut short.
