"""Links host code, with the system's linker and C++ library."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jumar.cpp import vendor
from jumar.cpp.clang import Unit
from jumar.cpp.host.building import objects, toolkit
from jumar.errors import CompileError
from jumar.output import say


def link(arguments: Sequence[str], target: str) -> None:
    """`arguments` are objects, libraries and the linker's flags, in their order."""
    if (driver := shutil.which("c++") or shutil.which("g++")) is None:
        raise CompileError(
            "host code needs the system's linker and C++ library; install g++, as with `apt install g++`"
        )
    ours = {f"-l{name}" for name in toolkit.VENDOR_LIBRARIES}
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        (runtime := Path(folder, "runtime.a")).write_bytes(toolkit.runtime_library())
        # With -rdynamic, a library that the program loads later shares its connection, and so its device.
        command = [driver, "-rdynamic", "-pthread", *(each for each in arguments if each not in ours)]
        command += [*(installed.linker_flags() if (installed := vendor.chosen()) else []), str(runtime)]
        done = subprocess.run([*command, "-o", target], stderr=subprocess.PIPE, stdin=subprocess.DEVNULL, check=False)
    messages = os.fsdecode(done.stderr).rstrip()
    if done.returncode:
        raise CompileError(toolkit.with_missing_functions(messages.replace("`jumar_host_kernel_", "the kernel `")))
    if messages:
        say(messages)


def executable(unit: Unit) -> bytes:
    """Of a program in one file."""

    def build() -> objects.Built:
        compiled = objects.compile_file(unit, is_ascend_c=unit.path.endswith(".asc"))
        with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
            (path := Path(folder, f"{Path(unit.path).name}.o")).write_bytes(compiled.data)
            link([str(path)], f"{path}.out")
            return objects.Built(Path(f"{path}.out").read_bytes(), compiled.files)

    return objects.cached(("executable", unit, sys.executable), build).data
