"""What stands in for an installed CANN when a program is built: the runtime library, and a folder for CMake."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from jumar import __version__, disk_cache, output, settings
from jumar.cpp import clang, headers, vendor
from jumar.errors import CompileError

RUNTIME = "ascendcl"
VENDOR_LIBRARIES = frozenset(
    """acl_rt ascend_dump ascend_hal ascendalog ascendc_runtime ascendcl c_sec error_manager exe_graph graph graph_base
    mmpa msprofiler nnopbase platform profapi register runtime tiling_api unified_dlog""".split()  # noqa: SIM905
)
"""Programs link with these. All that Jumar has of them is in the one named `RUNTIME`."""
_HOST_FOLDERS = ("acl", "graph", "kernel_tiling", "opdev", "platform", "register", "runtime", "tiling", "jumar/host")
_TILERS_FOLDERS = ("graph", "kernel_tiling", "platform", "register", "tiling")
_HERE = Path(__file__).parent
_EMPTY_ARCHIVE = b"!<arch>\n"
_LACKING = re.compile(
    r"(?:identifier|type name|undefined reference to) [`']((?:acl|rt)[A-Z]\w+|acl(?:rt|nn|mdl|prof|op)\w+)'"
)


def with_missing_functions(errors: str) -> str:
    names = dict.fromkeys(_LACKING.findall(errors))
    return f"{errors}\njumar: Jumar's ACL does not have {', '.join(names)}" if names else errors


def _c_text(name: str, text: str) -> str:
    escaped = "\\x" + os.fsencode(text).hex(" ").replace(" ", "\\x")
    return f'const char {name}[] = "{escaped}";\n'


def runtime_library() -> bytes:
    """An archive. It names this Python, which a program starts when nothing else serves it."""
    from jumar.cpp.host.api import writing

    sources = {path.name: path.read_text(encoding="utf-8") for path in sorted((_HERE / "native").glob("*.c"))}
    sources["acl.c"] = writing.acl_definitions()
    sources["origin.c"] = _c_text("jumar_host_python", sys.executable) + _c_text("jumar_host_version", __version__)
    path = settings.cache_dir() / "cpp" / f"{disk_cache.name_for(sources)}.runtime"
    if stored := disk_cache.read(path):
        return stored
    with tempfile.TemporaryDirectory(prefix="jumar-") as scratch:
        folder = Path(scratch)
        includes = [f"-isystem{each}" for each in headers.include_folders(folder)]
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
            done = clang.run(folder / name, *includes, "-O1", "-fPIC", "-c", "-o", folder / f"{name}.o")
            if done.returncode:
                hint = "host code needs the system's C library and its headers; install g++, as with `apt install g++`"
                raise CompileError(f"{done.stderr.decode(errors='replace')}{hint}")
        members = [f"{name}.o" for name in sources]
        subprocess.run([clang.zig_folder() / "zig", "ar", "rcs", "all.a", *members], cwd=folder, check=True)
        archive = (folder / "all.a").read_bytes()
    disk_cache.write(path, archive)
    return archive


def _launcher_header(name: str) -> str:
    return f'#pragma once\n#include "acl/jumar_launcher.h"\nJUMAR_LAUNCHER({name})\n'


def launcher_headers(names: Iterable[str]) -> Path:
    """A folder with `aclrtlaunch_NAME.h` for each of these kernels. The vendor's build generates those too."""
    folder = settings.cache_dir().absolute() / "cpp" / "launchers"
    for name in names:
        _update(folder / f"aclrtlaunch_{name}.h", _launcher_header(name).encode())
    return folder


def _update(path: Path, data: bytes) -> None:
    """A file that is right already keeps its date, so that make rebuilds nothing."""
    if not path.is_file() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        output.save(path, data)


def _tilers_for_cmake(installed: vendor.VendorHeaders) -> str:
    """Gives a plain C++ target the toolkit's tilers, as its Ascend C files have them."""
    folders = (f"[==[$<$<COMPILE_LANGUAGE:CXX>:{folder}>]==]" for folder in installed.folders)
    flags = shlex.join(["-rdynamic", *installed.linker_flags()])
    libraries = f"string(APPEND CMAKE_CXX_STANDARD_LIBRARIES [==[ {flags}]==])"
    return f"include_directories(SYSTEM {' '.join(folders)})\n{libraries}\n"


def cmake_folder() -> Path:
    """Write the package for `find_package(ASC)`. It has CANN's `bin`, `include` and `lib64`, for plain C++ targets."""
    files = {f"lib64/lib{name}.a": _EMPTY_ARCHIVE for name in VENDOR_LIBRARIES}
    files[f"lib64/lib{RUNTIME}.a"] = runtime_library()
    files |= {path.name: path.read_bytes() for path in (_HERE / "cmake").iterdir()}
    files["bin/jumar-cc"] = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m jumar.cli._cc "$@"\n'.encode()
    names, key = set(_HOST_FOLDERS), [sys.executable, str(_HERE)]
    if (installed := vendor.chosen()) and installed.has_tilers:
        names -= set(_TILERS_FOLDERS)
        key.append(installed.home)
        files["Toolkit.cmake"] = os.fsencode(_tilers_for_cmake(installed))
    with tempfile.TemporaryDirectory(prefix="jumar-") as scratch:
        for root in headers.include_folders(Path(scratch)):
            for path in (path for name in names for path in (root / name).rglob("*.h")):
                files[f"include/{path.relative_to(root)}"] = path.read_bytes()
    folder = settings.cache_dir().absolute() / "cpp" / f"toolkit-{disk_cache.name_for(tuple(key))[:12]}"
    for name, data in files.items():
        _update(folder / name, data)
    (folder / "bin/jumar-cc").chmod(0o755)
    return folder
