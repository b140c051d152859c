import os

import pytest

from jumar import settings


def pytest_configure(config):
    """The tests keep their compiled code apart from the user's, and run on the default chips."""
    os.environ.setdefault("JUMAR_CACHE_DIR", str(config.rootpath / ".pytest_cache" / "jumar"))
    os.environ.setdefault("JUMAR_VERIFY", "1")
    os.environ.pop("JUMAR_CHIP", None)
    # They use both on purpose, and whichever test came second would get the warning.
    settings.choices.defaults_met |= {settings.ASC_CHIP, settings.TILE_CHIP}


@pytest.fixture(autouse=True, scope="module")
def plain_children():
    """Collection and earlier modules call `jumar.activate()`. The processes that tests start do not inherit it."""
    os.environ.pop("JUMAR_ACTIVE", None)


@pytest.fixture(autouse=True, scope="module")
def default_chip():
    """What one module's fixtures chose does not reach the next."""
    settings.choices.script_chip = None


@pytest.fixture(autouse=True)
def use_chip(monkeypatch):
    """Call it with a chip's name. Whatever a test chooses, here or in `set_platform`, ends with that test."""

    def use(name):
        monkeypatch.setattr(settings.choices, "script_chip", name)

    use(settings.choices.script_chip)
    return use
