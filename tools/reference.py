"""Writes docs/reference.md and the pages under docs/reference/ from the records. `make docs` runs it."""

from __future__ import annotations

import sys
from pathlib import Path

from reference_pages.pages import pages

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs"
    (folder / "reference").mkdir(exist_ok=True)
    for name, text in pages().items():
        (folder / name).write_text(text, "utf-8")
