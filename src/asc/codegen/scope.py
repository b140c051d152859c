"""The names of one call of a function, and how they merge where the kernel's paths meet."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from asc.codegen.dependencies import fingerprint
from asc.codegen.errors import Mistake
from asc.codegen.slots import Inference, Slot, detached
from asc.language.core.ir_value import describe, ref_of
from jumar import ir

RESULT = "return"
"""The name under which a helper or a conditional expression keeps its result; no variable can have it."""


@dataclass(frozen=True)
class Unusable:
    """What a name holds when no one value can stand for it. It is only a mistake to read it."""

    reason: str
    hint: str = ""


_UNASSIGNED = Unusable("may not have been assigned", "give it a value before the branch or the loop that assigns it")


def _clash(one: Any, other: Any) -> Unusable:
    one, other = (describe(value.sample if isinstance(value, Slot) else value) for value in (one, other))
    return Unusable(
        f"is {one} on one path and {other if other != one else 'another'} on the other",
        "only numbers, addresses, structs, tensors of one dtype and memory, and tuples of these can be chosen at run "
        "time; move its use into the branches, or make the condition a constant",
    )


def label(value: Any, name: str) -> None:
    """Give the user's name to what has none, for the Ascend C."""
    if isinstance(value, ir.Value):
        if not value.name and not isinstance(value, ir.Const):
            value.name = name
    elif type(value) in (tuple, list):
        for item in value:
            label(item, name)
    elif isinstance(ref := ref_of(value), ir.Var) and not ref.label:
        ref.relabel(name)


def _is_constant(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return not isinstance(value, ir.Value | Slot) and ref_of(value) is None


def _same(one: Any, other: Any) -> bool:
    return one is other or (_is_constant(one) and _is_constant(other) and fingerprint(one) == fingerprint(other))


class Scope:
    """`values` holds each name's value, or the `Slot` to read it from. Assignments go through to the open slots."""

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self.values: dict[str, Any] = {}
        self.open_slots: dict[str, Slot] = {}

    def get(self, name: str) -> Any:
        value = self.values.get(name, _UNASSIGNED)
        if isinstance(value, Unusable):
            what = "the result" if name == RESULT else f"'{name}'"
            raise Mistake(f"{what} {value.reason}", value.hint)
        return value.read() if isinstance(value, Slot) else value

    def set(self, name: str, value: Any) -> None:
        slot = self.open_slots.get(name)
        if slot is not None and slot.write(value):
            self.values[name] = slot
            return
        self.values[name] = value = detached(value)
        if name != RESULT:
            label(value, name)


class Join:
    """A place where paths meet. Make it before the paths part, in the block that holds them all."""

    def __init__(self, scope: Scope, site: Hashable, live: Iterable[str], assigned: Iterable[str] = ()) -> None:
        self.scope = scope
        self.names = sorted(live)
        self.assigned = assigned
        self.arrivals: list[dict[str, Any]] = []
        self._opened = [name for name in self.names if name not in scope.open_slots]
        for name in self._opened:
            self._open(name, scope.inference.key((site, name)))
        self.entry = dict(scope.values)
        self._top: dict[str, Any] = {}

    def _open(self, name: str, key: Hashable) -> None:
        scope = self.scope
        value = scope.values.get(name, _UNASSIGNED)
        needs_its_own = key in scope.inference.types or key in scope.inference.varying_shapes
        if isinstance(value, Slot) and value.parts is None and not needs_its_own:
            value.key = key
            scope.open_slots[name] = value
            return
        slot = Slot("result" if name == RESULT else name, key, ir.current_block(), scope.inference)
        scope.open_slots[name] = slot
        if not isinstance(value, Unusable):
            value = scope.get(name)
            scope.values[name] = slot if slot.write(value) else value

    def restart(self) -> None:
        """Go back to where the paths part."""
        self.scope.values = dict(self.entry)

    def arrive(self, values: dict[str, Any] | None = None) -> None:
        """A path gets here, with the current values unless others are given."""
        values = self.scope.values if values is None else values
        self.arrivals.append({name: values.get(name, _UNASSIGNED) for name in self.names})

    def enter_loop(self) -> None:
        """At the top of a loop, a name may hold what any iteration left in it."""
        for name in self.assigned:
            value = self.entry.get(name, _UNASSIGNED)
            if name not in self.names or isinstance(value, Unusable):
                self.scope.values.pop(name, None)
            elif self._is_in_slot(name, value):
                self.scope.values[name] = self.scope.open_slots[name]
        self._top = dict(self.scope.values)

    def repeat(self) -> None:
        """The loop goes back to its top, where the names must be what they were taken for."""
        for name in self.names:
            taken, value = self._top.get(name), self.scope.values.get(name, _UNASSIGNED)
            if name not in self._top or _same(taken, value):
                continue
            if not isinstance(taken, Slot) or not self._is_in_slot(name, value):
                problem = value if isinstance(value, Unusable) else _clash(taken, value)
                raise Mistake(f"this loop changes '{name}', which {problem.reason}", problem.hint)

    def _is_in_slot(self, name: str, value: Any) -> bool:
        slot = self.scope.open_slots[name]
        return value is slot or slot.settle(value)

    def _merged(self, name: str) -> Any:
        values = [arrival[name] for arrival in self.arrivals]
        first = values[0]
        if unusable := [value for value in values if isinstance(value, Unusable)]:
            return unusable[0]
        all_same = all(_same(first, value) for value in values)
        if all_same and (_is_constant(first) or first is self.entry.get(name)):
            return first
        misfits = [value for value in values if not self._is_in_slot(name, value)]
        if not misfits:
            return self.scope.open_slots[name]
        if all_same:
            return first
        return _clash(next(value for value in values if not _same(value, misfits[0])), misfits[0])

    def close(self) -> bool:
        """Merge the paths that arrived, and say whether any did."""
        scope = self.scope
        merged = {name: self._merged(name) for name in self.names} if self.arrivals else {}
        scope.values = {name: value for name, value in self.entry.items() if name not in self.assigned} | merged
        self.release()
        return bool(self.arrivals)

    def release(self) -> None:
        for name in self._opened:
            del self.scope.open_slots[name]
