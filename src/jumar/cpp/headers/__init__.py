"""Our Ascend C headers. `include/` has what is C++ alone, and all the rest is generated from the records."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import jumar
from jumar import disk_cache, locks, settings
from jumar.cpp import clang

_WRITTEN = Path(__file__).with_name("include")


@cache
def fingerprint() -> str:
    """It changes with anything that the headers or their use are made from, also in a checkout that is being edited."""
    root = Path(jumar.__file__).parent
    files = (file for package in ("cpp", "isa", "library") for file in (root / package).rglob("*.*"))
    stamps = sorted(
        (file.name, (status := file.stat()).st_mtime_ns, status.st_size) for file in files if file.suffix != ".pyc"
    )
    return disk_cache.name_for((jumar.__version__, clang.version(), stamps))


@cache
def generated() -> dict[str, str]:
    path = settings.cache_dir() / "cpp" / f"{fingerprint()}.headers"
    if stored := disk_cache.read(path):
        return json.loads(stored)
    with locks.compiling:
        from jumar.cpp.headers.generate import generate

        files = generate()
    disk_cache.write(path, json.dumps(files).encode())
    return files


def include_folders(scratch: Path) -> list[Path]:
    """The generated files are written into `scratch`."""
    for name, text in generated().items():
        (path := scratch / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return [_WRITTEN, scratch / "include"]


@cache
def prelude_digest() -> str:
    """Of what our prelude may include. Unlike `fingerprint`, it outlasts a change that leaves the headers alone."""
    written = [file.read_bytes() for file in sorted((_WRITTEN / "jumar").rglob("*.h"))]
    derived = ascii((clang.version(), str(_WRITTEN), generated())).encode()
    return disk_cache.digest(b"".join([*written, derived]))
