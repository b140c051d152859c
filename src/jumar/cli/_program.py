"""Runs the user's script or module in this process, as `python` would. A native program is served from it."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import os
import pkgutil
import runpy
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

import click

from jumar import sources
from jumar.activation import activate
from jumar.cli import _native
from jumar.cli._stopping import Stopping
from jumar.cli._tracebacks import show
from jumar.output import say

_INTERRUPTED = 130


@dataclass(frozen=True)
class Program:
    target: str
    args: tuple[str, ...]
    is_module: bool
    compiler_flags: tuple[str, ...] = ()

    def run(self) -> int:
        """The exit status. An uncaught exception is shown and not raised, so that the command can still report."""
        return self._run(is_terminated=lambda: False)

    def run_and_report(self, report: Callable[[int], int]) -> int:
        """`report` takes the program's exit status and returns the command's. It is called after SIGTERM too."""
        pid, stopping = os.getpid(), Stopping(report)
        try:
            status = self._run(lambda: stopping.is_terminated)
        except KeyboardInterrupt:
            status = _INTERRUPTED
        # A child of `os.fork` comes back here as well.
        return stopping.finish(status) if os.getpid() == pid else status

    def _run(self, is_terminated: Callable[[], bool]) -> int:
        activate()
        if not self.is_module and _native.is_native(self.target):
            return self._run_native()
        sources.watch()
        sys.argv = [self.target, *self.args]
        earlier_threads, status = set(threading.enumerate()), self._run_main_thread()
        try:
            if not is_terminated():
                _wait_for_the_rest(earlier_threads)
        except KeyboardInterrupt:
            return _INTERRUPTED
        return status

    def _run_native(self) -> int:
        try:
            return _native.run(self.target, self.args, self.compiler_flags)
        except KeyboardInterrupt as interrupt:
            for note in getattr(interrupt, "__notes__", ()):
                say(note)
            return _INTERRUPTED

    def _run_main_thread(self) -> int:
        try:
            self._execute()
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return request.code or 0
            say(request.code)
            return 1
        except BaseException as error:
            frames = _below_runner(error.__traceback__)
            if frames is None and isinstance(error, ImportError | OSError):
                raise click.UsageError(f"cannot run {self.target!r}: {error}") from None
            if isinstance(error, ModuleNotFoundError) and error.name in ("tilelang", "torch"):
                error.add_note("TileLang and PyTorch come with Jumar's extra: pip install 'jumar[tile]'")
            with contextlib.suppress(OSError, ValueError):  # Standard error is closed.
                show(error.with_traceback(frames))
            return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
        return 0

    def _execute(self) -> None:
        if self.is_module:
            _search_first(os.getcwd())
            runpy.run_module(self.target, run_name="__main__", alter_sys=True)
            return
        # Kernels are compiled from their source, which a relative name would lose after a change of directory.
        path = os.path.abspath(self.target)
        if pkgutil.get_importer(path) is not None:
            runpy.run_path(path, run_name="__main__")
            return
        _search_first(os.path.dirname(os.path.realpath(path)))
        loader = SourceFileLoader("__main__", path)
        text = loader.get_data(path)
        sources.keep(path, text)
        code = compile(text, path, "exec", dont_inherit=True)
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
        exec(code, vars(main))


def _wait_for_the_rest(earlier_threads: set[threading.Thread]) -> None:
    """Threads and child processes may still launch kernels, so wait for them as Python does at exit.

    Nothing public does that. A join never ends for an idle executor, a thread that joins this one, or a manager's
    process, and a function of our own in `atexit` is too late to set the status.
    """
    if any(not thread.daemon for thread in set(threading.enumerate()) - earlier_threads):
        threading._shutdown()  # type: ignore[attr-defined]
    multiprocessing = sys.modules.get("multiprocessing.process")
    if multiprocessing and any(not child.daemon for child in multiprocessing.active_children()):
        atexit._run_exitfuncs()


def _search_first(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _below_runner(frames: TracebackType | None) -> TracebackType | None:
    while frames is not None and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return frames
