"""The text of the user's files as the program loaded them, so that saving an edit changes nothing that is running.

Python keeps no source, and `linecache` reads whatever is on disk when it is asked. So each of the user's modules is
read here as it is imported. Installed packages are read when they first define a kernel.
"""

from __future__ import annotations

import contextlib
import functools
import io
import linecache
import os
import re
import sys
import time
import tokenize
import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from importlib.machinery import PathFinder
from types import CodeType, FrameType, FunctionType, ModuleType

_BEGAN = time.time()
_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_NOT_THE_USERS = tuple(
    folder + os.sep for folder in (os.path.dirname(os.__file__), f"{_OURS}{os.sep}jumar", f"{_OURS}{os.sep}asc")
)

_versions: dict[str, list[bytes]] = {}
"""What each file has held when it was loaded. The one that is running comes first."""
_runs: dict[str, CodeType] = {}
"""The code of each file's top level, when that was last seen defining a kernel."""
_from_elsewhere: dict[str, list[str]] = {}
"""The files that another process ran."""


def watch() -> None:
    """Keep the user's modules that are loaded, and from now on each one that is imported."""
    if _watcher in sys.meta_path:
        return
    sys.meta_path.insert(0, _watcher)
    # By `vars`, since asking a lazy module for an attribute loads it.
    loaded = [vars(module).get("__file__") for module in sys.modules.copy().values() if type(module) is ModuleType]
    for file in {*loaded, *(frame.f_code.co_filename for frame in _frames())}:
        if isinstance(file, str) and file not in _versions:
            _keep_if_users(file)


def keep(file: str, data: bytes) -> None:
    """Note that this version of a file is the one that runs now."""
    _versions[file] = [data, *(other for other in _versions.get(file, ()) if other != data)]


def line(file: str, number: int) -> str:
    """Empty if there is no such line."""
    lines = _lines(file)
    return lines[number - 1] if 1 <= number <= len(lines) else ""


def cell_of(file: str) -> str:
    """The notebook's name for the cell that a file stands for, such as `Cell In[3]`. Empty for any other file."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and (name := shell.compile.format_code_name(file)):
        return " ".join(name)
    number = re.match(r"<ipython-input-(\d+)", file)
    return f"Cell In[{number[1]}]" if number else ""


def place(file: str, number: int, is_short: bool = False) -> str:
    """How a report names a line. A short name has no folder."""
    if cell := cell_of(file):
        return f"{cell}, line {number}"
    return f"{os.path.basename(file) if is_short else file}:{number}"


def name_of(file: str) -> str:
    return cell_of(file) or os.path.basename(file)


def export(files: Iterable[str]) -> dict[str, list[str]]:
    """What `adopt` needs so that another process quotes these files as this one does."""
    return {file: _lines(file) for file in set(files)}


def adopt(exported: dict[str, list[str]]) -> None:
    _from_elsewhere.update(exported)


def lines_of(function: FunctionType | CodeType) -> list[str] | None:
    """Its file as it was when it was compiled, or None if the file has changed since and that text is lost."""
    code = function if isinstance(function, CodeType) else function.__code__
    file, namespace = code.co_filename, getattr(function, "__globals__", {})
    on_disk = _read(file)
    is_cell = linecache.cache.get(file, ())[1:2] == (None,)  # A notebook registers each cell with no time stamp.
    if is_cell or (on_disk is None and file not in _versions):
        return linecache.getlines(file, namespace)
    known, runs_again = _versions.get(file, []), _is_run_again(file)
    if known == [on_disk]:
        return _decoded(known[0])
    now = [] if on_disk is None else [on_disk]
    candidates = now + known if runs_again else known + now
    found = (
        next((data for data in candidates if _outline(code) in _outlines(data)), None) if _may_differ(file) else None
    )
    if found is None:
        # pytest rewrites a function that asserts, which then matches no text.
        if _may_differ(file) and not known and not runs_again and "@pytest_ar" not in {*namespace, *code.co_names}:
            return None
        found = candidates[0]
    keep(file, found)
    return _decoded(found)


def _may_differ(file: str) -> bool:
    return file in _versions or os.stat(file).st_mtime > _BEGAN


def _is_run_again(file: str) -> bool:
    """Whether the top level of this file is running anew, as after `runpy.run_path` or a notebook's `%run`."""
    for frame in _frames():
        code = frame.f_code
        if code.co_name == "<module>" and code.co_filename == file:
            earlier, _runs[file] = _runs.get(file, code), code
            return earlier is not code
    return False


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def _outline(code: CodeType) -> Hashable:
    """Equal for two compilations of the same text at the same line."""
    constants = tuple(map(_constant, code.co_consts))
    return code.co_firstlineno, code.co_name, code.co_code, code.co_names, code.co_varnames, constants


def _constant(value: object) -> Hashable:
    return _outline(value) if isinstance(value, CodeType) else value if isinstance(value, frozenset) else repr(value)


@functools.lru_cache(maxsize=8)
def _outlines(data: bytes) -> frozenset[Hashable]:
    try:
        with warnings.catch_warnings(action="ignore"):
            codes = [compile(data, "", "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return frozenset()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return frozenset(map(_outline, codes))


def _lines(file: str) -> list[str]:
    if file in _versions:
        return _decoded(_versions[file][0])
    return _from_elsewhere.get(file) or linecache.getlines(file)


@functools.lru_cache(maxsize=256)
def _decoded(data: bytes) -> list[str]:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    except SyntaxError:  # C++, to which a comment is any bytes
        encoding = "utf-8-sig"
    lines = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").readlines()
    return [text if text.endswith("\n") else text + "\n" for text in lines]


def _read(file: str) -> bytes | None:
    if os.path.isfile(file):  # Reading a script that came through a pipe would wait.
        with contextlib.suppress(OSError), open(file, "rb") as stream:
            return stream.read()
    return None


def _is_users(path: str) -> bool:
    return not (path.startswith(_NOT_THE_USERS) or "site-packages" in path or "dist-packages" in path)


def _keep_if_users(file: str) -> None:
    if file.endswith(".py") and _is_users(file) and (data := _read(file)) is not None:
        keep(file, data)


class _Watcher:
    """Looks at each import, and leaves it to the finders that follow."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        folders = [folder for folder in (sys.path if path is None else path) if _is_users(f"{folder}{os.sep}")]
        # Only the last part of the name, or a namespace package would look for a parent that may not be imported.
        spec = PathFinder.find_spec(name.rpartition(".")[2], folders) if folders else None
        if spec is not None and spec.origin is not None:
            _keep_if_users(spec.origin)


_watcher = _Watcher()
