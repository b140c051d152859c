"""What the tracers of a kernel and of its helpers share during one pass."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from asc.codegen.dependencies import Dependencies
from asc.codegen.errors import Mistake
from asc.codegen.slots import Inference
from asc.language.core.ir_value import describe
from jumar import ir

MAX_STATEMENTS = 20_000
MAX_HELPER_DEPTH = 32
MAX_DEPTH = 500
"""Of statements and expressions inside each other. An `elif` is inside the `if` before it."""


class _Made(NamedTuple):
    thing: Any
    """Kept alive, so that its id stays its own."""
    region: object
    number: int


class Session:
    def __init__(self, inference: Inference, capture_exceptions: bool, custom_builtins: Mapping[str, Any]) -> None:
        self.builtins = {**vars(builtins), **custom_builtins}
        self.inference = inference
        self.capture_exceptions = capture_exceptions
        self.dependencies = Dependencies()
        self.region = self.outermost = object()
        """The innermost branch or loop that is only decided at run time."""
        self.is_marking = False
        """This pass is for the debugger."""
        self.has_breakpoint = False
        self.depth = 0
        self._statements = 0
        self._made: dict[int, _Made] = {}
        self._made_before_helper = 0
        self._frozen = 0
        """Objects numbered below this may not change: they are older than a helper that may already have returned."""

    def count_statement(self) -> None:
        self._statements += 1
        if self._statements > MAX_STATEMENTS:
            hint = "write the long loop with range(), which stays a loop, instead of asc.static_range()"
            raise Mistake(f"the kernel unrolls to more than {MAX_STATEMENTS} statements", hint)

    def check_depth(self) -> None:
        if self.depth > MAX_DEPTH:
            hint = "each elif or chained operator is a level; split the chain, or look the value up in an asc.array"
            raise Mistake(f"statements and expressions are nested more than {MAX_DEPTH} deep", hint)

    @contextmanager
    def runtime_block(self) -> Iterator[ir.Block]:
        """Trace into a new block, which may run any number of times."""
        outer, self.region = self.region, object()
        try:
            with ir.into([]) as block:
                yield block
        finally:
            self.region = outer

    @contextmanager
    def helper(self) -> Iterator[None]:
        outer = self._made_before_helper, self._frozen
        self._made_before_helper = len(self._made)
        try:
            yield
        finally:
            self._made_before_helper, self._frozen = outer

    def may_have_returned(self) -> None:
        """The rest of the current helper only runs on some of the kernel's paths."""
        self._frozen = self._made_before_helper

    def made(self, thing: Any) -> Any:
        if not self.dependencies.is_outside(thing):
            self._made.setdefault(id(thing), _Made(thing, self.region, len(self._made)))
        return thing

    def will_change(self, thing: Any) -> None:
        """A Python object changes once, at compile time, so the change must not depend on the kernel's path."""
        made = self._made.get(id(thing))
        if made is None:
            raise Mistake(f"a kernel cannot change {describe(thing)} that was made outside it", "change a copy")
        if made.region is not self.region:
            where = "in a run-time branch or loop that it is older than"
        elif made.number < self._frozen:
            where = "after a return that is only decided at run time"
        else:
            return
        hint = "use asc.array, a Struct or plain variables for what changes at run time"
        raise Mistake(f"{describe(thing)} cannot be changed {where}", hint)
