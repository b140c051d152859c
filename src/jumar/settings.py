"""What the user chose for this process: the chip, the threads, the cache and where kernels run."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jumar.chips import Chip, chip_named

ASC_CHIP = "Ascend910B1"
TILE_CHIP = "Ascend950PR"
MAX_THREADS = 256
HEADERS = ("jumar", "toolkit")
_TOOLCHAIN = ("jumar", "asc", "torch", "tilelang")
_FOR_CHILDREN = "JUMAR_PARENT_CHIP"
"""The chip that a script named, a comma, and the value of JUMAR_CHIP that it overrode."""


@dataclass
class Choices:
    script_chip: str | None = None
    """Named in `set_platform`; it wins over the option and the environment."""
    option_chip: str | None = None
    parent_chip: str = os.environ.get(_FOR_CHILDREN, "")
    always_simulate: bool = os.environ.get("JUMAR_ACTIVE") == "1"
    """Set by the commands and `activate()`: `Backend.NPU` then means the simulator too."""
    source_sinks: list[Callable[[str, str], None]] = field(default_factory=list)
    """Each is called with the name and the Ascend C of every kernel that is compiled."""
    defaults_met: set[str] = field(default_factory=set)
    """The default chips that the program has used or asked about."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name in ("script_chip", "parent_chip"):
            self._tell_children()

    def _tell_children(self) -> None:
        if self.script_chip:
            os.environ[_FOR_CHILDREN] = f"{self.script_chip},{os.environ.get('JUMAR_CHIP', '')}"
        elif self.parent_chip:
            os.environ[_FOR_CHILDREN] = self.parent_chip
        else:
            os.environ.pop(_FOR_CHILDREN, None)
        if "multiprocessing.forkserver" in sys.modules:
            # A fork server's children have the environment that it started with, but each gets a copy of this.
            process = sys.modules["multiprocessing"].current_process()
            process._config[_FOR_CHILDREN] = _ParentChip(os.environ.get(_FOR_CHILDREN, ""))


@dataclass
class _ParentChip:
    """Takes effect in the process that unpickles it."""

    value: str

    def __setstate__(self, state: dict[str, str]) -> None:
        self.value = choices.parent_chip = state["value"]


class _Thread(threading.local):
    rank = 0


choices = Choices()
thread = _Thread()


def chip(default: str) -> Chip:
    """The chip, for a caller whose answer or work depends on it. `default` is `ASC_CHIP` or `TILE_CHIP`."""
    name = _named_chip()
    if not name and default not in choices.defaults_met:
        choices.defaults_met.add(default)
        if choices.defaults_met == {ASC_CHIP, TILE_CHIP}:
            _warn_of_two_chips()
    return chip_named(name or default)


def peek_chip(default: str) -> Chip:
    """The same, where the program does not learn which chip it is."""
    return chip_named(_named_chip() or default)


def _warn_of_two_chips() -> None:
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _TOOLCHAIN:
        level, frame = level + 1, frame.f_back
    message = (
        f"no chip is named, so torch.npu and TileLang see an {TILE_CHIP} while asc uses an {ASC_CHIP}; "
        "name one for all of them with --chip, JUMAR_CHIP or set_platform"
    )
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _named_chip() -> str:
    variable = os.environ.get("JUMAR_CHIP", "")
    inherited, _, overridden = choices.parent_chip.partition(",")
    # A parent that gives its child another JUMAR_CHIP means it.
    return choices.script_chip or (variable == overridden and inherited) or choices.option_chip or variable


def via_source() -> bool:
    """Whether every `asc` kernel is simulated from its Ascend C."""
    return os.environ.get("JUMAR_VIA_SOURCE", "") not in ("", "0")


def headers(named: str | None = None) -> str:
    """Whose headers Ascend C is compiled against."""
    name = (os.environ.get("JUMAR_HEADERS") or HEADERS[0]) if named is None else named
    if name not in HEADERS:
        raise ValueError(f"{'JUMAR_HEADERS' if named is None else 'headers'} is {name!r}; give {' or '.join(HEADERS)}")
    return name


def threads() -> int:
    text = os.environ.get("JUMAR_THREADS", "").strip()
    if not text:
        return _host_cores()
    if not text.isdecimal() or not 1 <= int(text) <= MAX_THREADS:
        raise ValueError(f"JUMAR_THREADS is {text!r}; give a whole number from 1 to {MAX_THREADS}")
    return int(text)


@cache
def _host_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def cache_dir() -> Path:
    chosen = os.environ.get("JUMAR_CACHE_DIR") or os.environ.get("PYASC_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("jumar")
