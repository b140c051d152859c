"""Packages whose names load on first use, so that a kernel pays only for the families that it calls."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType
from typing import Any

from asc._overloads import document


class _Package(ModuleType):
    _homes: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        if name not in self._homes:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)
        home = importlib.import_module(self._homes[name])
        self.__dict__[name] = getattr(home, name)
        document(self.__dict__[name])
        return self.__dict__[name]

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `data_copy` must not hide the function of that name.
        if not (isinstance(value, ModuleType) and name in self._homes):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*self.__dict__, *self._homes})


def export(package: str, *packages: str, **modules: str) -> None:
    """Give `package` all the names of its sub-`packages`, and the listed names of its `modules`."""
    homes = {name: f"{package}.{module}" for module, names in modules.items() for name in names.split()}
    for inner in packages:
        homes.update(importlib.import_module(f"{package}.{inner}")._homes)
    module = sys.modules[package]
    own = [name for name, value in vars(module).items() if name in ("adv", "jit") or isinstance(value, type)]
    vars(module).update(_homes=homes, __all__=sorted([*homes, *own]))
    module.__class__ = _Package


def export_siblings(module: str) -> None:
    """Let `module` answer for its package's names, since pyasc keeps some of them there."""
    package = sys.modules[module.rpartition(".")[0]]

    def sibling(name: str) -> Any:
        if name.startswith("_") or name not in dir(package):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(package, name)

    vars(sys.modules[module])["__getattr__"] = sibling
