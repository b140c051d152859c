"""Compiles and links a kernel's Ascend C with the vendor's tools, and caches the binary."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from jumar import disk_cache, ir, settings
from jumar.ascendc.emitter import emit
from jumar.ascendc.names import entry_name
from jumar.chips import Arch, Chip, CoreKind, KernelType
from jumar.device.errors import CardError, CompilerError
from jumar.device.toolkit import Toolkit

_MAGIC_AI_CORE = 0x43554245
_MAGIC = {KernelType.AIV_ONLY: 0x41415246, KernelType.AIC_ONLY: 0x41494343}
_BINARY = "kernel.o"
_PRINTS = re.compile(r"printf|dump|assert|PrintTimeStamp", re.IGNORECASE)


class Options(Protocol):
    """The options of `asc.jit` that reach the compiler."""

    @property
    def debug(self) -> bool: ...
    @property
    def opt_level(self) -> int | None: ...
    @property
    def auto_sync_log(self) -> str | None: ...
    @property
    def bisheng_options(self) -> tuple[str, ...] | None: ...
    @property
    def always_compile(self) -> bool: ...


@dataclass(frozen=True)
class Binary:
    name: str
    code: bytes
    magic: int
    """Tells the runtime which cores it is for."""


@dataclass(frozen=True)
class _Target:
    arch: str
    backend_options: tuple[str, ...]
    defines: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Unit:
    """What one kind of core runs."""

    name: str
    arch: str
    source: str


_SPLIT_CORES = (
    "-cce-aicore-stack-size=0x8000",
    "-cce-aicore-function-stack-size=0x8000",
    "-cce-aicore-record-overflow=false",
    "-cce-aicore-addr-transform",
    "-cce-aicore-dcci-insert-for-scalar=false",
)
_UNIFIED_CORES = ("-cce-aicore-fp-ceiling=2", "-cce-aicore-record-overflow=false", "-cce-aicore-mask-opt=false")
_TARGETS = {
    Arch.A2: _Target("dav-c220", _SPLIT_CORES),
    Arch.A3: _Target("dav-c220", _SPLIT_CORES),
    Arch.A950: _Target("dav-c310", _SPLIT_CORES, ("__DAV_C310__",)),
    Arch.INFERENCE: _Target("dav-m200", _UNIFIED_CORES, flags=("--cce-mask-opt",)),
}


def build(kernel: ir.Kernel, chip: Chip, options: Options, toolkit: Toolkit) -> Binary:
    if chip.arch not in _TARGETS:
        raise CardError(f"Jumar cannot build for {chip.name}; it builds for {', '.join(a.value for a in _TARGETS)}")
    units = _units(kernel, chip)
    flags = _flags(kernel, chip, options, toolkit, prints=bool(_PRINTS.search(units[0].source)))
    tools: list[str | Path] = [toolkit.compiler, toolkit.linker, *toolkit.version_headers, *toolkit.include_folders]
    key = disk_cache.name_for((units, flags, [_identity(tool) for tool in tools]))
    path = settings.cache_dir() / "card" / f"{key}.o"
    # Only a compilation writes the log.
    code = None if options.always_compile or options.auto_sync_log else disk_cache.read(path)
    if code is None:
        code = _compile(kernel.name, units, flags, toolkit)
        disk_cache.write(path, code)
    magic = _MAGIC_AI_CORE if chip.has_unified_cores else _MAGIC.get(kernel.kernel_type, _MAGIC_AI_CORE)
    return Binary(entry_name(kernel.name), code, magic)


def _identity(path: str | Path) -> tuple[str, int, int]:
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns


def _units(kernel: ir.Kernel, chip: Chip) -> list[_Unit]:
    arch, type_, name = _TARGETS[chip.arch].arch, kernel.kernel_type, entry_name(kernel.name)
    if chip.has_unified_cores:
        return [_Unit("core", arch, emit(kernel, with_schedule_mode=False))]
    units = []
    for kind, part, count in ((CoreKind.AIC, "cube", type_.cube_cores), (CoreKind.AIV, "vec", type_.vector_cores)):
        if count:
            # The runtime pairs the halves of a mixed kernel by these endings, and knows them by the bare name.
            symbol = f"{name}_mix_{kind.name.lower()}" if type_.has_sync_hardware else name
            source = emit(kernel, symbol, with_schedule_mode=False) + _type_record(symbol, type_)
            units.append(_Unit(part, f"{arch}-{part}", source))
    return units


def _type_record(symbol: str, type_: KernelType) -> str:
    """The ELF section from which the runtime learns how many cores of each kind a block starts."""
    main = "AIC" if type_.cube_cores else "AIV"
    struct, entries = "FunLevelKType", f"{{{{F_TYPE_KTYPE, 4}}, K_TYPE_{main}}}"
    if type_.has_sync_hardware:
        ratio = f"{{{{F_TYPE_MIX_TASK_RATION, 4}}, {type_.cube_cores}, {type_.vector_cores}}}"
        struct, entries = "FunLevelMixCoreType", f"{{{{F_TYPE_KTYPE, 4}}, K_TYPE_MIX_{main}_MAIN}}, {ratio}"
    section = f'__attribute__((used, section(".ascend.meta.{symbol}")))'
    return f"\nstatic const struct {struct} {symbol}_section {section} = {{{entries}}};\n"


def _flags(kernel: ir.Kernel, chip: Chip, options: Options, toolkit: Toolkit, prints: bool) -> list[str]:
    target, type_ = _TARGETS[chip.arch], kernel.kernel_type
    level = 3 if options.opt_level is None else options.opt_level
    flags = [f"-O{level}", "-std=c++17", "--cce-aicore-only", "--cce-disable-kernel-global-attr-check", *target.flags]
    backend = list(target.backend_options)
    prints = prints and os.environ.get("ASCENDC_DUMP", "true").lower() not in ("false", "0")
    defines = [*target.defines, "TILING_KEY_VAR=0", "__NPU_TILING__", f"ASCENDC_DUMP={int(prints)}"]
    if type_.cube_cores and type_.vector_cores and not chip.has_unified_cores:
        defines.append("__MIX_CORE_MACRO__=1")
        if type_.vector_cores == 1:
            defines.append("__MIX_CORE_AIC_RATION__=1")
    if options.debug:
        flags.append("-g")
    if options.debug or chip.is_950:
        backend.append("-cce-aicore-jump-expand=true")
    if kernel.auto_sync:
        flags.append("--cce-auto-sync")
        backend.append("-api-deps-filter")
        if options.auto_sync_log:
            flags.append(f"--cce-auto-sync-log={options.auto_sync_log}")
    return [
        *flags,
        *(word for option in backend for word in ("-mllvm", option)),
        *(f"-D{define}" for define in defines),
        *(f"-I{folder}" for folder in toolkit.include_folders),
        *(word for header in toolkit.version_headers for word in ("-include", str(header))),
        *(options.bisheng_options or ()),
    ]


def _compile(kernel: str, units: list[_Unit], flags: list[str], toolkit: Toolkit) -> bytes:
    with tempfile.TemporaryDirectory(prefix="jumar-") as folder:
        objects, binary = [], Path(folder, _BINARY)
        for unit in units:
            source, output = Path(folder, f"{unit.name}.cce"), Path(folder, f"{unit.name}.o")
            source.write_text(unit.source, encoding="utf-8")
            command = [toolkit.compiler, "-c", "-x", "cce", f"--cce-aicore-arch={unit.arch}", *flags, str(source)]
            _run(f"compiling kernel {kernel} for {unit.arch}", command, output)
            objects.append(str(output))
        _run(f"linking kernel {kernel}", [toolkit.linker, "-m", "aicorelinux", "-Ttext=0", *objects, "-static"], binary)
        return binary.read_bytes()


def _run(step: str, command: list[str], output: Path) -> None:
    command = [*command, "-o", str(output)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise CompilerError(f"{step} could not start", command, str(error)) from None
    if done.returncode or not output.is_file() or not output.stat().st_size:
        problem = f"failed with status {done.returncode}" if done.returncode else "wrote no output"
        raise CompilerError(f"{step} {problem}", command, done.stdout.decode(errors="replace"))
