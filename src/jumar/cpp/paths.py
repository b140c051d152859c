"""One name for a file that clang may have reached in several ways."""

import os


def normalized(path: str) -> str:
    """Absolute, and without `..`. Links stay as the user wrote them, unless a `..` leads out of one."""
    before, dots, after = path.rpartition("/../")
    return os.path.abspath(os.path.join(os.path.realpath(before + dots), after.lstrip("/")) if dots else path)
