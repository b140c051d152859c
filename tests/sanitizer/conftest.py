import pytest

import jumar

jumar.activate()


@pytest.fixture(autouse=True)
def use_chip(use_chip):
    use_chip("Ascend910B1")
    return use_chip
