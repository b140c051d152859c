import pytest

from asc.runtime import config
from jumar import settings


@pytest.fixture(autouse=True)
def use_chip(monkeypatch):
    """Choose the chip for one test; it starts as the 910B1."""
    monkeypatch.setattr(settings.choices, "script_chip", None)

    def use(name):
        config.set_platform(config.Backend.Model, name)

    use("Ascend910B1")
    return use
