"""What a trace read from outside the kernel, so that a launch can tell whether it is still current."""

from __future__ import annotations

import os
import sys
import types
from collections.abc import Callable, Hashable
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from asc.language.core.constexpr import ConstExpr
from asc.language.core.struct import Struct

ABSENT: Any = object()
_MAX_DEPTH = 6
_MUTABLE = (list, dict, set, tuple, bytearray, np.ndarray, Struct, ConstExpr)
_PLAIN = (int, bool, str, bytes, types.NoneType)
_FIXED_PACKAGES = sys.stdlib_module_names | {"asc", "jumar", "numpy", "torch"}


def _is_library(thing: Any) -> bool:
    """Whether a module, class or function comes from Python or from us, and so does not change."""
    name = thing.__name__ if isinstance(thing, types.ModuleType) else getattr(thing, "__module__", None) or ""
    package = name.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _FIXED_PACKAGES
    # A user's own module may share its name with one of Python's.
    file = getattr(sys.modules.get(package), "__file__", None)
    return file is None or file.startswith(os.path.dirname(os.__file__))


class _Identity:
    """Keeps an object alive, so that its id stays its own."""

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.thing is self.thing


def fingerprint(value: Any, depth: int = _MAX_DEPTH) -> Any:
    """Equal for two values only if a kernel cannot tell them apart: 1, 1.0 and True differ, as do 0.0 and -0.0."""
    cls = type(value)
    if cls in _PLAIN or isinstance(value, Enum):
        return cls, value
    if isinstance(value, float | complex | range | bytearray):
        return cls, repr(value)
    if isinstance(value, np.ndarray | np.generic):
        return cls, value.dtype, value.shape, value.tobytes()
    if isinstance(value, Struct):
        return cls, value.pack()
    if depth:
        if isinstance(value, list | tuple | set | frozenset):
            return cls, tuple(fingerprint(item, depth - 1) for item in value)
        if isinstance(value, dict):
            return cls, fingerprint(list(value.items()), depth)
        if state := _state_of(value):
            return cls, fingerprint(state, depth - 1)
    return _Identity(value)


def _state_of(value: Any) -> dict[str, Any]:
    """The attributes of an object that is data. Anything else is only known by its identity."""
    if callable(value) or isinstance(value, types.ModuleType | Enum):
        return {}
    if type(value).__module__.partition(".")[0] in ("jumar", "torch"):
        return {}
    slots = getattr(type(value), "__slots__", ())
    return getattr(value, "__dict__", None) or {name: getattr(value, name, None) for name in slots}


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return ABSENT


class Dependencies:
    def __init__(self) -> None:
        self._reads: dict[Hashable, tuple[Callable[[], Any], Any]] = {}
        self._snapshots: dict[int, tuple[Any, Hashable]] = {}
        self._outside: dict[int, Any] = {}

    def are_current(self) -> bool:
        for read, seen in self._reads.values():
            if read() is not seen and not _equal_constants(read(), seen):
                return False
        return not self._snapshots or all(fingerprint(thing) == seen for thing, seen in self._snapshots.values())

    def _read(self, key: Hashable, read: Callable[[], Any]) -> Any:
        value = read()
        if key not in self._reads:
            self._reads[key] = read, value
            self.watch(value)
        return value

    def enters(self, value: Any) -> None:
        """Note an object that comes from outside the kernel."""
        if type(value) not in _PLAIN:
            self._outside[id(value)] = value

    def watch(self, value: Any) -> Any:
        """The same, for one that no launch passes, so that its contents are not in the kernel's key."""
        self.enters(value)
        if isinstance(value, _MUTABLE):
            self._snapshot(value)
        return value

    def is_outside(self, value: Any) -> bool:
        return id(value) in self._outside

    def _snapshot(self, value: Any) -> None:
        self._snapshots.setdefault(id(value), (value, fingerprint(value)))

    def of_global(self, namespace: dict[str, Any], name: str) -> Any:
        return self._read((id(namespace), name), partial(namespace.get, name, ABSENT))

    def of_cell(self, cell: types.CellType) -> Any:
        return self._read(id(cell), partial(_contents, cell))

    def of_attribute(self, owner: Any, name: str, value: Any) -> None:
        if id(owner) not in self._outside or isinstance(value, types.MethodType):
            return
        if isinstance(owner, _MUTABLE) and id(owner) in self._snapshots:
            return
        if not (isinstance(owner, types.ModuleType | type) and _is_library(owner)):
            self._read((id(owner), name), partial(getattr, owner, name, ABSENT))

    def of_call(self, function: Any, arguments: tuple[Any, ...]) -> None:
        """Python runs this call itself, so all that it could read counts as read."""
        if (function is getattr or function is hasattr) and len(arguments) > 1:
            self.of_attribute(arguments[0], arguments[1], getattr(arguments[0], arguments[1], None))
            return
        for argument in (getattr(function, "__self__", None), *arguments):
            if id(argument) in self._outside and _state_of(argument):
                self._snapshot(argument)
        self._follow(getattr(function, "__func__", function), set())

    def _follow(self, function: Any, followed: set[int]) -> None:
        if id(function) in followed or _is_library(function):
            return
        followed.add(id(function))
        if isinstance(function, type):
            reached = list(vars(function).values())
        elif isinstance(function, types.FunctionType):
            names = _names_in(function.__code__)
            reached = [self.of_global(function.__globals__, name) for name in names if name in function.__globals__]
            reached += map(self.of_cell, function.__closure__ or ())
            reached += map(self.watch, (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()))
            for owner in list(reached):
                for name in names & getattr(owner, "__dict__", {}).keys():
                    reached.append(getattr(owner, name))
                    self.of_attribute(owner, name, reached[-1])
        else:
            return
        for thing in reached:
            self._follow(getattr(thing, "fn", thing) if callable(thing) else None, followed)


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def _equal_constants(now: Any, seen: Any) -> bool:
    return type(now) is type(seen) and fingerprint(now) == fingerprint(seen)
