"""Compiled code on disk. A file that is damaged, or cannot be written, only costs a compilation."""

from __future__ import annotations

import contextlib
import hashlib
import os
import threading
from pathlib import Path

_DIGEST_BYTES = 16


def _digest(path: Path, data: bytes) -> bytes:
    """It covers the name too, so that one entry's bytes are refused under another's."""
    return hashlib.blake2b(path.stem.encode() + data, digest_size=_DIGEST_BYTES).digest()


def read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    data, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
    return data if digest == _digest(path, data) else None


def write(path: Path, data: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(data + _digest(path, data))
        partial.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
