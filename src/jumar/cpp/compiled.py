"""A unit's device code, compiled and inlined. It is kept on disk, so a second run starts no compiler."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from jumar import disk_cache, settings, sources
from jumar.chips import Arch, CoreKind
from jumar.cpp import clang, headers, reserved_ub
from jumar.cpp.compilation import to_llvm
from jumar.cpp.llvm import inlining
from jumar.cpp.llvm.annotations import Annotations, annotations_of
from jumar.cpp.llvm.reader import Module
from jumar.errors import CompileError

_ASKS_FOR_CORE = re.compile(rb"ASC(?:END)?_IS_|g_coreType|__DAV_")


@dataclass(frozen=True)
class DeviceCode:
    text: str
    files: dict[str, str]
    """The user's files that it came from, with a digest of each."""
    depends_on_core: bool
    """Otherwise the cube and the vector cores run the same code."""
    namesakes: list[str] = field(default_factory=list)
    """A new one may hide a header that was compiled."""
    origin: list[Any] | None = None
    """Enough of its `Unit` to compile it again for the debugger."""
    ub_options: list[str] = field(default_factory=list)
    has_vendor_library: bool = False

    @cached_property
    def module(self) -> Module:
        return Module(self.text)

    @cached_property
    def kernels(self) -> Annotations:
        return annotations_of(self.text)

    def packed(self) -> bytes:
        parts = [self.text, self.files, self.depends_on_core, self.namesakes, self.origin]
        parts += [self.ub_options, self.has_vendor_library]
        return zlib.compress(json.dumps(parts).encode(), 1)

    @classmethod
    def unpacked(cls, data: bytes) -> DeviceCode:
        return cls(*json.loads(zlib.decompress(data)))

    def keep_sources(self) -> bool:
        """Have findings quote the files as they are now. Tells whether they are still those that were compiled."""
        for name, digest in self.files.items():
            try:
                text = Path(name).read_bytes()
            except OSError:
                return False
            if disk_cache.digest(text) != digest:
                return False
            sources.keep(name, text)
        return True


def _namesakes(unit: clang.Unit, files: dict[str, str]) -> list[str]:
    """The other files that an `#include` of one of these could mean."""
    folders = [Path(unit.path).parent, *(Path(flag[2:]) for flag in unit.flags if flag.startswith("-I"))]
    names = {file.relative_to(each) for file in map(Path, files) for each in folders if file.is_relative_to(each)}
    return sorted(filter(os.path.isfile, {str(folder / name) for folder in folders for name in names} - files.keys()))


def device_code(
    unit: clang.Unit, core: CoreKind, is_debugged: bool = False, meanwhile: Callable[[], object] | None = None
) -> DeviceCode:
    """If it has to be compiled, this thread calls `meanwhile` instead of waiting for clang."""
    clang.zig_folder()  # without the compiler, this says what to install
    key = unit, core, is_debugged, headers.fingerprint()
    path = settings.cache_dir() / "cpp" / f"{disk_cache.name_for(key)}.device"
    if (stored := disk_cache.read(path)) and (code := DeviceCode.unpacked(stored)).keep_sources():
        if code.namesakes == _namesakes(unit, code.files):
            return code
    if meanwhile is None:
        code, files = _compile(unit, core, is_debugged)
    else:
        headers.generated()  # here, since this thread may hold the lock that it takes
        with ThreadPoolExecutor(1) as pool:
            compiling = pool.submit(_compile, unit, core, is_debugged)
            meanwhile()
            code, files = compiling.result()
    for name, each in files.items():
        sources.keep(name, each)
    disk_cache.write(path, code.packed())
    return code


def _compile(unit: clang.Unit, core: CoreKind, is_debugged: bool) -> tuple[DeviceCode, dict[str, bytes]]:
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        compiled, files = to_llvm(unit, core, Path(folder), *["-fstandalone-debug"] * is_debugged)
        return code_of(unit, inlined(compiled, unit.path, *(files if is_debugged else ())), files), files


def code_of(unit: clang.Unit, text: str, files: dict[str, bytes]) -> DeviceCode:
    depends = bool(unit.toolkit) or any(_ASKS_FOR_CORE.search(each) for each in (*files.values(), ascii(unit).encode()))
    digests = {name: disk_cache.digest(each) for name, each in files.items()}
    origin = [unit.path, unit.arch.name, unit.flags, unit.has_host_code, unit.appended]
    options = reserved_ub.options_in(unit.flags)
    return DeviceCode(text, digests, depends, _namesakes(unit, digests), origin, options, bool(unit.toolkit))


def for_debugger(code: DeviceCode, core: CoreKind) -> DeviceCode | None:
    """The same code with the user's lines and variables kept. None if its files are no longer what they were."""
    if code.origin is None or not code.keep_sources():
        return None
    path, arch, flags, *rest = code.origin
    return device_code(clang.Unit(path, Arch[arch], tuple(flags), *rest), core, is_debugged=True)


def inlined(compiled: Path, name: str, *debugged: str) -> str:
    result = compiled.with_name("inlined.ll")
    command = [sys.executable, "-P", "-m", inlining.__name__, str(compiled), str(result), *debugged]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode == inlining.TOO_LARGE:
        limit = f"{inlining.MAX_INSTRUCTIONS:,} instructions"
        raise CompileError(f"{name}: a kernel would have more than {limit} with all its calls inlined")
    if done.returncode:
        raise CompileError(f"{name}: LLVM could not inline this file\n{done.stderr.decode(errors='replace')[-2000:]}")
    return result.read_text(encoding="utf-8")
