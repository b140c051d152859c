"""Mistakes in a kernel's source."""

from __future__ import annotations

import ast
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from jumar import sources
from jumar.ir import Location

_SHOWN_CALLERS = 4


class CodegenError(Exception):
    """A kernel that cannot be compiled. It shows the line, and says what to do."""

    def __init__(
        self, message: str, hint: str = "", file: str = "", line: int = 0, excerpt: Sequence[str] = ()
    ) -> None:
        self.message, self.hint, self.file, self.line, self.excerpt = message, hint, file, line, tuple(excerpt)
        super().__init__("\n".join([f"{file}:{line}: {message}", *excerpt, *([f"  hint: {hint}"] if hint else [])]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.hint, self.file, self.line, self.excerpt)


class UnsupportedSyntaxError(CodegenError):
    """Python that has no meaning in a kernel."""


class Mistake(Exception):
    """Raised while a node is traced; the tracer adds its place, and makes it a `CodegenError`."""

    reported_as: type[CodegenError] = CodegenError

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class Unsupported(Mistake):
    reported_as = UnsupportedSyntaxError


def located(error: Exception, location: Location, node: ast.AST | None = None, text: str = "") -> CodegenError:
    """`error` at `location`, with a caret under `node`. `text` is the line, where no file has it."""
    if isinstance(error, Mistake):
        cls, message, hint = error.reported_as, str(error), error.hint
    else:
        cls = CodegenError
        message = (
            type(error).__name__ + ": " + re.sub(r"(?:type |operand )?'?\bValue\b'?", "a run-time value", str(error))
        )
        hint = "\n".join(getattr(error, "__notes__", ())) or _usual_hint(error)
    excerpt = _underlined(text or sources.line(location.file, location.line), node)
    caller = location.caller
    for _ in range(_SHOWN_CALLERS):
        if caller is not None:
            excerpt.append(f"  called from {caller.file}:{caller.line}")
            excerpt += _underlined(sources.line(caller.file, caller.line), None)[:1]
            caller = caller.caller
    return cls(message, hint, location.file, location.line, excerpt)


def _usual_hint(error: Exception) -> str:
    if "only known when the kernel runs" in str(error) or re.search(r"\bValue\b", str(error)):
        return (
            "annotate the parameter that it comes from with asc.ConstExpr to make it a constant; "
            "a function that branches on a run-time value needs @asc.jit"
        )
    return ""


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _underlined(line: str, node: Any) -> list[str]:
    code = line.strip()
    if not code:
        return []
    start, length = 0, _width(code)
    if node is not None:
        # The parser counts columns in bytes of UTF-8.
        encoded = line.rstrip().encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else len(encoded)
        start = _width(encoded[: node.col_offset].decode(errors="ignore").lstrip())
        length = _width(encoded[node.col_offset : end].decode(errors="ignore"))
    return [f"    {code}", f"    {' ' * start}{'^' * max(length, 1)}"]
