"""Finds a project's files and options, by the conventions of the vendor's builds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from jumar.chips import Arch, Chip
from jumar.errors import CompileError, bad_argument

_SOURCES = (".cpp", ".cc", ".cxx", ".asc")
_HEADERS = (".h", ".hpp", ".inc")
_NOT_BUILT = re.compile(r"op_api|tests?|ut|build|build_out|aclnn_.*|\..*")
"""The aclnn layer is what a call of the operator replaces."""
_SHARED = ("common/include", "common/inc", "utils/inc", "common/include/kernel", "utils/inc/kernel")
"""Where a repository of many operators keeps the headers that they share."""
_MOST_LEVELS_UP = 3
_FAMILIES = {
    Arch.A2: ("Ascend910B", "arch22", "arch32"),
    Arch.A3: ("Ascend910_93", "arch22", "arch32"),
    Arch.A950: ("Ascend950", "arch35"),
    Arch.INFERENCE: ("Ascend310P", "arch20"),
}
"""The name that `AddConfig` takes, in lower case, and the subfolders that are for this family alone."""
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_OPTIONS = re.compile(r"\b(if|endif|add_ops_compile_options|npu_op_kernel_options)\s*\(([^()]*)", re.IGNORECASE)


def family_of(arch: Arch) -> str:
    if arch not in _FAMILIES:
        raise CompileError(f"Ascend C cannot be compiled for {arch.value}")
    return _FAMILIES[arch][0]


def arch_of(config: str) -> Arch | None:
    name = config.replace("ascend910_95", "ascend950")
    return next((arch for arch, (family, *_) in _FAMILIES.items() if family.lower() == name), None)


def code_of(file: Path) -> str:
    """Its text without comments. Each line keeps its number."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    return _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


@dataclass(frozen=True)
class Entry:
    """The function that is an operator's kernel."""

    file: Path
    name: str
    is_template: bool
    line: int


@dataclass(frozen=True)
class Options:
    """Those of the kernel's compilation that matter here."""

    auto_sync: bool
    defines: tuple[str, ...]


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise bad_argument(FileNotFoundError(f"there is no folder {str(root)!r} to load an operator from"))
        self.root = root
        is_flat = not (root / "op_host").is_dir()
        self.host, self.kernel = (root, root) if is_flat else (root / "op_host", root / "op_kernel")
        self._kernel_files = _files_in(self.kernel, _SOURCES + _HEADERS, is_flat)
        self._host_files = _files_in(self.host, _SOURCES, is_flat)
        if is_flat:
            self._host_files = [file for file in self._host_files if "__global__" not in code_of(file)]
        if not any(re.search(r"\bOP_ADD\s*\(", code_of(file)) for file in self._host_files):
            raise self._no_project("op_host/ with a .cpp file that has an OpDef and its OP_ADD", self.host)
        if not any("__global__" in code_of(file) for file in self._kernel_files):
            raise self._no_project("op_kernel/ with a .cpp file that has a __global__ function", self.kernel)

    def _no_project(self, lacked: str, where: Path) -> Exception:
        inside = sorted(each.parent.name for each in self.root.glob("*/op_host"))
        hint = f"; these folders inside it look like projects: {', '.join(inside)}" if inside else ""
        also = ", or such a file in the folder itself" if where == self.root else ""
        message = f"{str(self.root)!r} is no operator project: it needs {lacked}{also}{hint}"
        return bad_argument(FileNotFoundError(message))

    def host_sources(self, arch: Arch) -> tuple[list[Path], list[Path]]:
        """Those to build, and those in the subfolders of other chips, which are built only if the first call them."""
        family_of(arch)
        others = {name for _, *names in _FAMILIES.values() for name in names} - set(_FAMILIES[arch])
        spare = [file for file in self._host_files if others & set(file.relative_to(self.host).parts)]
        return [file for file in self._host_files if file not in spare], spare

    def shared_folders(self) -> list[Path]:
        found: list[Path] = []
        for above in (self.root, *self.root.parents[:_MOST_LEVELS_UP]):
            found += filter(Path.is_dir, (above / name for name in _SHARED))
            if (above / ".git").exists():
                break
        return found

    def entry(self, operator: str, file_stem: str = "", function: str = "") -> Entry:
        """Unless the OpDef names them, the function is the operator's name in snake case, in whichever file has it."""
        wanted = function or operator
        heading = re.compile(r"(\btemplate\s*<[^;{}]*)?\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(")
        found = [
            Entry(file, each[2], bool(each[1]), each.string.count("\n", 0, each.start(2)) + 1)
            for file in self._kernel_files
            if file.suffix in _SOURCES
            for each in heading.finditer(code_of(file))
        ]
        named = [each for each in found if squashed(each.name) == squashed(wanted)]
        if not named:
            others = ", ".join(sorted({each.name for each in found})) or "none"
            name = function or re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", operator).lower()
            raise CompileError(f"{self.kernel} has no kernel named {name}, which {operator} needs; it has {others}")
        return min(named, key=lambda each: (each.file.stem != file_stem, each.file.stem != each.name, each.file))

    def kernel_code(self) -> str:
        return "\n".join(map(code_of, self._kernel_files))

    def options(self, operator: str, chip: Chip) -> Options:
        """From the CMake files, which are not run. So a macro that an `if` defines is left out."""
        modes, defines = set[str](), list[str]()
        for file in dict.fromkeys(each / "CMakeLists.txt" for each in (self.root, self.host, self.kernel)):
            text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
            depth = 0
            for command, arguments in _OPTIONS.findall(re.sub(r"#.*", "", text)):
                depth += {"if": 1, "endif": -1}.get(command.lower(), 0)
                words = arguments.replace('"', " ").split()
                is_for_chip = "COMPUTE_UNIT" not in words or family_of(chip.arch).lower() in map(str.lower, words)
                if is_for_chip and (operator in words or "ALL" in words):
                    modes |= {word for word in words if word.startswith("--cce-auto-sync")}
                    defines += (word for word in words if not depth and re.fullmatch(r"-D\w+(=[^$]*)?", word))
        return Options(modes != {"--cce-auto-sync=off"}, tuple(defines))


def squashed(name: str) -> str:
    return name.replace("_", "").lower()


def _files_in(folder: Path, suffixes: tuple[str, ...], is_flat: bool) -> list[Path]:
    files = (file for file in folder.glob("*" if is_flat else "**/*") if file.suffix in suffixes and file.is_file())
    return sorted(file for file in files if not any(map(_NOT_BUILT.fullmatch, file.relative_to(folder).parts)))
