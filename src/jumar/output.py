"""Writes the files that users ask for, whole or not at all, and the messages of the commands."""

from __future__ import annotations

import contextlib
import html
import os
import shutil
import sys
import threading
from pathlib import Path


def save(path: str | os.PathLike[str], content: str | bytes) -> None:
    """If this raises, the file is as it was. A link stays a link, and a file keeps its permissions."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    if os.path.exists(path) and not _can_replace(target):
        Path(path).write_bytes(data)
        return
    draft = target.with_name(f".jumar.{os.getpid()}.{threading.get_ident()}.partial")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _can_replace(target: Path) -> bool:
    """Not a pipe or a device, a file that is read-only or in a read-only folder, or the file behind /dev/stdout."""
    if not (target.is_file() and os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
        return False
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            if os.path.samestat(target.stat(), os.fstat(descriptor)):
                return False
    return True


def say(message: object) -> None:
    """Print to standard error. If nobody reads that any more, as after `| head`, carry on."""
    try:
        print(message, file=sys.stderr, flush=True)
    except ValueError:  # The program closed `sys.stderr`, which leaves the descriptor open.
        with contextlib.suppress(OSError):
            os.write(2, f"{message}\n".encode(errors="backslashreplace"))
    except OSError:
        # Python would otherwise fail again as it flushes at exit, and change the exit status to 120.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)


class Shown:
    """A result that shows its text when it is the value of a notebook's cell, or of a line at Python's prompt."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"
