"""Compiles one file of a program to an object, which holds its host code and its kernels."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from jumar import disk_cache, settings
from jumar.chips import CoreKind
from jumar.cpp import clang, headers
from jumar.cpp.compilation import to_llvm
from jumar.cpp.compiled import device_code
from jumar.cpp.diagnostics import explained
from jumar.cpp.host.building import separate, stubs, toolkit
from jumar.cpp.host.targets import npu_arch_of
from jumar.cpp.llvm.annotations import annotations_in
from jumar.errors import CompileError

# Unoptimised code would keep every device function, so -O1 is the least. It then assumes as little as -O0 does.
_HOST = (
    "-fPIC",
    "-gdwarf-4",
    "-fno-strict-return",
    "-fno-delete-null-pointer-checks",
    "-fno-strict-aliasing",
    "-fwrapv",
)
_FRONT_END = ("-Xclang", "-disable-llvm-passes", "-Xclang", "-debug-info-kind=line-tables-only")
_ASCEND_C = re.compile(rb"__global__|__aicore__|<<<|kernel_operator\.h")
_LAUNCHER = re.compile(r"[\"'<]aclrtlaunch_(\w+)\.h[\"'>]")


@dataclass(frozen=True)
class Built:
    """An object or an executable."""

    data: bytes
    files: dict[str, str]
    """The user's files that it came from, with a digest of each."""


def cached(key: object, build: Callable[[], Built]) -> Built:
    """`build` is called only if one of the files has changed since it last was."""
    clang.zig_folder()  # without the compiler, this says what to install
    path = settings.cache_dir() / "cpp" / f"{disk_cache.name_for((key, headers.fingerprint()))}.host"
    if stored := disk_cache.read(path):
        listing, _, data = stored.partition(b"\n")
        files = json.loads(listing)
        if all(Path(name).is_file() and disk_cache.digest(Path(name).read_bytes()) == files[name] for name in files):
            return Built(data, files)
    built = build()
    disk_cache.write(path, json.dumps(built.files).encode() + b"\n" + built.data)
    return built


def compile_file(
    unit: clang.Unit, is_ascend_c: bool = False, host_flags: Sequence[str] = (), is_part: bool = False
) -> Built:
    """Unless it is known to be Ascend C, a file that uses none of that language is compiled as plain C or C++.

    The device code of one that `is_part` is joined with that of the others.
    """

    def build() -> Built:
        names = set(_LAUNCHER.findall(Path(unit.path).read_text(encoding="latin-1")))
        while True:
            with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
                flags = (*unit.flags, f"-isystem{toolkit.launcher_headers(names)}")
                try:
                    return _compile(
                        replace(unit, flags=flags), is_ascend_c, ["-O1", *_HOST, *host_flags], is_part, Path(folder)
                    )
                except CompileError as error:
                    # A header of the user's may ask for one too.
                    if names.issuperset(wanted := _LAUNCHER.findall(str(error))):
                        raise CompileError(toolkit.with_missing_functions(str(error))) from None
                    names.update(wanted)

    return cached((unit, is_ascend_c, tuple(host_flags), is_part), build)


def _compile(unit: clang.Unit, is_ascend_c: bool, flags: list[str], is_part: bool, folder: Path) -> Built:
    output = folder / "unit.o"
    if not is_ascend_c:
        language = ["-x", "c"] if unit.path.endswith(".c") else ["-x", "c++", "-std=c++17"]
        folders = headers.include_folders(folder)
        if unit.toolkit and unit.toolkit.has_tilers:
            folders = unit.toolkit.include_folders(folders, folder)
        plain = [*language, *(f"-isystem{each}" for each in folders), *unit.flags, unit.path]
        files = _users_files(clang.run(*plain, "-MM", "-MG", "-MT", "unit").stdout)
        if not any(map(_ASCEND_C.search, files.values())):
            _run(*plain, *flags, "-g", "-c", "-o", output)
            return Built(output.read_bytes(), {name: disk_cache.digest(text) for name, text in files.items()})
    text, digests = _host_module(unit, flags, is_part, folder)
    (module := folder / "host.ll").write_text(text, encoding="utf-8")
    _run(module, *flags, "-c", "-o", output)
    return Built(output.read_bytes(), digests)


def _users_files(rule: bytes) -> dict[str, bytes]:
    return {name: Path(name).read_bytes() for name in clang.files_in_rule(rule) if Path(name).is_file()}


def _host_module(unit: clang.Unit, flags: list[str], is_part: bool, folder: Path) -> tuple[str, dict[str, str]]:
    code_for = partial(separate.part if is_part else device_code, unit)
    with ThreadPoolExecutor(1) as pool:
        # Most files have kernels, so their compilation need not wait to learn that.
        likely = pool.submit(code_for, CoreKind.AIV) if b"__global__" in Path(unit.path).read_bytes() else None
        path, files = to_llvm(unit, None, folder, *flags, *_FRONT_END)
    text, digests = path.read_text(encoding="utf-8"), {name: disk_cache.digest(each) for name, each in files.items()}
    if (kernels := annotations_in(text)) or is_part:
        vector = likely.result() if likely else code_for(CoreKind.AIV)
        may_use_cube = is_part or not all("vector" in words for words in kernels.values())
        cube = code_for(CoreKind.AIC) if vector.depends_on_core and may_use_cube else None
        text = stubs.with_stubs(
            text, kernels, npu_arch_of(unit.arch), vector.packed(), cube.packed() if cube else None, is_part
        )
        digests |= vector.files | (cube.files if cube else {})
    return stubs.without_seam(text), digests


def _run(*arguments: str | Path) -> None:
    if (done := clang.run(*arguments, "-fno-color-diagnostics", "-Wno-unused-command-line-argument")).returncode:
        raise CompileError(explained(done.stderr.decode(errors="replace"), True))
