"""Under torchrun every process runs the same command, and none may lose its output to another."""

from __future__ import annotations

import os
from pathlib import Path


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
