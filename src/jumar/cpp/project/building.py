"""Compiles and links a project's host half, with the `main` that serves calls."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jumar import disk_cache, locks
from jumar.chips import Arch
from jumar.cpp import clang, headers
from jumar.cpp.diagnostics import explained
from jumar.cpp.host.building import linking, objects
from jumar.cpp.project import layouts
from jumar.cpp.project.folder import Folder, code_of
from jumar.errors import CompileError

_NATIVE = sorted(Path(__file__).with_name("native").glob("*.cpp"))
_FLAGS = (
    "-std=c++17", "-fsigned-char", "-fPIC", "-gline-tables-only", "-gdwarf-4", "-fno-strict-return", "-fwrapv",
    "-fno-color-diagnostics", "-w", "-Xclang", "-fsanitize=integer-divide-by-zero",
    # Projects are built with GCC, to which these are no errors.
    "-Wno-c++11-narrowing", "-Wno-missing-template-arg-list-after-template-kw",
)  # fmt: skip
_LAYOUTS = ("-Xclang", "-fdump-record-layouts", "-Xclang", "-fdump-record-layouts-canonical")
_precompiling = locks.fork_safe(threading.RLock())


@dataclass(frozen=True)
class HostCode:
    executable: bytes
    records: layouts.Records


def _joined(records: layouts.Records, code: bytes, files: dict[str, str]) -> objects.Built:
    return objects.Built(json.dumps(records).encode() + b"\n" + code, files)


def _parts(built: objects.Built) -> tuple[layouts.Records, bytes]:
    records, _, code = built.data.partition(b"\n")
    return json.loads(records), code


def build(folder: Folder, arch: Arch, flags: tuple[str, ...]) -> HostCode:
    shared = folder.shared_folders()
    flags = (f"-I{folder.host}", *flags, *(f"-I{each}" for each in (folder.root, folder.kernel, *shared)))
    sources, spare = folder.host_sources(arch)

    def link() -> objects.Built:
        with tempfile.TemporaryDirectory(prefix="jumar-") as scratch:
            compiler = _Compiler(Path(scratch))
            parts = compiler.compiled(
                [(each, ("-O1",) * (each.stem == "main")) for each in _NATIVE] + [(each, flags) for each in sources]
            )
            parts += compiler.compiled([(each, flags) for each in _companions(parts, shared)])
            if spare:
                with contextlib.suppress(CompileError):
                    return compiler.linked(parts)
            return compiler.linked(compiler.compiled([(each, flags) for each in spare]) + parts)

    records, code = _parts(objects.cached(("operator", sources, spare, flags, sys.executable), link))
    return HostCode(code, records)


def _is_for_graphs(source: Path) -> bool:
    """Builds for aclnn alone leave these files out, so projects that ship have some that no longer compile."""
    return source.stem.endswith("_proto") and not re.search(r"\bOP_ADD\b|Tiling", code_of(source))


def _companions(parts: Sequence[objects.Built], shared: Sequence[Path]) -> list[Path]:
    """A shared header `include/a/b.h` may have its functions in `src/a/b.cpp`."""
    used = {Path(name) for part in parts for name in part.files}
    found = (
        (folder.with_name("src") / header.relative_to(folder)).with_suffix(".cpp")
        for header in used
        for folder in shared
        if header.is_relative_to(folder)
    )
    return sorted(set(filter(Path.is_file, found)))


class _Compiler:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._ours = headers.include_folders(scratch)
        self._standard_library = cache(self._precompile)

    def compiled(self, jobs: Sequence[tuple[Path, tuple[str, ...]]]) -> list[objects.Built]:
        def one(job: tuple[Path, tuple[str, ...]]) -> objects.Built:
            try:
                return objects.cached(("operator's file", job), lambda: self._object(*job))
            except CompileError as error:
                if not _is_for_graphs(job[0]):
                    raise
                return self._left_out(job[0], error)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(one, jobs))

    def linked(self, parts: Sequence[objects.Built]) -> objects.Built:
        records: dict[str, Any] = {}
        files: dict[str, str] = {}
        names = [str(self._scratch / f"{number}.o") for number in range(len(parts))]
        for name, part in zip(names, parts, strict=True):
            own, code = _parts(part)
            Path(name).write_bytes(code)
            records |= own
            files |= part.files
        linking.link(names, str(target := self._scratch / "host"))
        return _joined(records, target.read_bytes(), files)

    def _object(self, source: Path, flags: tuple[str, ...]) -> objects.Built:
        with _precompiling:
            standard = self._standard_library()
        # Its inputs are checked by their digests, and not by clang.
        common = ["-include-pch", str(standard), "-Xclang", "-fno-validate-pch", "-DJUMAR_OPERATOR", *_LAYOUTS]
        common += (f"-isystem{each}" for each in self._ours)
        code, files, dump = self._compile("-MMD", *common, *flags, "-c", "-x", "c++", source)
        return _joined(layouts.records_in(dump), code, files)

    def _left_out(self, source: Path, error: CompileError) -> objects.Built:
        """An empty object, which is made again once the file changes."""
        first = next((line for line in str(error).splitlines() if "error:" in line), "")
        warnings.warn(f"{source.name} does not compile, so it is left out: {first}", RuntimeWarning, stacklevel=1)
        code, _, _ = self._compile("-MMD", "-c", "-x", "c++", self._ours[0] / "jumar/host/operator/groups.h")
        return _joined({}, code, {str(source): disk_cache.digest(source.read_bytes())})

    def _precompile(self) -> Path:
        """Most of the time to compile a host file would go to the standard library's headers."""

        def build() -> objects.Built:
            header = self._ours[0] / "jumar/host/operator/standard.h"
            return objects.Built(*self._compile("-MD", "-fpch-instantiate-templates", "-x", "c++-header", header)[:2])

        (path := self._scratch / "standard.pch").write_bytes(objects.cached(("standard library",), build).data)
        return path

    def _compile(self, *arguments: str | Path) -> tuple[bytes, dict[str, str], str]:
        """The output, the digests of the files that it came from, and what clang printed."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            output, rule = Path(folder, "output"), Path(folder, "rule")
            done = clang.run(*_FLAGS, *arguments, "-MT", "unit", "-MF", rule, "-o", output)
            if done.returncode:
                raise CompileError(explained(done.stderr.decode(errors="replace"), True, self._ours))
            names = [name for name in clang.files_in_rule(rule.read_bytes()) if not name.startswith(str(self._scratch))]
            files = {name: disk_cache.digest(Path(name).read_bytes()) for name in names}
            return output.read_bytes(), files, done.stdout.decode(errors="replace")
