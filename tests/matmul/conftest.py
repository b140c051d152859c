import pytest

from jumar import settings


@pytest.fixture(autouse=True)
def use_chip(monkeypatch):
    """Tests run on the 910B1 unless they call this with another name."""

    def choose(name):
        monkeypatch.setattr(settings.choices, "script_chip", name)

    choose("Ascend910B1")
    return choose
