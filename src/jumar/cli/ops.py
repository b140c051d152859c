"""`jumar ops`"""

from __future__ import annotations

import contextlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

import jumar
from jumar import settings
from jumar.cli._options import chip_option

if TYPE_CHECKING:
    from jumar.ops.suite.baseline import Baseline
    from jumar.ops.suite.catalog import Entry

Job = tuple[str, str, Any]
"""An operator, the name of one of its cases or workloads, and the call."""


@click.group()
def command() -> None:
    """List, test and benchmark the operator library."""


def _catalog() -> dict[str, Entry]:
    if missing := [package for package in ("torch", "tilelang") if importlib.util.find_spec(package) is None]:
        raise click.ClickException(f"the operators need {' and '.join(missing)}: pip install 'jumar[tile]'")
    jumar.activate()
    import tilelang

    from jumar.ops.suite.catalog import CATALOG

    tilelang.set_log_level("WARNING")
    return CATALOG


def _jobs(name: str | None, kind: str) -> list[Job]:
    catalog = _catalog()
    operator, _, label = (name or "").partition("/")
    if name is not None and operator not in catalog:
        raise click.UsageError(f"there is no operator {operator!r}; there are {', '.join(catalog)}")
    if label and label not in (calls := getattr(catalog[operator], kind)):
        raise click.UsageError(f"{operator} has no {label!r}; its {kind} are {', '.join(calls)}")
    return [
        (each, each_label, call)
        for each, entry in catalog.items()
        for each_label, call in getattr(entry, kind).items()
        if operator in ("", each) and label in ("", each_label)
    ]


def _device() -> tuple[str, int]:
    from jumar.ops import config

    chip = settings.chip(settings.TILE_CHIP)
    if not chip.is_950:
        raise click.UsageError(f"the operators are TileLang kernels, which need {settings.TILE_CHIP}, not {chip.name}")
    try:
        return chip.name, config.get_num_vector_cores()
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _tracked(jobs: list[Job]) -> Iterator[tuple[str, Job]]:
    """Each job with its line's start. A terminal also shows which one is running."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    titles = [f"{operator}/{label}" for operator, label, _ in jobs]
    shown = console.is_terminal and sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, disable=not shown) as progress:
        task = progress.add_task("", total=len(jobs))
        for done, (title, job) in enumerate(zip(titles, jobs, strict=True)):
            progress.update(task, description=title, completed=done)
            yield f"[{done + 1:>{len(str(len(jobs)))}}/{len(jobs)}] {title:<{max(map(len, titles))}}", job


@command.command("list")
def list_operators() -> None:
    """Show each operator and its workloads."""
    for name, entry in _catalog().items():
        click.echo(f"{name}: {entry.summary}\n    workloads: {', '.join(entry.workloads)}")


@command.command()
@chip_option
@click.argument("name", required=False)
@click.option("--check", is_flag=True, help="Run under the sanitizer, and fail on any finding.")
def test(name: str | None, check: bool) -> None:
    """Compare operators with their PyTorch references.

    NAME is an operator, or `operator/case`. The exit status is 1 if a case fails.
    """
    jobs, failures = _jobs(name, "cases"), 0
    _device()
    from jumar.ops.suite.testing import compare

    for start, (operator, _, call) in _tracked(jobs):
        try:
            with jumar.check() if check else contextlib.nullcontext() as report:
                compare(operator, call)
            problem = str(report) if report is not None and report.findings else None
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        failures += problem is not None
        print(f"{start}  ok" if problem is None else f"{start}  FAILED\n{problem}", flush=True)
    click.echo(f"{len(jobs) - failures} passed, {failures} failed")
    sys.exit(1 if failures else 0)


@command.command()
@chip_option
@click.argument("name", required=False)
@click.option(
    "--baseline",
    "path",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The baseline, in place of the one that comes with Jumar.",
)
@click.option("--update", is_flag=True, help="Record these figures in the baseline, and keep those of the others.")
def bench(name: str | None, path: Path | None, update: bool) -> None:
    """Profile workloads, and compare them with a baseline.

    NAME is an operator, or `operator/workload`. The exit status is 1 if a figure has regressed.
    """
    jobs, regressions = _jobs(name, "workloads"), 0
    from jumar.ops.suite import baseline
    from jumar.ops.suite.measuring import measure

    path = path or baseline.SHIPPED
    known = _open(path, update)
    for start, (operator, label, call) in _tracked(jobs):
        key, measured = f"{operator}/{label}", measure(operator, call)
        figures, before = measured.figures, known.workloads.get(key)
        changes = [] if before is None else baseline.changes(before, figures)
        is_worse = any(change.is_regression for change in changes)
        regressions += is_worse
        verdict = "no baseline" if before is None else "REGRESSED" if is_worse else "improved" if changes else "ok"
        print(
            f"{start} {(figures['read_bytes'] + figures['written_bytes']) / 1e6:7.1f} MB"
            f" {figures['estimated_time_us']:7.1f} us {measured.bandwidth_share:4.0%} of GM  {verdict}",
            *(f"    {change}" for change in changes),
            sep="\n",
            flush=True,
        )
        known.workloads[key] = figures
    click.echo(f"Times are estimates by a model of the {known.chip}, not measurements.")
    if update:
        try:
            known.save(path)
        except baseline.BaselineError as error:
            raise click.ClickException(str(error)) from None
    click.echo(f"Updated {path}" if update else f"{regressions} of {len(jobs)} workloads regressed")
    sys.exit(1 if regressions and not update else 0)


def _open(path: Path, may_create: bool) -> Baseline:
    from jumar.ops.suite import baseline

    chip, cores = _device()
    if may_create and not path.exists() and path.parent.is_dir():
        return baseline.Baseline(chip, cores)
    try:
        known = baseline.load(path)
    except baseline.BaselineError as error:
        raise click.UsageError(str(error)) from None
    if (known.chip, known.vector_cores) != (chip, cores):
        raise click.UsageError(
            f"{path} is for {known.vector_cores} vector cores of the {known.chip}, but this run has {cores} of the "
            f"{chip}; record another with --baseline FILE --update"
        )
    return known
