"""Machine code on disk. A file that is damaged, or cannot be written, only costs a compilation."""

from __future__ import annotations

import contextlib
import hashlib
import os
import threading
from pathlib import Path

_DIGEST_BYTES = 16


def _digest(key: str, code: bytes) -> bytes:
    return hashlib.blake2b(key.encode() + code, digest_size=_DIGEST_BYTES).digest()


def read(folder: Path, key: str) -> bytes | None:
    try:
        stored = (folder / f"{key}.o").read_bytes()
    except OSError:
        return None
    code, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
    return code if digest == _digest(key, code) else None


def write(folder: Path, key: str, code: bytes) -> None:
    partial = folder / f"{key}.{os.getpid()}.{threading.get_ident()}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(code + _digest(key, code))
        partial.replace(folder / f"{key}.o")
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
