"""Reads the manual's pages, and follows one as its reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = {"python": [sys.executable, "-u"], "jumar": [sys.executable, "-u", "-m", "jumar"], "cat": ["cat"]}


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks_of(page):
    """Each fenced block, as its language and its text."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", text_of(page), re.S | re.M)


def patched(text, diff):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != other) for other in "+-")
    assert text.count(before) == 1, diff
    return text.replace(before, after)


def follow(page, folder):
    """Yields each command of the page, the output that the page shows, and the output that it gives.

    A Python block that begins with `# name.py` starts that file. Other Python blocks add to it, and diffs edit it.
    """
    file = None
    for language, text in blocks_of(page):
        if name := re.match(r"# (\w+\.py)\n", text):
            file = folder / name[1]
            file.write_text(text, "utf-8")
        elif language == "python":
            file.write_text(f"{file.read_text('utf-8')}\n\n{text}", "utf-8")
        elif language == "diff":
            file.write_text(patched(file.read_text("utf-8"), text), "utf-8")
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                program, *arguments = shlex.split(command)
                result = subprocess.run(
                    [*PROGRAMS[program], *arguments],
                    cwd=folder,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                )
                yield command, shown, result.stdout
