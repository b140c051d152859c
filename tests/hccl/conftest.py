import pytest

from jumar import settings


@pytest.fixture(autouse=True)
def use_chip(monkeypatch):
    """The A2, unless a test calls it with another."""

    def use(name):
        monkeypatch.setattr(settings.choices, "script_chip", name)

    use("Ascend910B1")
    return use
