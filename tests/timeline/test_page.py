"""The HTML report, as a browser shows it."""

import runpy
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest

import jumar
from examples import add

MARKUP = "</script><!-- <img src=x onerror=alert(1)> $data &amp;"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
)

pytestmark = pytest.mark.skipif(BROWSER is None, reason="there is no chromium on the PATH")


class Shown(HTMLParser):
    """The tags and the text of a page's `main`, once its script has run."""

    def __init__(self, profile, folder):
        super().__init__()
        self.tags, self.text = [], ""
        profile.save_html(folder / "page.html")
        command = [BROWSER, *FLAGS.split(), f"--user-data-dir={folder / 'browser'}", (folder / "page.html").as_uri()]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
        assert "CONSOLE" not in done.stderr
        self.feed(done.stdout[done.stdout.index("<main") : done.stdout.index("</main>")])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_shows_the_launch_and_keeps_source_as_text(tmp_path):
    script = tmp_path / "<b>odd.py"
    script.write_text(Path(add.__file__).read_text().replace("right, tile)\n", f"right, tile)  # {MARKUP}\n"))
    with jumar.profile() as profile:
        runpy.run_path(str(script), run_name="__main__")
    page = Shown(profile, tmp_path)
    for words in ("add_kernel: estimated", "Timeline", "UB map", "<b>odd.py", MARKUP, "The trace leaves out 46 of"):
        assert words in page.text
    assert not {"img", "b", "script"} & {tag for tag, _ in page.tags}
    [timeline] = [attributes for _, attributes in page.tags if attributes.get("class") == "timeline"]
    assert int(timeline["width"]) > 300


def test_a_page_without_launches_says_so(tmp_path):
    with jumar.profile() as profile:
        pass
    assert "No kernel was launched" in Shown(profile, tmp_path).text
