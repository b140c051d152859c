"""Finds the parts of an installed CANN."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from jumar.device.errors import SIMULATE_INSTEAD, CardError

_PROGRAM_FOLDERS = ("bin", "compiler/bin", "compiler/ccec_compiler/bin", "tools/bisheng_compiler/bin")
# CANN 9 keeps the Ascend C headers under asc, and CANN 8 under tikcpp.
_INCLUDE_FOLDERS = (
    "compiler/tikcpp/tikcfw",
    "compiler/tikcpp/tikcfw/interface",
    "compiler/tikcpp/tikcfw/impl",
    "asc",
    "asc/include",
    "asc/include/basic_api",
    "asc/include/adv_api",
    "asc/include/utils",
    "asc/impl/basic_api",
    "asc/impl/adv_api",
    "asc/impl/utils",
    "asc/include/basic_api/reg_compute",
    "asc/include/c_api",
    "asc/include/simt_api",
    "asc/impl/basic_api/reg_compute",
    "asc/impl/c_api",
    "asc/impl/simt_api",
)
_VERSION_HEADERS = ("include/version/cann_version.h", "include/version/asc_devkit_version.h")


@dataclass(frozen=True)
class Toolkit:
    home: Path

    @staticmethod
    def find() -> Toolkit:
        home = os.environ.get("ASCEND_HOME_PATH")
        if not home or not os.path.isdir(home):
            problem = f"is {home}, which is not a folder" if home else "is not set"
            raise CardError(
                f"Backend.NPU needs a card and CANN, but ASCEND_HOME_PATH {problem}; "
                f"install CANN and source its set_env.sh. {SIMULATE_INSTEAD}"
            )
        return Toolkit(Path(home).resolve())

    @property
    def runtime(self) -> Path:
        return self.home / "lib64/libascendcl.so"

    @property
    def compiler(self) -> str:
        return self._program("bisheng", "PYASC_COMPILER")

    @property
    def linker(self) -> str:
        return self._program("ld.lld", "PYASC_LINKER")

    @property
    def include_folders(self) -> list[Path]:
        return [self.home / name for name in _INCLUDE_FOLDERS if (self.home / name).is_dir()]

    @property
    def version_headers(self) -> list[Path]:
        return [self.home / name for name in _VERSION_HEADERS if (self.home / name).is_file()]

    def _program(self, name: str, variable: str) -> str:
        if chosen := os.environ.get(variable):
            found, problem = shutil.which(chosen), f"{variable} is {chosen}, which is not a program"
        else:
            # CANN's own come first: the system's ld.lld cannot link for an AI core.
            folders = os.pathsep.join(str(self.home / folder) for folder in _PROGRAM_FOLDERS)
            found = shutil.which(name, path=folders) or shutil.which(name)
            problem = f"{name} is neither in {self.home} nor on PATH; install CANN's toolkit, or set {variable}"
        if found is None:
            raise CardError(f"{problem}. {SIMULATE_INSTEAD}")
        return os.path.abspath(found)
