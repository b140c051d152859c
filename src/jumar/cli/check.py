"""`jumar check`"""

from pathlib import Path

import click

from jumar.cli._options import output_option, program_command, write_output
from jumar.cli._program import Program
from jumar.gathering.parent import Children
from jumar.output import say


@program_command
@output_option("json", "Also write the findings to this file.")
@click.option("--numerics", is_flag=True, help="Also name the line that made a NaN, an infinity or a saturated output.")
def command(program: Program, json_path: Path | None, numerics: bool) -> int:
    """Run a program under the sanitizer.

    It finds races, uninitialised data and overruns that a plain run gets away with. The exit status is 1 if there is an
    error finding, and otherwise the program's.
    """
    from jumar.sanitizer import checker_for
    from jumar.sanitizer.report import Report
    from jumar.sim.run import observers

    report = Report()
    children = Children("check+numerics" if numerics else "check", checker_for(report, numerics), observers.active)

    def finish(status: int) -> int:
        children.collect(report.merge)
        report.launches += children.launches
        failures = write_output(json_path, report.save_json)
        for message in (report, *children.gaps(), *failures):
            say(message)
        if not (report.launches or report.findings or children.gaps()):
            say("No kernel was launched, so nothing was checked.")
        return 1 if report.errors else status or int(bool(failures) or not children.is_complete)

    with children:
        return program.run_and_report(finish)
