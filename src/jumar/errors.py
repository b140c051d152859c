"""What goes wrong in a kernel: findings, and the exception and warning that carry one."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from jumar import sources

Kind = Literal[
    "out-of-bounds",
    "misaligned",
    "capacity",
    "invalid-argument",
    "queue",
    "flag",
    "deadlock",
    "collective",
    "race",
    "uninitialized",
    "cache-line",
    "unwritten-output",
    "state",
    "numeric",
]
Severity = Literal["error", "warning"]
_Error = TypeVar("_Error", bound=Exception)


@dataclass(frozen=True)
class Related:
    """Another source line that takes part in a finding."""

    file: str
    line: int
    note: str


@dataclass
class Finding:
    """One thing wrong with a kernel, at the user's own line."""

    kind: Kind
    severity: Severity
    message: str
    hint: str = ""
    kernel: str = ""
    file: str = ""
    line: int = 0
    rank: int = 0
    core: str = ""
    count: int = 1
    related: tuple[Related, ...] = ()

    def __str__(self) -> str:
        where = f"kernel {self.kernel}" + (f", core {self.core}" if self.core else "")
        where += f", rank {self.rank}" if self.rank else ""
        lines = [f"{self.kind}: {self.message}", *quote(self.file, self.line, where)]
        for other in self.related:
            lines += quote(other.file, other.line, other.note)
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(lines)


def quote(file: str, line: int, note: str) -> list[str]:
    source = sources.line(file, line).strip()
    return [f"  {sources.place(file, line)}: {note}", *([f"    {source}"] if source else [])]


class KernelError(RuntimeError):
    """A fault that stopped a launch. It has the attributes of a finding."""

    kind: Kind
    severity: Severity
    message: str
    hint: str
    kernel: str
    file: str
    line: int
    rank: int
    core: str
    count: int
    related: tuple[Related, ...]

    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding
        for field in fields(finding):
            setattr(self, field.name, getattr(finding, field.name))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.finding,)


class CompileError(RuntimeError):
    """Ascend C that does not compile. Its message is clang's."""


class KernelWarning(RuntimeWarning):
    """Something that the card tolerates, but that is probably a mistake."""


def bad_argument(error: _Error) -> _Error:
    """Mark a built-in error as the fault of a launch's caller, who is then shown none of the frames beneath."""
    vars(error)["_is_bad_argument"] = True
    return error


def is_bad_argument(error: Exception) -> bool:
    return hasattr(error, "_is_bad_argument")
