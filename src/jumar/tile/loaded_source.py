"""What TileLang gets in place of `inspect`, so that it parses a function's text as the program loaded it."""

from __future__ import annotations

import inspect
from types import CodeType, FunctionType
from typing import Any

from jumar import sources


def getsourcelines(thing: Any) -> tuple[list[str], int]:
    function = inspect.unwrap(thing.__func__ if inspect.ismethod(thing) else thing)
    if not isinstance(function, FunctionType | CodeType):
        return inspect.getsourcelines(thing)
    code = function if isinstance(function, CodeType) else function.__code__
    lines = sources.lines_of(function)
    if lines is None:
        raise OSError(f"{code.co_filename} has changed since Python loaded {code.co_name}; run the program again")
    if code.co_firstlineno > len(lines):
        return inspect.getsourcelines(thing)
    return inspect.getblock(lines[code.co_firstlineno - 1 :]), code.co_firstlineno


def getsource(thing: Any) -> str:
    return "".join(getsourcelines(thing)[0])


def __getattr__(name: str) -> Any:
    return getattr(inspect, name)
