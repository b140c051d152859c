"""How a front end tells the debugger what the user's names stand for.

A name's *description* is a `Value`, a `Ref`, a `Shown`, a list, tuple or dict of descriptions, or a Python constant.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jumar.ir.values import Const, Ref, Value


@dataclass(frozen=True, eq=False)
class Shown:
    """What `show(core, *values)` makes of the values of its `parts`. `core` is a `jumar.debugger.values.Reader`."""

    show: Callable[..., Any]
    parts: tuple[Any, ...] = ()


def leaves_of(description: Any) -> list[Value | Ref]:
    """What is only known at run time, each once."""
    seen: dict[Shown | Value | Ref, None] = {}

    def visit(part: Any) -> None:
        if isinstance(part, Shown | Value | Ref):
            if part not in seen:
                seen[part] = None
                visit(part.parts if isinstance(part, Shown) else None)
        elif type(part) in (list, tuple, dict):
            for item in part.values() if isinstance(part, dict) else part:
                visit(item)

    visit(description)
    return [part for part in seen if not isinstance(part, Shown | Const)]
