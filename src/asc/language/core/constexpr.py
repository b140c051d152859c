"""Values that are fixed when a kernel is compiled."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from jumar import ir

__all__ = ["ConstExpr", "static_assert"]

T = TypeVar("T", covariant=True)


class ConstExpr(Generic[T]):
    """As an annotation, it makes a parameter a constant: the kernel is compiled once for each value."""

    def __init__(self, value: T | ConstExpr[T]) -> None:
        self.value: T = ConstExpr.unwrap(value)

    @staticmethod
    def unwrap(value: Any) -> Any:
        return value.value if isinstance(value, ConstExpr) else value

    def __repr__(self) -> str:
        return f"ConstExpr({self.value!r})"

    def __str__(self) -> str:
        return str(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)


def static_assert(test: Any, message: str | None = None) -> None:
    """Refuse to compile the kernel unless a constant condition holds."""
    test = ConstExpr.unwrap(test)
    if isinstance(test, ir.Const):
        test = test.value
    if isinstance(test, ir.Value):
        raise TypeError("an assertion needs a constant condition, but this one is only known when the kernel runs")
    if not test:
        raise AssertionError("the condition does not hold" if message is None else message)
