import pytest

import asc.runtime.config as config
import jumar

jumar.activate()


@pytest.fixture(autouse=True)
def use_chip():
    def use(name):
        config.set_platform(config.Backend.Model, name, check=False)

    use("Ascend910B1")
    yield use
    use("Ascend910B1")
