"""Runs the page that follows a wrong softmax, and compares all that it shows."""

import re
import runpy
from pathlib import Path

import pytest

import jumar
from tests.debugger.terminal import PROMPT, Terminal

PAGE = (Path(__file__).parents[2] / "docs/wrong-softmax.md").read_text()
SCRIPT, TEST = re.findall(r"```python\n(.*?)```", PAGE, re.S)


@pytest.mark.parametrize(
    "session", re.findall(r"```console\n\$ (.*?)```", PAGE, re.S), ids=lambda text: text.split()[1]
)
def test_the_terminal_shows_what_the_page_does(session, tmp_path):
    (tmp_path / "softmax.py").write_text(SCRIPT)
    command, _, shown = session.partition("\n")
    program, *arguments = command.split()
    with Terminal(tmp_path, *(["-m", "jumar"] if program == "jumar" else []), *arguments) as terminal:
        seen = terminal.read()
        for typed in re.findall(rf"^{re.escape(PROMPT)}(.*\n)", shown, re.M):
            seen += PROMPT + terminal.press(typed)
        assert seen == shown and terminal.process.wait() == 0


def test_its_test_fails_until_the_fix_is_made(tmp_path):
    wrong, right = re.search(r"```diff\n-(.*)\n\+(.*)\n", PAGE).groups()

    def run(folder, script):
        (path := tmp_path / folder / "softmax.py").parent.mkdir()
        path.write_text(script + TEST)
        runpy.run_path(str(path))

    with jumar.check() as report, pytest.raises(AssertionError, match="Mismatched elements: 96 /"):
        run("wrong", SCRIPT)
    assert not report.findings
    run("right", SCRIPT.replace(wrong, right))
