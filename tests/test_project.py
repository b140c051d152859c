import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def test_the_reference_page_matches_the_records():
    page = subprocess.check_output([sys.executable, "tools/reference.py"], cwd=ROOT, text=True)
    assert page == (ROOT / "docs/reference.md").read_text(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_name_that_asc_lists_exists():
    import asc

    assert all(getattr(package, name) is not None for package in (asc, asc.adv) for name in package.__all__)


def test_the_readmes_kernel_gives_the_readmes_report(tmp_path):
    readme = (ROOT / "README.md").read_text()
    source, report = (re.search(rf"```{language}\n(.*?)```", readme, re.S)[1] for language in ("python", "text"))

    def check(text):
        (tmp_path / "double.py").write_text(text)
        command = [sys.executable, "-m", "jumar", "check", "double.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    broken = check(source)
    assert (broken.returncode, broken.stderr) == (1, report)
    flags = "".join(f"    asc.{call}_flag(asc.HardEvent.MTE2_V, 0)\n" for call in ("set", "wait"))
    assert check(source.replace("    asc.muls", flags + "    asc.muls")).returncode == 0
