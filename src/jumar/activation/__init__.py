"""Switches the simulated device and the TileLang back end on, as soon as the program imports what they plug into."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec

from jumar.activation import nodes

TYPE_CHECKING = False  # Every child process imports this file as it starts, so it imports little.
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence
    from types import ModuleType
    from typing import Any

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")

# A library, and our package whose `activate()` plugs into it.
_PLUGS = {"torch": "jumar.npu", "tilelang": "jumar.tile"}
# A module of ours, and the function of `jumar.gathering.child` that is called once it is imported.
_RELAYS = {"jumar.settings": "attach_sinks", "jumar.sim.run.observers": "attach_observers"}


def activate() -> None:
    """Simulate every kernel, give PyTorch an `npu` device and give TileLang a back end.

    The driver's nodes appear in Python's view of /dev, and Python processes that start from now on get all this too.
    This imports neither library. Call it before the first backward pass and before importing a real `torch_npu`.
    """
    from jumar import settings

    _switch_on()
    settings.choices.always_simulate = True
    _pass_on()


def activate_child() -> None:
    """Called by `startup/sitecustomize.py`. `settings` reads the rest from the environment, if it is ever imported."""
    _switch_on()


def report_to_parents() -> None:
    """Called as a descendant of `jumar check`, `profile` or `emit` imports `jumar`. It loads nothing yet."""
    sys.meta_path.insert(0, _Finder(_RELAYS, _attach))


def _attach(module: str) -> None:
    getattr(importlib.import_module("jumar.gathering.child"), _RELAYS[module])()


def _pass_on() -> None:
    """Python imports the first `sitecustomize` on its path as it starts, and that is now ours."""
    others = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder != _STARTUP]
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *(others if others != [""] else [])])
    os.environ["JUMAR_ACTIVE"] = "1"


def _switch_on() -> None:
    if _finder in sys.meta_path:
        return
    if sys.modules.get("torch_npu") is not None:
        raise RuntimeError(
            "jumar.activate() came too late: torch_npu is already imported, and PyTorch has room for one `npu` device. "
            "Call it before importing torch or torch_npu, or start the program with `jumar run`"
        )
    for library in _PLUGS:
        if sys.modules.get(library) is not None:
            _plug_into(library)
    if sys.modules.get("torch") is not None:
        importlib.import_module("jumar.npu.backend").refuse_after_backward()
    nodes.show()
    sys.meta_path.insert(0, _finder)


def _plug_into(library: str) -> None:
    from jumar import sources

    sources.watch()
    importlib.import_module(_PLUGS[library]).activate()


def _is_installed(library: str) -> bool:
    from importlib.util import find_spec

    return find_spec(library) is not None


class _PluggingLoader:
    """Loads a library with its own loader, and then plugs into it."""

    def __init__(self, spec: ModuleSpec, plug: Callable[[str], None]) -> None:
        self._spec, self._plug = spec, plug
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        self._plug(self._spec.name)


class _StandInLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Where the real package is installed, loading torch calls this entry point of it.
        vars(module)["_autoload"] = lambda: None
        importlib.import_module("torch")
        importlib.import_module("jumar.npu.stand_in").fill(module)


class _Finder:
    """Calls `plug` with the name of each of these modules, as soon as it has been imported."""

    def __init__(self, modules: Container[str], plug: Callable[[str], None]) -> None:
        self._modules, self._plug = modules, plug

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            # Python 3.11 still allows finders that have only `find_module`.
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            # A bare folder of that name has no loader, and is not the library.
            if spec.loader is not None:
                loader: Any = _PluggingLoader(spec, self._plug)
                spec.loader = loader
            return spec
        return None


class _DeviceFinder(_Finder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name == "torch_npu" and ("torch" in sys.modules or _is_installed("torch")):
            loader: Any = _StandInLoader()
            return ModuleSpec(name, loader, origin="jumar's stand-in", is_package=True)
        return super().find_spec(name, path, target)


_finder = _DeviceFinder(_PLUGS, _plug_into)
