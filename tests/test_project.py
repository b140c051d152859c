import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_reference_page_matches_the_records():
    page = subprocess.check_output([sys.executable, "tools/reference.py"], cwd=ROOT, text=True)
    assert page == (ROOT / "docs/reference.md").read_text(), "run `make docs`"


def test_every_name_that_asc_lists_exists():
    import asc

    assert all(getattr(package, name) is not None for package in (asc, asc.adv) for name in package.__all__)
