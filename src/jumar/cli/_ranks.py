"""Under torchrun every process runs the same command, and none may lose its output to another."""

from __future__ import annotations

import os
import signal
from pathlib import Path
from types import FrameType


def torchrun_rank() -> int | None:
    """Ask before the program runs, since it may set these variables itself."""
    if "RANK" not in os.environ:
        return None  # without loading `jumar.hccl`, and the simulator with it
    from jumar.hccl import torchrun

    return torchrun.rank()


def own_file(path: Path, rank: int | None) -> Path:
    """Rank 0 keeps the name, and all keep that of a device or a pipe, such as /dev/null."""
    if not rank or (path.exists() and not path.is_file()):
        return path
    return path.with_stem(f"{path.stem}.rank{rank}")


def interrupt_when_stopped() -> None:
    """Once one process fails, torchrun stops the others. As after Ctrl-C, they should still report."""
    signal.signal(signal.SIGTERM, _interrupt)


def finish_when_stopped() -> None:
    """Only the report is left. torchrun kills a process that takes too long."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt("torchrun stopped this process")
