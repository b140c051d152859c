"""Takes one file through clang: it finds what the file includes, rewrites that, and gives LLVM IR."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from jumar.chips import Arch, CoreKind
from jumar.cpp import clang, headers, precompiled, vendor
from jumar.cpp.clang import Unit
from jumar.cpp.diagnostics import explained
from jumar.cpp.grids import simt_problem
from jumar.cpp.paths import resolver
from jumar.cpp.rewriting import for_clang
from jumar.errors import CompileError
from jumar.output import say

_SELF_CONTAINED = ("-Xclang", "-fmodules-embed-all-files", "-fpch-instantiate-templates")
_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/")


def _other_chips_with(own: Arch, folders: list[Path]) -> Callable[[str], list[str]]:
    """A function that gives the chips whose headers declare a name, if those of `own` do not mention it."""

    @cache
    def text(arch: Arch) -> str:
        includes = (f"--include={name}" for name in ("jumar/prelude.h", "kernel_operator.h", "c_api/asc_simd.h"))
        options = [
            *clang.LANGUAGE,
            *clang.macros_for(arch, CoreKind.AIV),
            *clang.own_library(),
            *(f"-isystem{each}" for each in folders),
        ]
        return re.sub(
            r'"[^"\n]*"', "", clang.run(*options, *includes, "-E", "-P", "-dD", "-xc++", os.devnull).stdout.decode()
        )

    def chips(name: str) -> list[str]:
        if re.search(rf"\b{name}\b", text(own)):
            return []
        # A word with no capital and no underscore may be a mere parameter there.
        declared = rf"\b{name}\b" if re.search(r"[A-Z_]", name[:-1]) else rf"\b{name} ?[(<{{]"
        return [arch.value for arch in (Arch.A2, Arch.A3, Arch.A950) if re.search(declared, text(arch))]

    return chips


def to_llvm(unit: Unit, core: CoreKind | None, folder: Path, *flags: str) -> tuple[Path, dict[str, bytes]]:
    """Compile for one kind of core, or with none for the host, into `folder`.

    Gives the LLVM text's file, and the user's files that went into it with what they held.
    """
    if problem := simt_problem(unit.flags, unit.arch):
        raise CompileError(f"{unit.path}: {problem}")
    return _Compilation(unit, core, folder, flags).run()


class _Compilation:
    def __init__(self, unit: Unit, core: CoreKind | None, folder: Path, flags: Sequence[str]) -> None:
        self.unit, self.toolkit, self.folder, self.is_for_host = unit, unit.toolkit, folder, core is None
        self.ours = headers.include_folders(folder)
        self.language = [
            *clang.LANGUAGE,
            *clang.macros_for(unit.arch, core),
            *([] if unit.has_host_code else clang.own_library()),
        ]
        self.code = [*(() if self.is_for_host else clang.DEVICE), *flags, "-g", "-fno-discard-value-names"]
        self.search = [f"-isystem{each}" for each in self.ours]
        self.prelude = ["-include", "jumar/prelude.h"]
        if self.toolkit:
            self.search = [f"-isystem{each}" for each in self.toolkit.include_folders(self.ours, folder)]
            self.prelude = ["-include", "jumar/toolkit/prelude.h"]

    def run(self) -> tuple[Path, dict[str, bytes]]:
        unit, output = self.unit, self.folder / "unit.ll"
        (main := self.folder / "unit.cpp").write_text(unit.appended + "\n", encoding="utf-8")
        source = [*unit.flags, "-x", "c++", *(["-include", unit.path, str(main)] if unit.appended else [unit.path])]
        files, vendors, needed = self._included(source)
        changed = {name: new for name, text in files.items() if (new := self._rewritten(text)) != text}
        source += _remapped(changed, self.folder / "user")
        if self.toolkit:
            rewritten = self.toolkit.rewritten_files(self.is_for_host)
            for names in precompiled.choices(needed, vendors):
                if self._use_precompiled(self.toolkit, names, rewritten, files, vendors):
                    break
            source += _remapped({name: rewritten[name] for name in vendors & rewritten.keys()}, self.folder / "toolkit")
            # The library cuts integers on purpose, and the user could not mend it if it did not.
            (ignored := self.folder / "ignored.txt").write_bytes(os.fsencode(self.toolkit.unchecked_sources()))
            source += ["-Xclang", f"-fsanitize-ignorelist={ignored}"]
        done = clang.run(
            *self.language, *self.search, *self.prelude, *source, *self.code, "-S", "-emit-llvm", "-o", output
        )
        if done.returncode:
            errors, chips = done.stderr.decode(errors="replace"), _other_chips_with(unit.arch, self.ours)
            raise CompileError(explained(errors, unit.has_host_code, self.ours, chips, self.toolkit))
        return output, files

    def _included(self, source: list[str]) -> tuple[dict[str, bytes], set[str], list[str]]:
        """The user's files with what they hold, the real paths of the toolkit's, and all the files."""
        # What cannot be found is reported by the compilation itself.
        rule = clang.run(*self.language, *self.search, *self.prelude, *source, "-M", "-MG", "-MT", "unit").stdout
        needed = clang.files_in_rule(rule) or [self.unit.path]
        others = (f"{self.folder}/", f"{clang.zig_folder()}/", *(f"{each}/" for each in self.ours), *_SYSTEM_FOLDERS)
        toolkit, resolved = self.toolkit, resolver()
        vendors = {name for name in needed if toolkit and toolkit.holds(name, resolved) and name != self.unit.path}
        users = (name for name in needed if not name.startswith(others) and name not in vendors)
        files = {name: Path(name).read_bytes() for name in users if os.path.isfile(name)}
        return files, set(map(resolved, vendors)), needed

    def _rewritten(self, text: bytes) -> bytes:
        return for_clang(_outside_device(text) if self.toolkit and self.is_for_host else text, self.is_for_host)

    def _use_precompiled(
        self,
        toolkit: vendor.VendorHeaders,
        names: list[str],
        rewritten: dict[str, bytes],
        files: dict[str, bytes],
        vendors: set[str],
    ) -> bool:
        """Tells whether the headers of these names could be taken as they were parsed before."""
        flags, output = self.unit.flags, self.folder / "toolkit.pch"
        if "-include" in flags:
            return False
        options = [*self.language, *(flag for flag in flags if flag.startswith(("-std", "-f"))), *self.code]

        def build() -> tuple[bytes, list[str]]:
            """After an error it gives nothing, and the compilation itself reports that."""
            say("jumar: parsing the toolkit's headers, which later compilations need not do")
            (source := self.folder / "toolkit.h").write_text("".join(f"#include <{name}>\n" for name in names))
            rule = self.folder / "toolkit.d"
            search = [*self.search, *_remapped(rewritten, self.folder / "precompiled")]
            command = [*options, *search, *self.prelude, *_SELF_CONTAINED, "-x", "c++-header", str(source)]
            if clang.run(*command, "-MD", "-MF", rule, "-o", output).returncode:
                return b"", []
            return output.read_bytes(), list(filter(toolkit.holds, clang.files_in_rule(rule.read_bytes())))

        key = toolkit, names, options, headers.prelude_digest(), vendor.rules_digest()
        header = precompiled.precompiled(key, build)
        if is_used := bool(header.data) and header.suits(vendors, files.values(), flags):
            output.write_bytes(header.data)
            # The folder that it was made in is gone, and the key that it is kept under says what it suits.
            self.prelude = ["-Xclang", "-include-pch", "-Xclang", str(output), "-Xclang", "-fno-validate-pch"]
            # The prelude undefined it, and the command line would now define it again.
            self.prelude.append("-U__NPU_HOST__")
        return is_used


def _outside_device(source: bytes) -> bytes:
    """The toolkit's headers see the device's macros in the host's pass too, but the user's code must not."""
    return re.sub(rb"\b__NPU_(ARCH|DEVICE|HOST)__\b", rb"__OWN_\1__", source)


def _remapped(texts: dict[str, bytes], folder: Path) -> Iterator[str]:
    """The options that have clang read these in place of the files."""
    folder.mkdir(exist_ok=True)
    for number, (name, text) in enumerate(texts.items()):
        (folder / f"{number}.rewritten").write_bytes(text)
        # The option ends a name at its first semicolon, and clang knows a file under any of its names.
        original: str | Path = name
        if ";" in name:
            (original := folder / f"{number}.link").symlink_to(name)
        yield from ("-Xclang", "-remap-file", "-Xclang", f"{original};{folder / f'{number}.rewritten'}")
