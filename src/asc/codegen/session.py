"""What the tracers of a kernel and of its helpers share during one pass."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from asc.codegen.dependencies import Dependencies
from asc.codegen.errors import Mistake
from asc.codegen.slots import Lessons
from asc.language.core.ir_value import describe
from jumar import ir

MAX_STATEMENTS = 20_000
MAX_HELPER_DEPTH = 32


class Session:
    def __init__(self, lessons: Lessons, capture_exceptions: bool) -> None:
        self.lessons = lessons
        self.capture_exceptions = capture_exceptions
        self.dependencies = Dependencies()
        self.region = self.outermost = object()
        """The innermost branch or loop that is only decided at run time."""
        self._statements = 0
        self._made_in: dict[int, tuple[Any, object]] = {}

    def count_statement(self) -> None:
        self._statements += 1
        if self._statements > MAX_STATEMENTS:
            hint = "write the long loop with range(), which stays a loop, instead of asc.static_range()"
            raise Mistake(f"the kernel unrolls to more than {MAX_STATEMENTS} statements", hint)

    @contextmanager
    def runtime_block(self) -> Iterator[ir.Block]:
        """Trace into a new block, which may run any number of times."""
        outer, self.region = self.region, object()
        try:
            with ir.into([]) as block:
                yield block
        finally:
            self.region = outer

    def made(self, thing: Any) -> Any:
        if not self.dependencies.is_outside(thing):
            self._made_in.setdefault(id(thing), (thing, self.region))
        return thing

    def will_change(self, thing: Any) -> None:
        """A Python object changes once, at compile time, so the change must not depend on the kernel's path."""
        _, region = self._made_in.get(id(thing), (None, None))
        if region is None:
            raise Mistake(f"a kernel cannot change {describe(thing)} that was made outside it", "change a copy")
        if region is not self.region:
            hint = "use asc.array, a Struct or plain variables for what changes at run time"
            raise Mistake(
                f"{describe(thing)} cannot be changed in a run-time branch or loop that it is older than", hint
            )
