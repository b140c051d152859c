"""Answers a program's requests. An executable that runs by itself starts this file, with a socket as its input."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from jumar import __version__, settings
from jumar.cpp.grids import BlockShape, Grid
from jumar.cpp.host.api import acl
from jumar.cpp.host.api.memory import is_on_device
from jumar.cpp.host.api.session import Session, Stream, Thread
from jumar.cpp.host.api.status import AclError, Status
from jumar.cpp.host.run import lines
from jumar.cpp.host.run.launches import Launches, status_of
from jumar.cpp.host.run.processes import REQUEST, OtherProcess, Process, Request, ThisProcess
from jumar.cpp.host.targets import chip_for
from jumar.cpp.kernel import Kernel
from jumar.errors import KernelError
from jumar.output import say
from jumar.sim import registry

_Bound = tuple[Kernel, list[Any]]
"""A kernel and its arguments."""
_CRASH_FRAMES = 8
_SI_KERNEL = 0x80
"""x86-64 gives this code, and no address, for an address that no process can have."""


class Server:
    def __init__(self, process: Process) -> None:
        self.process, self.session = process, Session(process)
        self.has_failed = False
        """A kernel faulted or could not be launched."""
        self.has_reported_crash = False
        self._pid, self._launches = 0, Launches(self.session)
        self._prepared: dict[Thread, _Bound | Exception] = {}
        self._shown: set[tuple[object, ...]] = set()
        self._own: dict[str, Callable[..., int | None]] = {
            "connect": self._connect,
            "crash": self._report_crash,
            "prepare": self._prepare,
            "launch": self._launch_prepared,
            "launch_threads": self._launch_threads,
            "launch_list": self._launch_list,
        }

    def serve(self) -> None:
        """Until the program ends."""
        assert isinstance(self.process, OtherProcess)
        with contextlib.suppress(ConnectionError):
            while True:
                self.process.reply(self.answer(self.process.next_request()))
        if self._prepared and not self.has_reported_crash:
            self._refuse_plain_call()

    def answer(self, request: Request) -> int:
        self.session.thread = self.session.threads[request.thread]
        if request.name in self._own:
            return self._own[request.name](*request.words) or 0
        if request.name in acl.FUNCTIONS:
            return self._call_acl(request.name, request.words)
        return self._call_tiler(request.name, request.words)

    def _connect(self, pid: int, npu_arch: int, version: int) -> int:
        self._pid = pid
        try:
            if (built_by := self.process.text(version)) != __version__:
                raise ValueError(f"this program was built by Jumar {built_by}; build it again for {__version__}")
            chip = chip_for(npu_arch) if npu_arch else self.session.chip
        except ValueError as error:
            say(f"jumar: {error}")
            return 1
        self.session.default_chip = chip.name
        if not self.session.shares_device:
            settings.choices.option_chip = chip.name  # for the planners
        return 0

    def _call_acl(self, name: str, words: list[int]) -> int:
        function = acl.FUNCTIONS[name]
        if function.declaration.result == "const char*":
            text = str(function.body(self.session)).encode(errors="replace")[: acl.TEXT_BYTES - 1]
            self.process.write(words[0], text + b"\0")
            return len(text)
        try:
            return int(function.body(self.session, *words) or 0)
        except _ShownFault as error:
            return self._remember(error)
        except AclError as error:
            self._warn(f"{name} returns ACL_ERROR_{error.status.name} ({error.status:d})", str(error))
            return self._remember(error)

    def _call_tiler(self, name: str, words: list[int]) -> int:
        from jumar.cpp.host.api import tilers

        with warnings.catch_warnings(record=True, action="always") as caught:
            result = tilers.call(self.session, name, words)
        for each in caught or ():
            self._warn(f"{name.partition('#')[0]} failed", str(each.message))
        return result

    def _remember(self, error: AclError) -> int:
        self.session.thread.last_status, self.session.thread.last_message = error.status, str(error)
        return error.status

    def _warn(self, what: str, why: str) -> None:
        """Programs seldom look at a status, so a failure is shown too, once for each place."""
        frames = self.process.frames()
        if (key := (what, *frames)) not in self._shown:
            self._shown.add(key)
            say("\n".join([f"jumar: {what}: {why}", *self._lines([frame - 1 for frame in frames], 1)]))

    def _lines(self, frames: list[int], most: int) -> list[str]:
        return lines.quoted(self._pid, frames, most)

    def _prepare(self, descriptor: int, slots: int) -> None:
        """The arguments are read now, because the stub's copies end with it."""
        if self.session.thread in self._prepared:
            self._refuse_plain_call()
        self._prepared[self.session.thread] = self._bound(descriptor, partial(self._launches.from_slots, address=slots))

    def _refuse_plain_call(self) -> None:
        self.has_failed = True
        say("jumar: host code called a kernel like a function, which runs nothing; launch it with <<<blocks>>>")

    def _bound(self, descriptor: int, read_arguments: Callable[[Kernel], list[Any]]) -> _Bound | Exception:
        try:
            kernel = self._launches.kernel(descriptor)
            return kernel, read_arguments(kernel)
        except (AclError, KernelError) as error:
            return error

    def _launch_threads(self, stream: int, dynamic_bytes: int, *counts: int) -> int:
        return self._launch_prepared(Grid(counts[:3], BlockShape(counts[3:], dynamic_bytes)), stream)

    def _launch_prepared(self, blocks: int | Grid, stream: int) -> int:
        no_kernel = AclError(Status.RT_PARAM_INVALID, "only a __global__ function can be launched")
        return self._submit(self._prepared.pop(self.session.thread, no_kernel), blocks, stream)

    def _launch_list(self, descriptor: int, blocks: int, stream: int, arguments: int, count: int) -> int:
        bound = self._bound(descriptor, partial(self._launches.from_list, address=arguments, count=count))
        return self._submit(bound, blocks, stream)

    def _submit(self, bound: _Bound | Exception, blocks: int | Grid, stream: int) -> int:
        name = "kernel" if isinstance(bound, Exception) else bound[0].name
        try:
            self.session.stream(stream).submit(name, partial(self._launch, bound, blocks))
        except AclError as error:
            self.has_failed = True
            self._warn(f"a launch fails with ACL_ERROR_{error.status.name} ({error.status:d})", str(error))
            return self._remember(error)
        return 0

    def _launch(self, bound: _Bound | Exception, blocks: int | Grid, stream: Stream) -> None:
        try:
            try:
                if isinstance(bound, Exception):
                    raise bound
                self._launches.launch(bound[0], blocks, bound[1])
            finally:
                _flush()
        except KernelError as error:
            self.has_failed = True
            stream.fault = stream.fault or _ShownFault(status_of(error), str(error))
            if (key := (error.kind, error.file, error.line)) not in self._shown:
                self._shown.add(key)
                say("\n".join([f"jumar: a kernel failed: {error}", *getattr(error, "__notes__", ())]))

    def _report_crash(self, pid: int, number: int, code: int, address: int, registers: int, nbytes: int) -> None:
        self._pid, self.has_reported_crash = pid, True
        words, frames = self.process.words(registers, nbytes // 8), self.process.frames()
        # Every frame holds a return address, but for the one that the signal interrupted.
        report = [
            crash_message(number),
            *self._lines([frame - (frame not in words) for frame in frames], _CRASH_FRAMES),
        ]
        suspects = words if code == _SI_KERNEL else [address]
        if number in (signal.SIGSEGV, signal.SIGBUS) and any(map(_is_device_pointer, suspects)):
            report.append("  hint: the host cannot follow a pointer from aclrtMalloc; copy the data with aclrtMemcpy")
        say("\n".join(report))


class _ShownFault(AclError):
    """A kernel's, which was shown when it happened."""


def _is_device_pointer(word: int) -> bool:
    allocation = registry.allocation(word >> registry.ID_SHIFT) if is_on_device(word) else None
    return allocation is not None and 0 <= word - allocation.address <= allocation.nbytes


def crash_message(number: int) -> str:
    return f"jumar: the program's own host code crashed: {signal.strsignal(number)} ({signal.Signals(number).name})"


def _flush() -> None:
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()


@cache
def _answerer() -> Any:
    """One for all the libraries in this process. It is kept, since they hold its address."""
    server, turn = Server(ThisProcess()), threading.RLock()
    server.session.shares_device = True

    def answer(address: int) -> int:
        try:
            with turn:
                return server.answer(Request.unpacked(ctypes.string_at(address, REQUEST.size)))
        except BaseException:  # It cannot pass through C.
            traceback.print_exc()
            return Status.INTERNAL_ERROR

    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(answer)


def attach(variable: int) -> None:
    """A library that Python has loaded calls this, to have a function's address put into its variable."""
    ctypes.c_void_p.from_address(variable).value = ctypes.cast(_answerer(), ctypes.c_void_p).value


def _end_with(channel: socket.socket) -> None:
    """Even in the middle of a kernel that never ends."""
    poller = select.poll()
    poller.register(channel, select.POLLRDHUP)
    poller.poll()
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The program decides what Ctrl-C does.
    channel = socket.socket(fileno=sys.stdin.fileno())
    threading.Thread(target=_end_with, args=[channel], daemon=True).start()
    Server(OtherProcess(channel)).serve()
    os._exit(0)


if __name__ == "__main__":
    main()
