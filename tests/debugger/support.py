"""Finds the lines that these tests stop at, by a word in their comment."""

import linecache
from pathlib import Path

import asc


def line_of(file, word):
    (number,) = [
        n for n, text in enumerate(Path(file).read_text("utf-8").splitlines(), 1) if text.endswith(f" @{word}")
    ]
    return number


def at(file, word):
    return f"{file}:{line_of(file, word)}"


def word_at(finding):
    return linecache.getline(finding.file, finding.line).strip().rpartition("@")[2]


@asc.jit
def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
