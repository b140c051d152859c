"""The `hccl` back end of torch.distributed, in three processes on loopback."""

import os
import subprocess
import sys

import pytest

from tests.npu import hccl_rank


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    store = tmp_path_factory.mktemp("hccl") / "store"
    env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "jumar", "run", hccl_rank.__file__]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen([*command, str(rank), store], env=env, **pipes) for rank in range(hccl_rank.RANKS)]
    return [rank.communicate() for rank in ranks]


@pytest.mark.parametrize("scenario", [scenario.__name__ for scenario in hccl_rank.SCENARIOS])
def test_the_scenario_holds_on_every_rank(outputs, scenario):
    for held, errors in outputs:
        assert scenario in held.split(), errors
