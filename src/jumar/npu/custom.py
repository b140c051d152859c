"""Operators that a program adds to PyTorch, for tensors on `npu`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

_libraries: dict[str, torch.library.Library] = {}


def define(name: str, schema: str, function: Callable[..., Any]) -> None:
    """`name` has its namespace. A second definition replaces the first, as when a notebook's cell runs again."""
    namespace, _, own = name.partition("::")
    if name in _libraries:
        _libraries.pop(name)._destroy()
    library = torch.library.Library(namespace, "FRAGMENT")
    library.define(own + schema)
    library.impl(own, function, "PrivateUse1")
    _libraries[name] = library
