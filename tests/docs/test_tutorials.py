"""The pages that a reader follows give the output that they show, in English and in Chinese."""

import re

import pytest

from tests.docs.pages import blocks_of, follow, text_of

NUMBER = r"\d+(?:\.\d+)?"


def pattern_of(shown):
    """`...` stands for any text. An estimate is a group, and its bar may have any length."""
    parts = re.split(rf"(^ *\.\.\.\n|\.\.\.|[█·]+| +{NUMBER}(?= µs|%))", shown, flags=re.M)
    loose = (".*?" if "..." in part else rf" +({NUMBER})" if part[0] == " " else "[█·]+" for part in parts[1::2])
    return "".join(re.escape(exact) + next(loose, "") for exact in parts[::2]) + (".*" if "..." in shown else "")


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/tutorial-cube.md"])
def test_a_page_shows_what_its_commands_print(page, tmp_path):
    steps = list(follow(page, tmp_path))
    assert steps
    for command, shown, output in steps:
        match = re.fullmatch(pattern_of(shown), output, re.S)
        assert match, f"$ {command}\n{output}"
        # A small change to the timing model does not outdate a page.
        estimates = [float(number) for number in re.findall(rf" ({NUMBER})(?= µs|%)", shown)]
        assert [float(number) for number in match.groups()] == pytest.approx(estimates, rel=0.15, abs=1), output


@pytest.mark.parametrize("page", ["README", "docs/tutorial"])
def test_a_translation_has_the_same_code_and_output(page):
    def code_of(name):
        blocks = [(language, re.sub(r" +# .*", "", text)) for language, text in blocks_of(name)]
        return blocks, set(re.findall(r"`((?:jumar|make|pip) [^`]+)`", text_of(name)))

    assert code_of(f"{page}.zh.md") == code_of(f"{page}.md")


def test_both_readmes_have_the_same_figures():
    def figures_of(name):
        rows = re.findall(r"^\|.*", text_of(name), re.M)
        return [figures for row in rows if (figures := sorted(re.findall(r"\d+(?:[.,]\d+)*", row)))]

    assert figures_of("README.zh.md") == figures_of("README.md")
