import pytest

import jumar
from jumar import settings


@pytest.fixture(autouse=True)
def use_chip(monkeypatch):
    """Tests run on the 910B1 unless they call this with another name."""

    def choose(name):
        monkeypatch.setattr(settings.choices, "script_chip", name)

    choose("Ascend910B1")
    return choose


@pytest.fixture
def no_findings():
    """Runs the test under the sanitizer, which must find nothing wrong with the library's own traffic."""
    with jumar.check() as report:
        yield
    assert not [finding for finding in report.findings if finding.kind != "unwritten-output"], str(report)
