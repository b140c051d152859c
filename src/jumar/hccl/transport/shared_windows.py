"""Windows between the processes of one host: sparse files in a private folder, which each of them maps."""

from __future__ import annotations

import mmap
import os
import shutil
import socket
import tempfile
from pathlib import Path

from jumar.hccl.endpoint import Region, Windows
from jumar.hccl.groups import Group


class WindowFolder:
    """The ranks that can see each other's mark in it can share windows. `token` is the same on all."""

    def __init__(self, token: str, rank: int) -> None:
        self.path = Path(tempfile.gettempdir(), f"jumar-windows-{socket.gethostname()}-{token}")
        self.path.mkdir(mode=0o700, exist_ok=True)
        self._mark = self.path / f"rank-{rank}"
        self._mark.touch()
        self._neighbours: set[int] = set()

    def look_around(self) -> None:
        """Call it once every rank has made its mark."""
        self._neighbours = {int(mark.name.removeprefix("rank-")) for mark in self.path.glob("rank-*")}

    def open(self, group: Group, rank: int, nbytes: int) -> Windows | None:
        if rank not in self._neighbours:
            return None
        descriptor = os.open(self.path / f"{group.code}-{rank}", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            os.ftruncate(descriptor, 2 * nbytes)
            return Region(mmap.mmap(descriptor, nbytes)), Region(mmap.mmap(descriptor, nbytes, offset=nbytes))
        finally:
            os.close(descriptor)

    def leave(self, is_last: bool) -> None:
        """A rank that ends before the others leaves the folder to them."""
        self._mark.unlink(missing_ok=True)
        if is_last or not any(self.path.glob("rank-*")):
            shutil.rmtree(self.path, ignore_errors=True)
