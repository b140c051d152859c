"""The kernel that is being traced, as far as the language's functions need to know it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

from jumar import ir

if TYPE_CHECKING:
    from asc.runtime.compiler import CompileOptions


@dataclass
class Trace:
    """One pass over a kernel's source. A call may add to what the kernel needs."""

    options: CompileOptions
    body: ir.Block = field(default_factory=list)
    """The kernel's outermost block. A loop, a branch or a helper joins it when it ends."""
    defines: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)
    """Ascend C that goes between the includes and the kernel. In these three lists, a repeat is emitted once."""
    replaced: dict[ir.Ref, ir.Ref] = field(default_factory=dict)
    """The variable that a tensor got when it was bound to another dtype or memory, and the one that it had."""
    objects: dict[Any, Any] = field(default_factory=dict)
    """What a kernel has one of, such as its pipe, under a key of the owner's choice."""


@dataclass(frozen=True)
class RuntimeLoop:
    """`with RuntimeLoop(test) as count:` repeats its body while `test()` holds, and counts from 0.

    As a condition or as a statement, it calls `test()` once.
    """

    test: Callable[[], ir.Value]

    def __iter__(self) -> NoReturn:
        raise TypeError("this call makes a loop of its own; write 'with ... as count:' in place of 'for'")


class _Current(threading.local):
    trace: Trace | None = None


_current = _Current()


def in_kernel() -> bool:
    return _current.trace is not None


def require_kernel(name: str) -> Trace:
    if _current.trace is None:
        raise RuntimeError(f"{name} can only be used inside a kernel; call it from a function with @asc.jit")
    return _current.trace


@contextmanager
def tracing(trace: Trace) -> Iterator[Trace]:
    outer, _current.trace = _current.trace, trace
    try:
        yield trace
    finally:
        _current.trace = outer
