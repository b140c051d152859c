"""`jumar profile`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from jumar.cli._options import program_command
from jumar.cli._program import Program


def _in_a_folder(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}")
    return path


def _output(name: str, help: str) -> Callable[[Any], Any]:
    file = click.Path(dir_okay=False, writable=True, resolve_path=True, path_type=Path)
    return click.option(f"--{name}", f"{name}_path", metavar="FILE", type=file, callback=_in_a_folder, help=help)


@program_command
@_output("json", "Also write the figures to this file.")
@_output("trace", "Write a trace that Perfetto opens.")
@_output("html", "Write a page with the timeline, the memory maps and the source.")
def command(program: Program, json_path: Path | None, trace_path: Path | None, html_path: Path | None) -> int:
    """Estimate each launch's time on the chip.

    The summary goes to standard error, and the exit status is the program's.
    """
    from jumar.timeline import profile

    with profile() as estimates:
        status = program.run()
    click.echo(estimates, err=True)
    outputs = (json_path, estimates.save_json), (trace_path, estimates.save_trace), (html_path, estimates.save_html)
    for path, save in outputs:
        try:
            if path is not None:
                save(path)
        except OSError as error:
            click.echo(f"jumar: cannot write {path}: {error.strerror}", err=True)
            status = status or 1
    return status
