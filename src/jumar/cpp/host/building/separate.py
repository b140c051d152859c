"""Separate compilation, `-dc`: a kernel may call a function of another file.

Each such object carries its device code as clang wrote it. The parts are joined and inlined at the first launch.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from jumar import disk_cache, settings
from jumar.chips import CoreKind
from jumar.cpp import clang, compiled, headers
from jumar.cpp.compilation import to_llvm
from jumar.cpp.compiled import DeviceCode
from jumar.errors import CompileError

_AS_IT_IS = ("-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names")


def part(unit: clang.Unit, core: CoreKind) -> DeviceCode:
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        path, files = to_llvm(unit, core, Path(folder))
        return compiled.code_of(unit, path.read_text(encoding="utf-8"), files)


def joined(own: DeviceCode, others: Sequence[DeviceCode]) -> DeviceCode:
    """`own` keeps its symbols, where two files have a static one of the same name."""
    parts = [own, *others]
    key = disk_cache.name_for((parts, headers.fingerprint()))
    if stored := disk_cache.read(path := settings.cache_dir() / "cpp" / f"{key}.device"):
        return DeviceCode.unpacked(stored)
    with tempfile.TemporaryDirectory(prefix="jumar-") as scratch:
        folder = Path(scratch)
        for number, each in enumerate(parts):
            (folder / f"{number}.ll").write_text(each.text, encoding="utf-8")
        libraries: list[str | Path] = []
        for number in range(1, len(parts)):
            _run(folder / f"{number}.ll", "-c", "-o", folder / f"{number}.bc")
            libraries += ["-Xclang", "-mlink-bitcode-file", "-Xclang", folder / f"{number}.bc"]
        _run(folder / "0.ll", *libraries, "-S", "-o", folder / "joined.ll")
        text = compiled.inlined(folder / "joined.ll", next(iter(own.files)))
    files = {name: digest for each in parts for name, digest in each.files.items()}
    code = DeviceCode(
        text,
        files,
        any(each.depends_on_core for each in parts),
        ub_options=sorted({option for each in parts for option in each.ub_options}),
        has_vendor_library=any(each.has_vendor_library for each in parts),
    )
    disk_cache.write(path, code.packed())
    return code


def _run(*arguments: str | Path) -> None:
    if (done := clang.run(*arguments, *_AS_IT_IS)).returncode:
        raise CompileError(f"the files' device code could not be joined\n{done.stderr.decode(errors='replace')}")
