"""Compiled code on disk. A file that is damaged, missing or cannot be written only costs a compilation.

An entry is a file in the cache's folder or in a folder inside that, whose name ends in a hash. The cache has a size
limit, and the entries that were used longest ago go first. Processes share it without a lock.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from jumar import settings

DEFAULT_MEGABYTES = 4096
_DIGEST_BYTES = 16
_PAGE_BYTES = 4096
"""A file takes whole pages of the disk."""
_TALLY = ".jumar-written"
"""It has a byte for each page that any process has written since the last trim."""
_SLACK = 8
"""A trim frees this fraction of the limit, and the next comes when that much has been written."""
_ENTRY = re.compile(r".*[0-9a-f]{16}\.(\w+|\d+\.\d+\.partial)")


def limit_bytes() -> int:
    text = os.environ.get("JUMAR_CACHE_MB", "").strip() or str(DEFAULT_MEGABYTES)
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"JUMAR_CACHE_MB is {text!r}; give a whole number of megabytes, from 1 up")
    return int(text) << 20


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()


def name_for(key: object) -> str:
    """`key` must print as all that the entry depends on."""
    return digest(ascii(key).encode())


def _checksum(path: Path, data: bytes) -> bytes:
    """It covers the name too, so that one entry's bytes are refused under another's."""
    return bytes.fromhex(digest(path.stem.encode() + data))


def _contents(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    data, checksum = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
    return data if checksum == _checksum(path, data) else None


def read(path: Path) -> bytes | None:
    data = _contents(path)
    if data is not None:
        with contextlib.suppress(OSError):
            os.utime(path)  # many disks keep no time of access
    return data


def write(path: Path, data: bytes) -> None:
    limit = limit_bytes()
    partial = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(data + _checksum(path, data))
        partial.replace(path)
        _count(settings.cache_dir(), len(data) + _DIGEST_BYTES, limit)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()


def _pages(nbytes: int) -> int:
    return -(-nbytes // _PAGE_BYTES)


def _count(folder: Path, nbytes: int, limit: int) -> None:
    with open(folder / _TALLY, "ab", buffering=0) as tally:
        tally.write(bytes(_pages(nbytes)))
        is_due = tally.tell() * _PAGE_BYTES >= limit // _SLACK
    if is_due:
        (folder / _TALLY).unlink()  # of the processes that get here together, this lets one go on
        _trim(folder, limit - limit // _SLACK)


def _entries(folder: str | Path, depth: int = 1) -> Iterator[tuple[int, int, str]]:
    """When each was last used, its size on the disk, and its path."""
    with contextlib.suppress(OSError), os.scandir(folder) as found:
        for entry in found:
            if depth and entry.is_dir(follow_symlinks=False):
                yield from _entries(entry.path, depth - 1)
            elif _ENTRY.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with contextlib.suppress(OSError):
                    status = entry.stat()
                    yield status.st_mtime_ns, _pages(status.st_size) * _PAGE_BYTES, entry.path


def _trim(folder: Path, room: int) -> None:
    for _, nbytes, name in sorted(_entries(folder), reverse=True):
        room -= nbytes
        # The folder may hold the user's files too. Only the checksum shows that one is ours.
        if room < 0 and (name.endswith(".partial") or _contents(Path(name)) is not None):
            with contextlib.suppress(OSError):
                os.unlink(name)
