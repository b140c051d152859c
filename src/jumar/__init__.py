"""Write, run, check and profile Ascend NPU kernels on any machine.

PYTEST_DONT_REWRITE: this package holds a pytest plugin, but is often imported before pytest starts.
"""

from __future__ import annotations

import importlib
import os

from jumar._version import __version__

TYPE_CHECKING = False  # Every child process imports this file as it starts, so it imports little.
if TYPE_CHECKING:
    from typing import Any

    from jumar.errors import CompileError, KernelError, KernelWarning

# Loaded on first use, so that a plain launch pays for none of them.
_LAZY = {
    "CompileError": "jumar.errors",
    "KernelError": "jumar.errors",
    "KernelWarning": "jumar.errors",
    "activate": "jumar.activation",
    "capture": "jumar.debugger",
    "check": "jumar.sanitizer",
    "load": "jumar.cpp.module",
    "load_op": "jumar.cpp.project.loading",
    "profile": "jumar.timeline",
    "tune": "jumar.timeline",
    "spawn": "jumar.hccl",
    "new_group": "jumar.hccl",
}

__all__ = [
    "CompileError",
    "KernelError",
    "KernelWarning",
    "__version__",
    "activate",
    "capture",
    "check",
    "load",
    "load_op",
    "new_group",
    "profile",
    "spawn",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name == "errors":
        return importlib.import_module("jumar.errors")
    if name not in _LAZY:
        raise AttributeError(f"module 'jumar' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


# Here and not in `sitecustomize`, so that a child whose PYTHONPATH was replaced is checked as well.
if os.environ.get("JUMAR_GATHER") and os.environ.get("JUMAR_ACTIVE") == "1":
    importlib.import_module("jumar.activation").report_to_parents()
