"""Runs clang, which the `ziglang` wheel holds. It does all the C++; we parse none."""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jumar.chips import Arch, CoreKind
from jumar.cpp import headers, precompiled, vendor
from jumar.cpp.diagnostics import explained
from jumar.cpp.grids import simt_problem
from jumar.cpp.paths import normalized
from jumar.cpp.rewriting import for_clang
from jumar.errors import CompileError
from jumar.output import say

_MACHINE = platform.machine()
_ARCHITECTURES = {
    Arch.A2: (2201, 220, "C220"),
    Arch.A3: (2201, 220, "C220"),
    Arch.A950: (3510, 310, "C310"),
    Arch.INFERENCE: (2002, 200, "M200"),
}
"""`__NPU_ARCH__`, `__CCE_AICORE__`, and the name in `__DAV_*__`."""
_LANGUAGE = (
    "-std=c++17", "-fsigned-char", "-ffp-contract=off", "-fno-math-errno", "-Xclang", "-ffloat16-excess-precision=none",
    "-Xclang", "-fbfloat16-excess-precision=none", "-fconstexpr-steps=20000000", "-fno-color-diagnostics",
    # The vendor's compiler is an older clang, to which these were no errors.
    "-Wno-return-mismatch", "-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-specialization",
    "-Wno-ignored-attributes", "-Wno-unknown-pragmas", "-Wno-vla-cxx-extension",
    "-fdeclspec",  # for `LocalTensor::address_`, which is computed
)  # fmt: skip
_DEVICE = (
    # -O1 marks where each variable lives, and no pass runs.
    "-O1", "-Xclang", "-disable-llvm-passes", "-fignore-exceptions", "-fno-threadsafe-statics", "-U_FORTIFY_SOURCE",
    # Nothing may be assumed from undefined behaviour, since a kernel that has some must still be checked.
    "-fwrapv", "-fwrapv-pointer", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-fno-finite-loops",
    "-fno-strict-return", "-Xclang", "-no-enable-noundef-analysis", "-ftrivial-auto-var-init=pattern",
    "-Xclang", "-fsanitize=implicit-signed-integer-truncation,implicit-unsigned-integer-truncation",
    "-Xclang", "-fsanitize-recover=implicit-signed-integer-truncation,implicit-unsigned-integer-truncation",
)  # fmt: skip
_LIBCXX_SETTINGS = (
    "__GLIBC_MINOR__=31", "_LIBCPP_ABI_VERSION=1", "_LIBCPP_ABI_NAMESPACE=__1", "_LIBCPP_HAS_THREADS=1",
    "_LIBCPP_HAS_MONOTONIC_CLOCK", "_LIBCPP_HAS_TERMINAL", "_LIBCPP_HAS_MUSL_LIBC=0", "_LIBCPP_HAS_FILESYSTEM=1",
    "_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0", "_LIBCPP_HAS_RANDOM_DEVICE", "_LIBCPP_HAS_LOCALIZATION",
    "_LIBCPP_HAS_UNICODE", "_LIBCPP_HAS_WIDE_CHARACTERS", "_LIBCPP_HAS_TIME_ZONE_DATABASE",
    "_LIBCPP_PSTL_BACKEND_SERIAL", "_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
)  # fmt: skip
_SELF_CONTAINED = ("-Xclang", "-fmodules-embed-all-files", "-fpch-instantiate-templates")
_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/")


@dataclass(frozen=True)
class Unit:
    """One file, and how to compile it. Paths are absolute."""

    path: str
    arch: Arch
    flags: tuple[str, ...] = ()
    """The user's, such as `-D` and `-I`."""
    has_host_code: bool = False
    """It then takes the system's C++ library, which the host code is linked with. Kernels need none."""
    appended: str = ""
    """Code of ours that follows the file."""
    toolkit: vendor.VendorHeaders | None = field(default_factory=vendor.chosen)
    """Its headers stand in for ours."""


def zig_folder() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("Ascend C needs a compiler, which Jumar's extra brings: pip install 'jumar[cpp]'")
    return Path(spec.origin).parent


def run(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    zig = zig_folder()
    command = [zig / "zig", "clang", "-target", f"{_MACHINE}-linux-gnu", "-resource-dir", zig / "lib", *arguments]
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)


def _own_library() -> list[str]:
    lib, family = zig_folder() / "lib", _MACHINE.removesuffix("_64")
    systems = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    folders = [lib / "libcxx/include", lib / "include", *(lib / "libc/include" / name for name in systems)]
    return ["-nostdinc", *(f"-isystem{folder}" for folder in folders), *(f"-D{macro}" for macro in _LIBCXX_SETTINGS)]


def _macros(arch: Arch, core: CoreKind | None) -> list[str]:
    """With no core, those of the host's pass."""
    if arch not in _ARCHITECTURES:
        raise CompileError(f"Ascend C cannot be compiled for {arch.value}")
    version, generation, name = _ARCHITECTURES[arch]
    if core is None:
        return ["-D__CCE__", "-D__NPU_HOST__", f"-DJUMAR_NPU_ARCH={version}", f"-DJUMAR_ARCH_VERSION={arch.version}"]
    side = "CUBE" if core is CoreKind.AIC else "VEC"
    macros = ["__CCE__", "__NPU_DEVICE__", f"__NPU_ARCH__={version}", f"JUMAR_NPU_ARCH={version}"]
    macros += [f"__CCE_AICORE__={generation}", f"__DAV_{side}__", f"__DAV_{name}__", f"__DAV_{name}_{side}__"]
    return [f"-D{macro}" for macro in (*macros, f"JUMAR_ARCH_VERSION={arch.version}")]


def files_in_rule(rule: bytes) -> list[str]:
    """The files in a rule for make."""
    names = re.findall(r"(?:\\[ #]|\S)+", os.fsdecode(rule).replace("\\\n", " ").partition(": ")[2])
    return [normalized(re.sub(r"\\([ #])", r"\1", name).replace("$$", "$")) for name in names]


def _other_chips_with(own: Arch, folders: list[Path]) -> Callable[[str], list[str]]:
    """A function that gives the chips whose headers declare a name, if those of `own` do not mention it."""

    @cache
    def text(arch: Arch) -> str:
        includes = (f"--include={name}" for name in ("jumar/prelude.h", "kernel_operator.h", "c_api/asc_simd.h"))
        options = [*_LANGUAGE, *_macros(arch, CoreKind.AIV), *_own_library(), *(f"-isystem{each}" for each in folders)]
        return re.sub(
            r'"[^"\n]*"', "", run(*options, *includes, "-E", "-P", "-dD", "-xc++", os.devnull).stdout.decode()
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
        self.language = [*_LANGUAGE, *_macros(unit.arch, core), *([] if unit.has_host_code else _own_library())]
        self.code = [*(() if self.is_for_host else _DEVICE), *flags, "-g", "-fno-discard-value-names"]
        self.search = [f"-isystem{each}" for each in self.ours]
        self.prelude = ["-include", "jumar/prelude.h"]
        if self.toolkit:
            self.search = [f"-isystem{each}" for each in self.toolkit.include_folders(self.ours)]
            self.prelude = ["-include", "jumar/toolkit/prelude.h"]

    def run(self) -> tuple[Path, dict[str, bytes]]:
        unit, output = self.unit, self.folder / "unit.ll"
        (main := self.folder / "unit.cpp").write_text(unit.appended + "\n", encoding="utf-8")
        source = [*unit.flags, "-x", "c++", *(["-include", unit.path, str(main)] if unit.appended else [unit.path])]
        files, vendors = self._included(source)
        changed = {name: new for name, text in files.items() if (new := self._rewritten(text)) != text}
        source += _remapped(changed, self.folder / "user")
        if self.toolkit:
            self.search += _remapped(self.toolkit.rewritten_files(self.is_for_host), self.folder / "toolkit")
            self._use_precompiled(self.toolkit, files, vendors)
        done = run(*self.language, *self.search, *self.prelude, *source, *self.code, "-S", "-emit-llvm", "-o", output)
        if done.returncode:
            errors, chips = done.stderr.decode(errors="replace"), _other_chips_with(unit.arch, self.ours)
            raise CompileError(explained(errors, unit.has_host_code, self.ours, chips, self.toolkit))
        return output, files

    def _included(self, source: list[str]) -> tuple[dict[str, bytes], set[str]]:
        """The user's files with what they hold, and the real paths of the toolkit's."""
        # What cannot be found is reported by the compilation itself.
        rule = run(*self.language, *self.search, *self.prelude, *source, "-M", "-MG", "-MT", "unit").stdout
        needed = files_in_rule(rule) or [self.unit.path]
        others = (f"{self.folder}/", f"{zig_folder()}/", *(f"{each}/" for each in self.ours), *_SYSTEM_FOLDERS)
        vendors = {name for name in needed if self.toolkit and self.toolkit.holds(name) and name != self.unit.path}
        users = (name for name in needed if not name.startswith(others) and name not in vendors)
        files = {name: Path(name).read_bytes() for name in users if os.path.isfile(name)}
        return files, set(map(os.path.realpath, vendors))

    def _rewritten(self, text: bytes) -> bytes:
        return for_clang(_outside_device(text) if self.toolkit and self.is_for_host else text, self.is_for_host)

    def _use_precompiled(self, toolkit: vendor.VendorHeaders, files: dict[str, bytes], vendors: set[str]) -> None:
        flags, output = self.unit.flags, self.folder / "toolkit.pch"
        if "-include" in flags or not any(name.endswith(f"/{precompiled.HEADER}") for name in vendors):
            return
        options = [*self.language, *(flag for flag in flags if flag.startswith(("-std", "-f"))), *self.code]

        def build() -> tuple[bytes, list[str]]:
            """After an error it gives nothing, and the compilation itself reports that."""
            say("jumar: parsing the toolkit's headers, which later compilations need not do")
            (source := self.folder / "toolkit.h").write_text(f"#include <{precompiled.HEADER}>\n")
            rule = self.folder / "toolkit.d"
            command = [*options, *self.search, *self.prelude, *_SELF_CONTAINED, "-x", "c++-header", str(source)]
            if run(*command, "-MD", "-MF", rule, "-o", output).returncode:
                return b"", []
            return output.read_bytes(), list(filter(toolkit.holds, files_in_rule(rule.read_bytes())))

        header = precompiled.precompiled((toolkit, options, headers.prelude_digest()), build)
        if header.data and header.suits(vendors, files.values(), flags):
            output.write_bytes(header.data)
            # The folder that it was made in is gone, and the key that it is kept under says what it suits.
            self.prelude = ["-Xclang", "-include-pch", "-Xclang", str(output), "-Xclang", "-fno-validate-pch"]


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
