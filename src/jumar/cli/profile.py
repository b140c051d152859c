"""`jumar profile`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from jumar.cli._options import output_option, program_command, write_output
from jumar.cli._program import Program
from jumar.gathering.parent import Children
from jumar.output import say

if TYPE_CHECKING:
    from jumar.timeline.comparison import Figures


def _earlier(context: click.Context, parameter: click.Parameter, path: Path | None) -> Figures | None:
    """Read before the program runs, since `--json` may name the same file."""
    from jumar.timeline.comparison import Figures

    try:
        return None if path is None else Figures.load(path)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@program_command
@output_option("json", "Also write the figures to this file.")
@output_option("trace", "Write a trace that Perfetto opens.")
@output_option("html", "Write a page with the timeline, the memory maps and the source.")
@click.option(
    "--against",
    metavar="OLD.json",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_earlier,
    help="Show what changed since the run that wrote this file with --json.",
)
def command(
    program: Program, json_path: Path | None, trace_path: Path | None, html_path: Path | None, against: Figures | None
) -> int:
    """Estimate each launch's time on the chip.

    The summary goes to standard error, and the exit status is the program's.
    """
    from jumar.sim.run import observers
    from jumar.timeline.session import Timeline

    timeline = Timeline()
    estimates, children = timeline.profile, Children("profile", timeline, observers.active)

    def finish(status: int) -> int:
        children.collect(timeline.merge)
        failures = write_output(json_path, estimates.save_json)
        failures += write_output(trace_path, estimates.save_trace)
        failures += write_output(html_path, lambda path: estimates.save_html(path, against))
        changes = [] if against is None else ["", estimates.against(against)]
        for message in (estimates, *changes, *children.gaps(), *failures):
            say(message)
        return status or int(bool(failures) or not children.is_complete)

    with children:
        return program.run_and_report(finish)
