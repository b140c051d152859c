"""The Python functions that compiled code may ask the host to run, by number. See `run.services`."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

by_number: dict[int, Callable[..., Any]] = {}


def number_of(handler: Callable[..., Any]) -> int:
    """The same in every process where that is possible, since it is part of the cached code."""
    number = zlib.crc32(getattr(handler, "__qualname__", repr(handler)).encode()) + 1
    while by_number.setdefault(number, handler) != handler:
        number += 1
    return number
