"""`jumar emit`"""

from __future__ import annotations

import re
import threading
from collections import Counter
from pathlib import Path

import click

from jumar import settings
from jumar.cli._options import program_command, write_output
from jumar.cli._program import Program
from jumar.cli._ranks import own_file, torchrun_rank
from jumar.gathering.parent import Children
from jumar.locks import fork_safe
from jumar.output import save, say

# In characters, of up to four bytes each; file systems allow 255 bytes.
_LONGEST_STEM = 60


class _SourceWriter:
    """Writes each distinct source as it is compiled, so that a later failure loses none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._rank = torchrun_rank()
        self.failed = False
        self.seen: set[tuple[str, str]] = set()
        self._uses: Counter[str] = Counter()
        self._lock = fork_safe(threading.Lock())

    def __call__(self, kernel: str, source: str) -> None:
        with self._lock:
            if (kernel, source) in self.seen:
                return
            self.seen.add((kernel, source))
            path = own_file(self.folder / self._unused_name(kernel), self._rank)
            failures = write_output(path, lambda path: save(path, source))
            self.failed |= bool(failures)
            say(failures[0] if failures else f"jumar: wrote {path}")

    def _unused_name(self, kernel: str) -> str:
        stem = re.sub(r"\W", "_", kernel) or "kernel"
        if len(stem.encode()) > 4 * _LONGEST_STEM:
            stem = stem[:_LONGEST_STEM]
        # Some file systems ignore case. No stem has a dot, so a numbered name is never another kernel's.
        self._uses[stem.casefold()] += 1
        number = self._uses[stem.casefold()]
        return f"{stem}.cpp" if number == 1 else f"{stem}.{number}.cpp"


@program_command
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The folder for the sources; it is created if need be.",
)
def command(program: Program, output: Path) -> int:
    """Write the Ascend C of a program's kernels.

    Runs PROGRAM, and writes each kernel that it compiles to DIR/<kernel>.cpp. Further specialisations of a kernel go
    to <kernel>.2.cpp, <kernel>.3.cpp and so on.
    """
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.BadParameter(f"cannot create {output}: {error.strerror}", param_hint="-o") from None
    writer = _SourceWriter(output.absolute())
    children = Children("emit", writer, settings.choices.source_sinks)

    def finish(status: int) -> int:
        children.collect(writer)
        for message in children.gaps():
            say(message)
        if not writer.seen:
            say("jumar: the program compiled no kernel, so nothing was written")
        return status or int(writer.failed or not children.is_complete)

    with children:
        return program.run_and_report(finish)
