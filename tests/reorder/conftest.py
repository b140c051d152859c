import pytest

import asc.runtime.config as config
from tests.reorder.image import A2


@pytest.fixture(autouse=True)
def on_the_default_chip():
    config.set_platform(config.Backend.Model, A2, check=False)
    yield
    config.set_platform(config.Backend.Model, A2, check=False)
