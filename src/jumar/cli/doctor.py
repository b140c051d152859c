"""`jumar doctor`"""

from __future__ import annotations

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path

import click

import jumar
from jumar import settings
from jumar.chips import Chip
from jumar.cli import _comparison

_VECTOR_UNITS = ("avx512f", "avx2", "sse4.2", "sve", "neon")
_EXAMPLE_SECONDS = 600


class _Problem(Exception):
    """Something that keeps Jumar from working, and what to do about it."""


def _installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _version() -> str:
    return f"{jumar.__version__}, on Python {platform.python_version()} ({sys.executable})"


def _host_cpu() -> str:
    try:
        from llvmlite import binding
    except (ImportError, OSError) as error:
        raise _Problem(f"llvmlite does not load ({error}); reinstall jumar") from None
    features = binding.get_host_cpu_features()
    unit = next((name for name in _VECTOR_UNITS if features.get(name)), "baseline")
    llvm = ".".join(map(str, binding.llvm_version_info))
    found = f"{platform.machine()} {binding.get_host_cpu_name()}, {unit} vectors, LLVM {llvm}"
    if not os.environ.get("JUMAR_HOST_CPU"):
        return found
    from jumar.sim.compile.llvm import target

    return f"{found}; JUMAR_HOST_CPU has it compile for {target.native().cpu}"


def _chips() -> str:
    for_asc, for_tile = settings.peek_chip(settings.ASC_CHIP), settings.peek_chip(settings.TILE_CHIP)
    if for_asc is for_tile:
        return _described(for_asc)
    return f"{_described(for_asc)} for pyasc, {_described(for_tile)} for TileLang and torch.npu"


def _described(chip: Chip) -> str:
    cores = (
        f"{chip.cube_cores} AI" if chip.has_unified_cores else f"{chip.cube_cores} cube and {chip.vector_cores} vector"
    )
    return f"{chip.name} ({cores} cores, {chip.clock_hz / 1e6:.0f} MHz)"


def _cache() -> str:
    folder = settings.cache_dir().absolute()
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    except OSError as error:
        raise _Problem(f"cannot write to {folder} ({error.strerror}); set JUMAR_CACHE_DIR") from None
    return f"{folder}, {len(sizes)} files, {sum(sizes) / 1e6:.1f} MB"


def _optional(distribution: str) -> str:
    version = _installed(distribution)
    if version is None:
        return "not installed; pip install 'jumar[tile]' adds it"
    requirements = (metadata.requires("jumar") or []) if _installed("jumar") else []
    for requirement in requirements:
        name, _, pinned = requirement.partition(";")[0].strip().partition("==")
        if name == distribution and pinned != version.partition("+")[0]:
            return f"{version}, but Jumar is made for {pinned}; pip install 'jumar[tile]'"
    return version


def _cpp() -> str:
    if (version := _installed("ziglang")) is None:
        return "no compiler; pip install 'jumar[cpp]' adds it"
    linker = shutil.which("c++") or shutil.which("g++")
    return f"clang of ziglang {version}; " + (f"programs link with {linker}" if linker else "programs also need g++")


def _toolkit_headers() -> str:
    from jumar.cpp import vendor

    try:
        toolkit = vendor.installed()
    except jumar.CompileError as error:
        return f"`--headers toolkit` is not available: {error}"
    tilers = "its own" if toolkit.has_tilers else "Jumar's"
    return f"`--headers toolkit` is available, with {tilers} host tilers"


def _torch_npu() -> str:
    version = _installed("torch_npu")
    return f"{version}; `jumar run` uses a stand-in instead" if version else "not installed; `jumar run` has a stand-in"


def _cann() -> str:
    home = os.environ.get("ASCEND_HOME_PATH")
    if not home:
        return "not found (ASCEND_HOME_PATH is not set); only a real card needs it"
    if not os.path.isdir(home):
        return f"ASCEND_HOME_PATH is {home}, which is not a folder; only a real card needs it"
    from jumar.device import CardError
    from jumar.device.toolkit import Toolkit

    toolkit = Toolkit.find()
    try:
        return f"{home}, compiler {toolkit.compiler}, linker {toolkit.linker}; `jumar doctor --card` tests the card"
    except CardError as error:
        return f"{home}, but {error}"


def _card() -> str:
    from jumar.device import CardError, open_card

    try:
        card = open_card()
    except CardError as error:
        raise _Problem(error) from None
    return f"{card.soc_name}, {card.device_count} of them"


def _example(name: str) -> str:
    """In a process of its own, since a kernel that faults or hangs leaves the runtime unusable."""
    command = [sys.executable, "-m", _comparison.__name__, name]
    # If this process is the child of one that simulates, the example must not follow suit.
    environment = {**os.environ, "JUMAR_ACTIVE": "0"}
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, errors="replace", timeout=_EXAMPLE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise _Problem(f"{name}: no result after {_EXAMPLE_SECONDS} s") from None
    if done.returncode:
        raise _Problem(f"{name}: {(done.stdout + done.stderr).strip() or f'ended with status {done.returncode}'}")
    return f"{name}: {done.stdout.strip()}"


def _asc() -> str:
    if version := _installed("pyasc"):
        raise _Problem(f"pyasc {version} installs a package `asc` too; uninstall both, then install jumar again")
    ours = Path(jumar.__file__).resolve().parent.with_name("asc")
    spec = importlib.util.find_spec("asc")
    if spec is None:
        raise _Problem("`import asc` finds nothing; reinstall jumar")
    if spec.origin and Path(spec.origin).resolve().parent != ours:
        raise _Problem(f"`import asc` finds {spec.origin} instead of Jumar's; rename it or take it off the path")
    return f"Jumar's own, in {ours}"


_CHECKS: dict[str, Callable[[], object]] = {
    "jumar": _version,
    "host CPU": _host_cpu,
    "threads": settings.threads,
    "chip": _chips,
    "cache": _cache,
    "torch": partial(_optional, "torch"),
    "tilelang": partial(_optional, "tilelang"),
    "torch_npu": _torch_npu,
    "Ascend C": _cpp,
    "CANN": _cann,
    "headers": _toolkit_headers,
    "asc": _asc,
}


def _report(topic: str, check: Callable[[], object]) -> bool:
    try:
        answer, is_healthy = check(), True
    except (_Problem, ValueError) as problem:
        answer, is_healthy = f"{click.style('PROBLEM', fg='red', bold=True)}: {problem}", False
    click.echo(f"{topic:<10} {answer}")
    return is_healthy


@click.command()
@click.option("--card", is_flag=True, help="Also run the examples on a real card, and compare it with the simulator.")
def command(card: bool) -> None:
    """Check this machine and installation.

    Exits 1 if something keeps Jumar from working. A missing optional part does not count.
    """
    results = [_report(topic, check) for topic, check in _CHECKS.items()]
    if card:
        results.append(_report("card", _card))
        if results[-1]:
            results += [_report("example", partial(_example, name)) for name in _comparison.EXAMPLES]
    sys.exit(0 if all(results) else 1)
