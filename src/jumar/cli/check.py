"""`jumar check`"""

from pathlib import Path

import click

from jumar.cli._options import program_command
from jumar.cli._program import Program


@program_command
@click.option(
    "--json",
    "json_path",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, resolve_path=True, path_type=Path),
    help="Also write the findings to this file.",
)
def command(program: Program, json_path: Path | None) -> int:
    """Run a program under the sanitizer.

    It finds races, uninitialised data and overruns that a plain run gets away with. The exit status is 1 if there is an
    error finding, and otherwise the program's.
    """
    from jumar.sanitizer import check

    if json_path is not None and not json_path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(json_path.parent)!r}", param_hint="--json")
    with check() as report:
        status = program.run()
    click.echo(report, err=True)
    if json_path is not None:
        report.save_json(json_path)
    return 1 if report.errors else status
