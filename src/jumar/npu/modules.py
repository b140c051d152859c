"""Modules that stand in for the vendor's, and that name what they lack."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def make(name: str, /, **members: Any) -> ModuleType:
    def refuse(attribute: str) -> Any:
        raise AttributeError(f"{name}.{attribute} is not part of Jumar's simulated npu device")

    module = ModuleType(name)
    vars(module).update(members, __getattr__=refuse, __path__=[], __spec__=ModuleSpec(name, None, is_package=True))
    return module


def publish(name: str, module: ModuleType) -> None:
    """Let `import` find the module under this name, and those that `make` made for it below that."""
    sys.modules[name] = module
    for attribute, member in vars(module).items():
        if isinstance(member, ModuleType) and vars(member).get("__path__") == []:
            publish(f"{name}.{attribute}", member)


def refused(name: str, reason: str) -> type:
    """Stands for a class or a function that cannot work. It can still be imported, and used in an annotation."""

    def refuse(cls: type, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{name} does not work on the simulated npu device: {reason}")

    return type(name.rpartition(".")[2], (), {"__new__": refuse})
