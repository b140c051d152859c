"""Runs clang, which the `ziglang` wheel holds. It does all the C++; we parse none."""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jumar.chips import Arch, CoreKind
from jumar.cpp import headers
from jumar.cpp.diagnostics import explained
from jumar.cpp.grids import simt_problem
from jumar.cpp.rewriting import rewritten, without_device_bodies
from jumar.errors import CompileError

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
    return [os.path.abspath(re.sub(r"\\([ #])", r"\1", name).replace("$$", "$")) for name in names]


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
    ours = headers.include_folders(folder)
    main = folder / "unit.cpp"
    main.write_text(unit.appended + "\n", encoding="utf-8")
    common = [*_LANGUAGE, *_macros(unit.arch, core), *([] if unit.has_host_code else _own_library())]
    common += [*(f"-isystem{each}" for each in ours), "-include", "jumar/prelude.h", *unit.flags, "-x", "c++"]
    common += ["-include", unit.path, str(main)] if unit.appended else [unit.path]
    # What cannot be found is reported by the compilation itself.
    needed = files_in_rule(run(*common, "-M", "-MG", "-MT", "unit").stdout) or [unit.path]
    others = (f"{folder}/", f"{zig_folder()}/", *(f"{each}/" for each in ours), *_SYSTEM_FOLDERS)
    files = {name: Path(name).read_bytes() for name in needed if not name.startswith(others) and os.path.isfile(name)}
    for number, (name, text) in enumerate(files.items()):
        text = re.sub(rb"\r(?!\n)", b"\n", text)  # to clang, a CR alone ends a line too
        if (new := rewritten(text if core is not None else without_device_bodies(text))) != text:
            (folder / f"{number}.rewritten").write_bytes(new)
            # The option ends a name at its first semicolon, and clang knows a file under any of its names.
            (link := folder / f"{number}.link").symlink_to(name)
            original = link if ";" in name else name
            common += ["-Xclang", "-remap-file", "-Xclang", f"{original};{folder / f'{number}.rewritten'}"]
    output = folder / "unit.ll"
    code = _DEVICE if core is not None else ()
    done = run(*common, *code, *flags, "-g", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", output)
    if done.returncode:
        errors, chips = done.stderr.decode(errors="replace"), _other_chips_with(unit.arch, ours)
        raise CompileError(explained(errors, unit.has_host_code, ours, chips))
    return output, files
