"""`jumar check`"""

from pathlib import Path

import click

from jumar.cli._options import output_option, program_command, write_output
from jumar.cli._program import Program


@program_command
@output_option("json", "Also write the findings to this file.")
def command(program: Program, json_path: Path | None) -> int:
    """Run a program under the sanitizer.

    It finds races, uninitialised data and overruns that a plain run gets away with. The exit status is 1 if there is an
    error finding, and otherwise the program's.
    """
    from jumar.sanitizer import check

    with check() as report:
        status = program.run_for_report()
    click.echo(report, err=True)
    is_written = write_output(json_path, report.save_json)
    return 1 if report.errors else status or int(not is_written)
