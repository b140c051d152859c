"""The two ranges of a `for` loop."""

from __future__ import annotations

import builtins
from collections.abc import Iterator

from asc.language.core.ir_value import RuntimeInt, describe, known, unwrap
from jumar.isa.operands import INT

__all__ = ["range", "static_range"]


class range:
    """A loop that stays a loop in the kernel. Python's own `range` means the same there."""

    def __init__(self, *bounds: RuntimeInt) -> None:
        if not 1 <= len(bounds) <= 3:
            raise TypeError(f"{type(self).__name__} takes from 1 to 3 arguments, not {len(bounds)}")
        given = unwrap(bounds)
        for bound in given:
            if not INT.accepts(bound):
                raise TypeError(f"{type(self).__name__} takes integers, not {describe(bound)}")
        self.start, self.stop, self.step = (0, given[0], 1) if len(given) == 1 else (*given, 1)[:3]
        if isinstance(self.step, int) and self.step == 0:
            raise ValueError("the step of a range must not be 0")

    def constant(self) -> builtins.range:
        bounds = [known(bound) for bound in (self.start, self.stop, self.step)]
        if not all(isinstance(bound, int) for bound in bounds):
            error = TypeError("this range is unrolled, so its bounds must be constants")
            error.add_note("annotate the parameter with asc.ConstExpr[int], or write a for loop over range()")
            raise error
        return builtins.range(*bounds)

    def __iter__(self) -> Iterator[int]:
        return iter(self.constant())

    def __reversed__(self) -> Iterator[int]:
        return reversed(self.constant())

    def __len__(self) -> int:
        return len(self.constant())


class static_range(range):
    """A loop that is unrolled when the kernel is compiled, so that its index is a constant."""

    def __init__(self, *bounds: int) -> None:
        super().__init__(*bounds)
        self.constant()
