"""How a front end tells the debugger what the user's names stand for.

A name's *description* is a `Value`, a `Ref`, a `Shown`, a list, tuple or dict of descriptions, or a Python constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from jumar.ir.values import Const, Ref, Value


@dataclass(frozen=True, eq=False)
class Shown:
    """What `show(core, *values)` makes of the values of its `parts`. `core` is a `jumar.debugger.values.Reader`."""

    show: Callable[..., Any]
    parts: tuple[Any, ...] = ()


def leaves_of(description: Any) -> Iterator[Value | Ref]:
    """What is only known at run time."""
    if isinstance(description, Value | Ref):
        if not isinstance(description, Const):
            yield description
    elif isinstance(description, Shown):
        yield from leaves_of(description.parts)
    elif type(description) in (list, tuple, dict):
        for part in description.values() if isinstance(description, dict) else description:
            yield from leaves_of(part)
