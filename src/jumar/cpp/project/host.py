"""The process in which a project's host code runs. It stays between calls, and a new one follows a crash."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
import weakref
from pathlib import Path
from typing import Any

from jumar import locks
from jumar.chips import Chip
from jumar.cpp.host.api.session import Session
from jumar.cpp.host.run import lines
from jumar.cpp.host.run.processes import OtherProcess
from jumar.cpp.project.folder import family_of
from jumar.errors import bad_argument

_CRASH_FRAMES = 8
_LONGEST_LOG = 1 << 20
_USUAL_ANSWER = 400
"""In bytes. Python allocates an object this small quickly."""
_EAGER_POLLS = 50
_NULL_PAGE = 4096
_NULL_HINT = (
    "it followed a null pointer. The context gives one for an optional input that is absent, for an index that is too "
    "large, and for the data of an input that is not declared with ValueDepend"
)


class _Session(Session):
    """The tilers' state. The chip is the operator's, whichever one is chosen later."""

    def __init__(self, process: OtherProcess, chip: Chip) -> None:
        super().__init__(process)
        self._chip = chip

    @property
    def chip(self) -> Chip:
        return self._chip


def _end(owner: int, child: subprocess.Popen[bytes], folder: tempfile.TemporaryDirectory[str], *files: Any) -> None:
    for file in files:
        file.close()
    if owner == os.getpid():
        child.kill()
        child.wait()
        folder.cleanup()


class _Process:
    """Calls go over one socket. Over the other it asks for what a tiler would do, as a whole program does."""

    def __init__(self, executable: bytes, chip: Chip) -> None:
        self.owner, self.crash = os.getpid(), ""
        folder = tempfile.TemporaryDirectory(prefix="jumar-")
        (path := Path(folder.name, "op_host")).write_bytes(executable)
        path.chmod(0o700)
        self._log = open(Path(folder.name, "log"), "a+b", buffering=0)  # noqa: SIM115
        (self._calls, their_calls), (channel, their_channel) = socket.socketpair(), socket.socketpair()
        with their_calls, their_channel:
            self._child = subprocess.Popen(
                [path, str(their_calls.fileno()), chip.name, family_of(chip.arch)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=os.environ | {"JUMAR_CHANNEL": f"{their_channel.fileno()},{self.owner}"},
                pass_fds=[their_calls.fileno(), their_channel.fileno()],
                start_new_session=True,  # Ctrl-C is for Python.
            )
        self.end = weakref.finalize(self, _end, self.owner, self._child, folder, self._calls, channel, self._log)
        self._requests = OtherProcess(channel)
        self._session = _Session(self._requests, chip)
        self._poller, self._channel = select.poll(), channel.fileno()
        for each in (self._calls, channel):
            self._poller.register(each, select.POLLIN)

    def exchange(self, question: bytes) -> bytes:
        """Raises `ConnectionError` if the process ends instead."""
        self._calls.sendall(question, socket.MSG_NOSIGNAL)
        while self._channel in self._ready():
            request = self._requests.next_request()
            self._requests.reply(self._served(request.name, request.words))
        data = self._calls.recv(_USUAL_ANSWER)
        while len(data) < 8 + int.from_bytes(data[:8], "little"):
            if not (more := self._calls.recv(1 << 16)):
                raise ConnectionError("the process has ended")
            data += more
        return data[8:]

    def _ready(self) -> dict[int, int]:
        """Most answers come sooner than this thread could sleep and wake."""
        for _ in range(_EAGER_POLLS):
            if ready := self._poller.poll(0):
                return dict(ready)
            os.sched_yield()
        return dict(self._poller.poll())

    def take_log(self) -> str:
        """What it has printed since the last time."""
        if not (size := self._log.seek(0, os.SEEK_END)):
            return ""
        text = os.pread(self._log.fileno(), _LONGEST_LOG, max(size - _LONGEST_LOG, 0))
        self._log.truncate(0)
        return text.decode(errors="replace")

    def cause_of_end(self) -> str:
        status = self._child.wait()
        return self.crash or (_crash(-status) if status < 0 else f"ended its process, with status {status}")

    def _served(self, name: str, words: list[int]) -> int:
        from jumar.cpp.host.api import tilers

        if name == "crash":
            self._note_crash(*words)
        if name in ("connect", "crash"):
            return 0
        if name != "copy" and name not in tilers.served():
            self._log.write(f"[ERROR] an operator's host code cannot call {name} here\n".encode())
            return -1
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = tilers.call(self._session, name, words)
        for each in caught or ():
            self._log.write(f"[ERROR] {name.partition('#')[0]}: {each.message}\n".encode())
        return result

    def _note_crash(self, pid: int, number: int, code: int, address: int, registers: int, nbytes: int) -> None:
        words, frames = self._requests.words(registers, nbytes // 8), self._requests.frames()
        # Every frame holds a return address, but for the one that the signal interrupted.
        places = lines.quoted(pid, [frame - (frame not in words) for frame in frames], _CRASH_FRAMES)
        is_null = number == signal.SIGSEGV and code == 1 and 0 <= address < _NULL_PAGE
        self.crash = "\n".join([_crash(number), *places, *[f"  hint: {_NULL_HINT}"] * is_null])


def _crash(number: int) -> str:
    if number == signal.SIGFPE:
        return "divided by zero (SIGFPE)"
    return f"crashed: {signal.strsignal(number)} ({signal.Signals(number).name})"


def with_log(message: str, log: str) -> Exception:
    logged = "\n".join(["\nIt logged:", *(f"  {line}" for line in log.splitlines())]) if log else ""
    return bad_argument(RuntimeError(message + logged))


class Host:
    def __init__(self, name: str, executable: bytes, chip: Chip) -> None:
        self._executable, self._chip = executable, chip
        self._turn = locks.fork_safe(threading.Lock())
        self._process: _Process | None = None
        described, log = self.exchange(name, b"")
        sys.stdout.write(log)
        self.operators, self.tilings, self.key_layouts = json.loads(os.fsdecode(described), strict=False)

    def exchange(self, name: str, question: bytes) -> tuple[bytes, str]:
        """The answer, and what was printed meanwhile. The answer to no question is what the project declares."""
        with self._turn:
            process, self._process = self._process, None
            is_new = process is None or process.owner != os.getpid()
            if process is None or is_new:
                process = _Process(self._executable, self._chip)
            try:
                answer = process.exchange(b"") if is_new else b""
                answer = process.exchange(question) if question else answer
            except ConnectionError:
                error = with_log(f"the host code of {name} {process.cause_of_end()}", process.take_log())
                process.end()
                raise error from None
            except BaseException:
                process.end()
                raise
            self._process = process
            return answer, process.take_log()
