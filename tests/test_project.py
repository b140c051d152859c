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
