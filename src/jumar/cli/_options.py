"""What several commands take: `--chip`, a PROGRAM, and files to write."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jumar import disk_cache, settings
from jumar.chips import chip_named
from jumar.cli._native import SOURCES
from jumar.cli._program import Program
from jumar.cli._ranks import own_file, torchrun_rank
from jumar.cpp.grids import PURE_SIMT

_PROGRAMS = "`script.py` or `-m module`, or `file.asc` or an executable"


def _choose_chip(context: click.Context, parameter: click.Parameter, name: str | None) -> None:
    """Also checks the environment, so that a bad setting is a wrong call and not a failure halfway through."""
    try:
        settings.threads()
        settings.headers()
        disk_cache.limit_bytes()
        if os.environ.get("JUMAR_HOST_CPU"):
            from jumar.sim.compile.llvm import target

            target.native()
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if name is None:
        return
    try:
        chip_named(name)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--chip or JUMAR_CHIP") from None
    if context.get_parameter_source("chip") is click.core.ParameterSource.COMMANDLINE:
        settings.choices.parent_chip = ""
    # The variable carries the choice to the processes that the program starts.
    settings.choices.option_chip = os.environ["JUMAR_CHIP"] = name


chip_option = click.option(
    "--chip",
    metavar="NAME",
    envvar="JUMAR_CHIP",
    callback=_choose_chip,
    expose_value=False,
    help="The chip to simulate, such as Ascend910B1 or Ascend950PR. One that the script names wins.",
)


def _choose_headers(context: click.Context, parameter: click.Parameter, name: str | None) -> None:
    if name is not None:
        os.environ["JUMAR_HEADERS"] = name


_headers_option = click.option(
    "--headers",
    type=click.Choice(settings.HEADERS),
    callback=_choose_headers,
    is_eager=True,
    expose_value=False,
    help="Compile Ascend C against Jumar's headers, or against those of the CANN at ASCEND_HOME_PATH.",
)


def _output_path(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path is None:
        return None
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}")
    return own_file(path.absolute(), torchrun_rank())


def output_option(name: str, help: str) -> Callable[[Any], Any]:
    """`--name FILE`, which arrives as `name_path`. It is made absolute before the program can change directory."""
    file = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option(f"--{name}", f"{name}_path", metavar="FILE", type=file, callback=_output_path, help=help)


def write_output(path: Path | None, save: Callable[[Path], object]) -> list[str]:
    """What to tell the user if a file was asked for and cannot be written."""
    try:
        if path is not None:
            path.parent.mkdir(parents=True, exist_ok=True)  # The program may have deleted it.
            save(path)
    except OSError as error:
        return [f"jumar: cannot write {path}: {error.strerror}"]
    return []


def program_command(function: Callable[..., int]) -> click.Command:
    """Make a command of `function(program, **its_own_options)`, which returns the exit status."""

    @click.command(context_settings={"allow_interspersed_args": False})
    @chip_option
    @click.option("-m", "is_module", is_flag=True, help="PROGRAM is a module, as with `python -m`.")
    @click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="Define a macro, for Ascend C.")
    @click.option("-I", "includes", metavar="DIR", multiple=True, help="Look for headers here too, for Ascend C.")
    @click.option("--enable-simt", "is_simt", is_flag=True, help="The kernels are pure SIMT, for Ascend C.")
    @_headers_option
    @click.argument("target", metavar="PROGRAM")
    @click.argument("args", nargs=-1, type=click.UNPROCESSED)
    @functools.wraps(function)
    def command(target: str, args: tuple[str, ...], is_module: bool, **options: Any) -> None:
        flags = [f"-D{each}" for each in options.pop("defines")]
        flags += [f"-I{os.path.abspath(each)}" for each in options.pop("includes")]
        if options.pop("is_simt"):
            flags.append(PURE_SIMT)
        if not is_module and not os.path.exists(target):
            raise click.UsageError(f"there is no script {target!r}; PROGRAM is {_PROGRAMS}")
        if flags and (is_module or not target.endswith(SOURCES)):
            raise click.UsageError(f"-D, -I and --enable-simt are for Ascend C source, which {target!r} is not")
        sys.exit(function(Program(target, args, is_module, tuple(flags)), **options))

    return command
