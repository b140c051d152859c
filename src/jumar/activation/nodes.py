"""Shows the driver's device nodes to Python's file queries, since libraries look for them to find a card.

`os.path`, `glob` and `pathlib` rest on the five functions of `os` that are wrapped here. Nothing is created in /dev.
A node answers a query as /dev/null does: a character device that anyone may read and write. It cannot be opened.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every child process.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

NODES = ("davinci0", "davinci_manager", "devmm_svm", "hisi_hdc")
_FOLDER = "/dev"


def show() -> None:
    wrappers = {"stat": _Stat, "lstat": _Stat, "access": _Access, "listdir": _Listdir, "scandir": _Scandir}
    # From Python 3.13 on, pathlib's `glob` goes through a class that keeps the functions it found on import.
    globber = getattr(sys.modules.get("glob"), "_StringGlobber", None)
    for name, kind in wrappers.items():
        real = getattr(os, name)
        wrapper: Any = kind(name, real)
        setattr(os, name, wrapper)
        if getattr(globber, name, None) is real:
            setattr(globber, name, wrapper)
        # shutil asks these sets what a function can do.
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if real in able:
                able.add(wrapper)


def _is_in_folder(path: Any, names: tuple[str, ...]) -> bool:
    """Whether `path` is one of these names in /dev. The empty name is /dev itself."""
    if isinstance(path, int):
        return False
    text = os.fsdecode(path)
    return text.startswith("/") and "/" + os.path.normpath(text).lstrip("/") in (
        f"{_FOLDER}/{name}".rstrip("/") for name in names
    )


def _is_node(path: Any) -> bool:
    return not isinstance(path, int) and os.fsdecode(path).endswith(NODES) and _is_in_folder(path, NODES)


def _is_folder(path: Any) -> bool:
    return path is not None and _is_in_folder(path, ("",))


def _missing(folder: Any, names: list[Any]) -> list[Any]:
    """The nodes that a real driver has not made, as bytes if the folder was named in bytes."""
    spell: Any = os.fsencode if isinstance(os.fspath(folder), bytes) else str
    return [spell(node) for node in NODES if spell(node) not in names]


class _Query:
    """An object and not a function, so that like a built-in it does not become a method when a class holds it."""

    def __init__(self, name: str, real: Callable[..., Any]) -> None:
        self.__wrapped__, self.__doc__ = real, real.__doc__
        self.__module__, self.__name__, self.__qualname__ = "os", name, name

    def __reduce__(self) -> str:
        return self.__name__


class _Stat(_Query):
    def __call__(self, path: Any, **options: Any) -> os.stat_result:
        try:
            return self.__wrapped__(path, **options)
        except FileNotFoundError:
            if not _is_node(path):
                raise
        return self.__wrapped__(os.devnull)


class _Access(_Query):
    def __call__(self, path: Any, mode: int, **options: Any) -> bool:
        return self.__wrapped__(path, mode, **options) or (_is_node(path) and self.__wrapped__(os.devnull, mode))


class _Listdir(_Query):
    def __call__(self, path: Any = None) -> list[Any]:
        names = self.__wrapped__(path)
        return names + _missing(path, names) if _is_folder(path) else names


class _Scandir(_Query):
    def __call__(self, path: Any = None) -> Any:
        entries = self.__wrapped__(path)
        if not _is_folder(path):
            return entries
        real = list(entries)
        return _Entries(real + [_Entry(path, name) for name in _missing(path, [entry.name for entry in real])])


class _Entries:
    def __init__(self, entries: list[Any]) -> None:
        self._rest = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._rest)

    def __enter__(self) -> _Entries:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._rest = iter(())


class _Entry:
    """An `os.DirEntry`, which Python code cannot make."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)

    def inode(self) -> int:
        return self.stat().st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return False

    is_file = is_symlink = is_junction = is_dir
