"""Shows a program's uncaught exception. A fault in a kernel is the user's, so it comes with their frames only."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from traceback import TracebackException

from jumar.errors import CompileError, KernelError

_TOOLCHAIN = ("jumar", "asc", "tilelang", "torch")


def show(error: BaseException) -> None:
    if not _is_about_kernel(error) or sys.excepthook is not sys.__excepthook__:
        sys.excepthook(type(error), error, error.__traceback__)
        return
    folders = tuple(
        f"{Path(file).parent}{os.sep}"
        for name in _TOOLCHAIN
        if (file := getattr(sys.modules.get(name), "__file__", None))
    )
    report = TracebackException.from_exception(error)
    _keep_users_frames(report, folders)
    print("".join(report.format()), end="", file=sys.stderr)


def _is_about_kernel(error: BaseException) -> bool:
    # By name, since a program that never imported `asc` should not pay for it here.
    return isinstance(error, KernelError | CompileError) or any(
        kind.__name__ == "CodegenError" for kind in type(error).__mro__
    )


def _keep_users_frames(report: TracebackException, toolchain: tuple[str, ...]) -> None:
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(toolchain)]
    for link in ("__cause__", "__context__"):
        earlier = getattr(report, link)
        if earlier is not None:
            _keep_users_frames(earlier, toolchain)
            if not earlier.stack:
                setattr(report, link, None)
