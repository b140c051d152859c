"""Runs the user's script or module in this process, as `python` would."""

from __future__ import annotations

import builtins
import os
import pkgutil
import runpy
import sys
import threading
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

import click

from jumar.activation import activate
from jumar.cli import _ranks
from jumar.cli._tracebacks import show

_INTERRUPTED = 130


@dataclass(frozen=True)
class Program:
    target: str
    args: tuple[str, ...]
    is_module: bool

    def run(self) -> int:
        """The exit status. An uncaught exception is shown and not raised, so that the command can still report."""
        activate()
        sys.argv = [self.target, *self.args]
        earlier_threads, status = set(threading.enumerate()), self._run_main_thread()
        try:
            if any(not thread.daemon for thread in set(threading.enumerate()) - earlier_threads):
                # They may still launch kernels, so wait as Python does at exit. Nothing public does: a join never ends
                # for an idle executor or a thread that joins this one, and `atexit` is too late to set the status.
                threading._shutdown()  # type: ignore[attr-defined]
        except KeyboardInterrupt:
            return _INTERRUPTED
        return status

    def run_for_report(self) -> int:
        """`run`, for a command that has its report still to write when the program ends."""
        if _ranks.torchrun_rank() is None:
            return self.run()
        _ranks.interrupt_when_stopped()
        try:
            return self.run()
        finally:
            _ranks.finish_when_stopped()

    def _run_main_thread(self) -> int:
        try:
            self._execute()
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return request.code or 0
            print(request.code, file=sys.stderr)
            return 1
        except BaseException as error:
            frames = _below_runner(error.__traceback__)
            if frames is None and isinstance(error, ImportError | OSError):
                raise click.UsageError(f"cannot run {self.target!r}: {error}") from None
            if isinstance(error, ModuleNotFoundError) and error.name in ("tilelang", "torch"):
                error.add_note("TileLang and PyTorch come with Jumar's extra: pip install 'jumar[tile]'")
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
        code = compile(loader.get_data(path), path, "exec", dont_inherit=True)
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
        exec(code, vars(main))


def _search_first(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _below_runner(frames: TracebackType | None) -> TracebackType | None:
    while frames is not None and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return frames
