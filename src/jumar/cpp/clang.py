"""Runs clang, which the `ziglang` wheel holds. It does all the C++; we parse none."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from jumar.chips import Arch, CoreKind
from jumar.cpp import vendor
from jumar.cpp.paths import normalized, resolver
from jumar.errors import CompileError

_MACHINE = platform.machine()
_ARCHITECTURES = {
    Arch.A2: (2201, 220, "C220"),
    Arch.A3: (2201, 220, "C220"),
    Arch.A950: (3510, 310, "C310"),
    Arch.INFERENCE: (2002, 200, "M200"),
}
"""`__NPU_ARCH__`, `__CCE_AICORE__`, and the name in `__DAV_*__`."""
LANGUAGE = (
    "-std=c++17", "-fsigned-char", "-ffp-contract=off", "-fno-math-errno", "-Xclang", "-ffloat16-excess-precision=none",
    "-Xclang", "-fbfloat16-excess-precision=none", "-fconstexpr-steps=20000000", "-fno-color-diagnostics",
    # The vendor's compiler is an older clang, to which these were no errors.
    "-Wno-return-mismatch", "-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-specialization",
    "-Wno-ignored-attributes", "-Wno-unknown-pragmas", "-Wno-vla-cxx-extension",
    "-fdeclspec",  # for `LocalTensor::address_`, which is computed
)  # fmt: skip
DEVICE = (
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


def version() -> str:
    zig_folder()  # for its message, if the extra is missing
    return importlib.metadata.version("ziglang")


def run(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    zig = zig_folder()
    command = [zig / "zig", "clang", "-target", f"{_MACHINE}-linux-gnu", "-resource-dir", zig / "lib", *arguments]
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)


def own_library() -> list[str]:
    lib, family = zig_folder() / "lib", _MACHINE.removesuffix("_64")
    systems = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    folders = [lib / "libcxx/include", lib / "include", *(lib / "libc/include" / name for name in systems)]
    return ["-nostdinc", *(f"-isystem{folder}" for folder in folders), *(f"-D{macro}" for macro in _LIBCXX_SETTINGS)]


def macros_for(arch: Arch, core: CoreKind | None) -> list[str]:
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
    resolved = resolver()
    return [normalized(re.sub(r"\\([ #])", r"\1", name).replace("$$", "$"), resolved) for name in names]
