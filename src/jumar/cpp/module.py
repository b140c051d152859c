"""`jumar.load`: the kernels of Ascend C files, as things that Python launches."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from jumar import settings
from jumar.chips import Chip, CoreKind, chip_named
from jumar.cpp import vendor
from jumar.cpp.clang import Unit
from jumar.cpp.compiled import device_code
from jumar.cpp.grids import PURE_SIMT
from jumar.cpp.kernel import Kernel, kernels_in
from jumar.cpp.llvm.annotations import INSTANCE
from jumar.errors import bad_argument
from jumar.sim.compile.libraries import native_work

StrPath = str | os.PathLike[str]
_TEMPLATE_ID = re.compile(r"[A-Za-z_][\w:]*\s*<[\w\s:,<>()+*-]*>", re.ASCII)


class Module:
    """`module.name` or `module["name"]` is a kernel, and `module["name<half, 128>"]` an instance of a template."""

    def __init__(self, units: Sequence[Unit], chip: Chip) -> None:
        self._units, self._chip = units, chip
        self._kernels: dict[str, list[Kernel]] = {}
        for unit in units:
            # A first launch needs the simulator's own code, which is compiled while clang runs.
            for kernel in kernels_in(partial(device_code, unit, meanwhile=native_work), chip).values():
                for name in {kernel.name, kernel.name.rpartition("::")[2] if "<" not in kernel.name else kernel.name}:
                    self._kernels.setdefault(name, []).append(kernel)

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels and isinstance(name, str) and _TEMPLATE_ID.fullmatch(name):
            self._kernels[name] = [self._instance(name)]
        found = self._kernels.get(name, [])
        if len(found) > 1:
            places = " and ".join(f"{kernel.location.file}:{kernel.location.line}" for kernel in found)
            raise bad_argument(KeyError(f"{name!r} names several kernels, at {places}"))
        if not found:
            known = f"the kernels are {', '.join(sorted(self._kernels))}" if self._kernels else "there is none"
            hint = "a template needs its arguments, as in module['add<half>']"
            raise bad_argument(KeyError(f"no kernel is named {name!r}; {known}, and {hint}"))
        return found[0]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            kernel = vars(self)[name] = self[name]
        except KeyError as error:
            raise bad_argument(AttributeError(error.args[0])) from None
        return kernel

    def __dir__(self) -> list[str]:
        return [name for name in self._kernels if name.isidentifier()]

    def _instance(self, name: str) -> Kernel:
        stem = re.escape(re.split(r"\s*<", name)[0].rpartition(":")[2]).encode()
        unit = next((unit for unit in self._units if _mentions(unit, stem)), self._units[0])
        unit = replace(unit, appended=f'#line 1 "module[...]"\nauto* {INSTANCE} = &{name};')
        for symbol, kernel in kernels_in(partial(device_code, unit), self._chip).items():
            if INSTANCE in device_code(unit, CoreKind.AIV).kernels[symbol]:
                return kernel
        raise bad_argument(KeyError(f"{name!r} is no kernel: it lacks __global__"))


def _mentions(unit: Unit, name: bytes) -> bool:
    for file in device_code(unit, CoreKind.AIV).files:
        with open(file, "rb") as stream:
            if re.search(rb"\b%b\s*\(" % name, stream.read()):
                return True
    return False


def flags_for(include_dirs: Iterable[StrPath], defines: Mapping[str, Any]) -> tuple[str, ...]:
    if isinstance(include_dirs, str | os.PathLike):
        raise bad_argument(TypeError("include_dirs is a list of folders, not one folder"))
    flags = [f"-I{os.path.abspath(folder)}" for folder in include_dirs]
    for name, value in defines.items():
        text = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", name)) or "\n" in text:
            raise bad_argument(ValueError(f"defines: {name!r} must be a macro's name, and its value one line"))
        flags.append(f"-D{name}={text}")
    return tuple(flags)


def load(
    path: StrPath | Iterable[StrPath],
    include_dirs: Iterable[StrPath] = (),
    defines: Mapping[str, Any] | None = None,
    chip: str | None = None,
    enable_simt: bool = False,
    headers: str | None = None,
) -> Module:
    """Compile an Ascend C file, or several, and give their kernels: `module.add[blocks](x, y, z)`.

    With `enable_simt` they are pure SIMT kernels: `module.add[blocks, threads](x, y, z)`.
    `headers="toolkit"` compiles against the CANN at `ASCEND_HOME_PATH`.
    A compile error raises `jumar.CompileError`, with clang's message.
    """
    paths = [os.path.abspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not paths:
        raise bad_argument(ValueError("load needs at least one file"))
    for each in paths:
        if not os.path.isfile(each):
            raise bad_argument(FileNotFoundError(f"there is no file {each!r} to load"))
    target = settings.chip(settings.ASC_CHIP) if chip is None else chip_named(chip)
    flags = flags_for(include_dirs, defines or {}) + ((PURE_SIMT,) if enable_simt else ())
    toolkit = vendor.chosen(headers)
    return Module([Unit(each, target.arch, flags, toolkit=toolkit) for each in paths], target)
