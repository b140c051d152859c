"""One name for a file that clang may have reached in several ways."""

import os
from collections.abc import Callable
from functools import cache


def resolver() -> Callable[[str], str]:
    """`realpath`, for many files at one time. It looks at each folder once."""

    @cache
    def resolved(path: str) -> str:
        folder, name = os.path.split(path)
        if folder in ("", path):
            return os.path.realpath(path)
        joined = os.path.normpath(os.path.join(resolved(folder), name))
        return os.path.realpath(joined) if os.path.islink(joined) else joined

    return resolved


def normalized(path: str, resolved: Callable[[str], str] = os.path.realpath) -> str:
    """Absolute, and without `..`. Links stay as the user wrote them, unless a `..` leads out of one."""
    before, dots, after = path.rpartition("/../")
    return os.path.abspath(os.path.join(resolved(before + dots), after.lstrip("/")) if dots else path)
