"""The reference is current and complete."""

import re
import subprocess
import sys

import pytest

import asc
from jumar.isa.signatures import Signature
from jumar.library import catalogue
from tests.docs.pages import ROOT


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    subprocess.run([sys.executable, "tools/reference.py", folder], cwd=ROOT, check=True)
    return {page.relative_to(folder): page.read_text("utf-8") for page in folder.rglob("*.md")}


@pytest.fixture(scope="module")
def entries(pages):
    texts = (text for name, text in pages.items() if name.parent.name == "reference")
    return [entry for text in texts for entry in re.findall(r"^## `(.*?)`\n\n(.*?)(?=^## |\Z)", text, re.S | re.M)]


def test_the_pages_match_the_records(pages):
    stale = [str(name) for name, text in pages.items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert stale == [], "run `make docs`"


def test_each_entry_says_what_it_does(entries):
    """A formula will do, but a bare list of fields will not."""
    silent = [name for name, text in entries if re.match(r"```|`\w+(=\w+)?(, \w+(=\w+)?)+`\n", text)]
    assert silent == [], "give it a docstring, or if only C++ has it, a line in tools/reference_pages/lines.toml"


def test_each_function_and_class_has_an_entry(entries):
    names = {name for package in (asc, asc.adv) for name in package.__all__ if callable(getattr(package, name))}
    dtypes = {name for name in asc.__all__ if isinstance(getattr(asc, name), asc.DataType)}
    assert names - dtypes - {name for name, _ in entries} == set()


def test_each_record_has_its_cpp_declaration(entries):
    code = (block for _, text in entries for block in re.findall(r"```cpp(.*?)```", text, re.S))
    declared = set(re.findall(r"\w+", " ".join(code)))
    signatures = (record.signature for record in catalogue.records() if isinstance(record.signature, Signature))
    names = {each.name for each in signatures if each.namespace != "jumar" and each.name.isidentifier()}
    assert {name for name in names - declared if not name.startswith("jumar_")} == set()
