"""What the user chose for this process: the chip, the threads, the cache and where kernels run."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jumar.chips import Chip, chip_named

ASC_CHIP = "Ascend910B1"
TILE_CHIP = "Ascend950PR"
MAX_THREADS = 256


@dataclass
class Choices:
    script_chip: str | None = None
    """Named in `set_platform`; it wins over the option and the environment."""
    option_chip: str | None = None
    always_simulate: bool = False
    """Set by the commands and `activate()`: `Backend.NPU` then means the simulator too."""
    source_sinks: list[Callable[[str, str], None]] = field(default_factory=list)
    """Each is called with the name and the Ascend C of every kernel that is compiled."""


class _Thread(threading.local):
    rank = 0


choices = Choices()
thread = _Thread()


def chip(default: str) -> Chip:
    return chip_named(choices.script_chip or choices.option_chip or os.environ.get("JUMAR_CHIP") or default)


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
