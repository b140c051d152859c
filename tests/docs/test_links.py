"""Every link leads to a file and a heading, and the index leads to every page."""

import re
from functools import cache
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.docs.pages import ROOT

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links_of(page):
    """Each link and picture within the project, as a file and an anchor."""
    for token in tokens_of(page):
        for child in token.children or ():
            target = child.attrs.get("href") or child.attrs.get("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


@cache
def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens, anchors = tokens_of(page), set()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children)
            stem = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            anchors.add(next(name for name in (stem, *(f"{stem}-{n}" for n in range(1, 99))) if name not in anchors))
    return anchors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    links = links_of(page)
    assert [(to, anchor) for to, anchor in links if not to.exists() or (anchor and anchor not in anchors_of(to))] == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    listed = {to for to, _ in links_of(index)}
    listed |= {to for name in ("fidelity", "reference") for to, _ in links_of(ROOT / f"docs/{name}.md")}
    assert [page for page in ROOT.glob("docs/**/*.md") if page != index and page not in listed] == []
