"""Places in the user's code, and the findings that point to them."""

from __future__ import annotations

from dataclasses import dataclass

from jumar.errors import Finding, Kind, Related, Severity
from jumar.ir import Location, nodes


@dataclass(frozen=True)
class Site:
    """A place in the user's code; compiled code knows it by its index."""

    location: Location
    call: nodes.Call | None = None

    def operand(self, name: str) -> str:
        """How a message names an operand of the call here: by the user's variable too, where it has one."""
        if self.call is None or not name:
            return "this access" if name in ("", "self") else name
        owner, label = self.call.name, self.buffer(name)
        return (owner if name == "self" else f"{owner}'s {name}") + (f" ({label})" if label and label != name else "")

    def buffer(self, operand: str) -> str:
        """The user's name for an operand, or nothing. An access that is no call is already named after its buffer."""
        if self.call is None:
            return "" if operand == "self" else operand
        receiver = getattr(self.call.api.signature, "receiver", "")
        label = getattr(self.call.args.get(receiver or operand if operand == "self" else operand), "label", "")
        # A register's load or store calls its pointer `base`.
        return label or getattr(self.call.args.get("base") if operand not in self.call.args else None, "label", "")


def related_at(location: Location, note: str) -> Related:
    return Related(location.file, location.line, note)


def callers_of(location: Location) -> tuple[Related, ...]:
    related = [related_at(location, location.note)] if location.note else []
    while location.caller is not None:
        location = location.caller
        related.append(related_at(location, "called from here"))
    return tuple(related)


def finding_at(
    location: Location,
    kernel: str,
    kind: Kind,
    severity: Severity,
    message: str,
    hint: str,
    rank: int = 0,
    core: str = "",
) -> Finding:
    return Finding(
        kind, severity, message, hint, kernel, location.file, location.line, rank, core, related=callers_of(location)
    )
