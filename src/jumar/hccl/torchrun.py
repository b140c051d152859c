"""What torchrun tells the processes that it starts."""

from __future__ import annotations

import os

_VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")


def processes() -> int | None:
    """How many torchrun has started, if it started this one."""
    return int(os.environ["WORLD_SIZE"]) if all(map(os.environ.get, _VARIABLES)) else None


def rank() -> int | None:
    return None if processes() is None else int(os.environ["RANK"])
