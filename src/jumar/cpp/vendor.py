"""An installed CANN, whose headers a kernel is compiled against in place of ours."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jumar import disk_cache, settings
from jumar.cpp import rewriting, vendor_library, vendor_printing, vendor_threads
from jumar.device.toolkit import Toolkit
from jumar.errors import CompileError

_TILING_LIBRARIES = ("tiling_api", "register", "platform", "graph_base", "unified_dlog", "ascendalog", "c_sec")
"""The host's tilers, and what they need."""
_REWRITERS = (vendor_library, vendor_printing, vendor_threads, rewriting)


@dataclass(frozen=True)
class VendorHeaders:
    home: str
    stamp: str
    """It changes with any header, so that code which was compiled against an earlier install is not used."""

    @property
    def _toolkit(self) -> Toolkit:
        return Toolkit(Path(self.home))

    @property
    def folders(self) -> list[Path]:
        return [*self._toolkit.include_folders, Path(self.home, "include")]

    @property
    def has_tilers(self) -> bool:
        return "tiling_api" in self._libraries

    @property
    def _libraries(self) -> dict[str, Path]:
        """By their paths, since a build may search a folder of our empty stand-ins first."""
        paths = (
            (name, Path(self.home, f"lib64/lib{name}.{kind}")) for name in _TILING_LIBRARIES for kind in ("a", "so")
        )
        return {name: path for name, path in paths if path.is_file()}

    def linker_flags(self) -> list[str]:
        if not self.has_tilers:
            return []
        # With the old tag, the folder also serves the libraries that these need. For the wrap, see `vendor_tilers.c`.
        search = ["-Xlinker", f"-rpath={self.home}/lib64", "-Wl,--disable-new-dtags"]
        return [*map(str, self._libraries.values()), *search, "-Wl,--wrap=dlopen"]

    def include_folders(self, ours: list[Path], scratch: Path) -> list[Path]:
        """The runtime's headers are ours in any case, and so are the tilers' if the toolkit has no library of them."""
        front = ours[0] / "jumar/toolkit"
        if self.has_tilers:
            return [_runtime_headers(ours, scratch), *self.folders, *ours]
        return [front / "tilers", *self._toolkit.include_folders, *ours]

    def holds(self, file: str, resolved: Callable[[str], str] = os.path.realpath) -> bool:
        return resolved(file).startswith(_roots(self.home))

    def unchecked_sources(self) -> str:
        """Its headers, as a list of files for clang's sanitizer to ignore."""
        patterns = (re.sub(r"[^\w/]+", "*", root, flags=re.ASCII) for root in (f"{self.home}/", *_roots(self.home)))
        return "".join(f"src:{pattern}*\n" for pattern in patterns)

    def rewritten_files(self, for_host: bool) -> dict[str, bytes]:
        """The headers that clang would not take as they are, by their real paths."""
        key = disk_cache.name_for((self, for_host, rules_digest()))
        path = settings.cache_dir() / "cpp" / f"{key}.rewritten"
        if stored := disk_cache.read(path):
            return {name: text.encode("latin-1") for name, text in json.loads(stored).items()}
        changed = {}
        for file in _headers(self.home):
            new = text = Path(file).read_bytes()
            for rules in _REWRITERS:
                new = rules.for_clang(new, for_host)
            if new != text:
                changed[file] = new
        disk_cache.write(path, json.dumps({name: text.decode("latin-1") for name, text in changed.items()}).encode())
        return changed


def _runtime_headers(ours: list[Path], scratch: Path) -> Path:
    """A folder that hides the toolkit's headers for ACL behind ours."""
    front = scratch / "front"
    for root in ours:
        for file in (file for name in ("acl", "runtime") for file in (root / name).rglob("*.h")):
            (link := front / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(file)
    return front


@cache
def rules_digest() -> str:
    """Of the rules that the headers are rewritten by."""
    return disk_cache.digest(b"".join(Path(str(each.__file__)).read_bytes() for each in _REWRITERS))


@cache
def _roots(home: str) -> tuple[str, ...]:
    """Most of an install's folders are links to a few."""
    return tuple(sorted({f"{folder.resolve()}/" for folder in VendorHeaders(home, "").folders}))


def _headers(home: str) -> list[str]:
    roots = {folder.resolve() for folder in Toolkit(Path(home)).include_folders}
    outermost = (root for root in roots if roots.isdisjoint(root.parents))
    files = (os.path.join(folder, name) for root in outermost for folder, _, names in os.walk(root) for name in names)
    return sorted(file for file in files if file.endswith((".h", ".hpp")) and not os.path.islink(file))


def installed() -> VendorHeaders:
    home = os.environ.get("ASCEND_HOME_PATH", "")
    if not os.path.isdir(home):
        problem = f"is {home}, which is not a folder" if home else "is not set"
        raise CompileError(f"the toolkit's headers need CANN, but ASCEND_HOME_PATH {problem}; source its set_env.sh")
    return _installed_at(os.path.realpath(home))


@cache
def _installed_at(home: str) -> VendorHeaders:
    if not any((folder / "kernel_operator.h").is_file() for folder in Toolkit(Path(home)).include_folders):
        raise CompileError(f"ASCEND_HOME_PATH is {home}, but there is no kernel_operator.h in its asc or tikcpp")
    stamps = [(file, (status := os.stat(file)).st_mtime_ns, status.st_size) for file in _headers(home)]
    return VendorHeaders(home, disk_cache.name_for(stamps))


def chosen(name: str | None = None) -> VendorHeaders | None:
    """For the headers of this name, or for those of `JUMAR_HEADERS`. None stands for ours."""
    return installed() if settings.headers(name) == "toolkit" else None
