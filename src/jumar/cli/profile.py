"""`jumar profile`"""

from pathlib import Path

import click

from jumar.cli._options import output_option, program_command, write_output
from jumar.cli._program import Program


@program_command
@output_option("json", "Also write the figures to this file.")
@output_option("trace", "Write a trace that Perfetto opens.")
@output_option("html", "Write a page with the timeline, the memory maps and the source.")
def command(program: Program, json_path: Path | None, trace_path: Path | None, html_path: Path | None) -> int:
    """Estimate each launch's time on the chip.

    The summary goes to standard error, and the exit status is the program's.
    """
    from jumar.timeline import profile

    with profile() as estimates:
        status = program.run_for_report()
    click.echo(estimates, err=True)
    outputs = (json_path, estimates.save_json), (trace_path, estimates.save_trace), (html_path, estimates.save_html)
    written = [write_output(path, save) for path, save in outputs]
    return status or int(not all(written))
