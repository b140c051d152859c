"""One real torchrun with 4 processes on loopback, which plays all the scenarios of under_torchrun.py."""

import importlib.util
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hccl.kernels import line_of

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torchrun")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=4", "--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    process = subprocess.run(
        [sys.executable, *launcher, "-m", "tests.hccl.under_torchrun", str(folder)],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "GLOO_SOCKET_IFNAME": loopback, "TMPDIR": str(folder)},
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert len(list(folder.glob("*.json"))) == 4, process.stderr
    return folder, [json.loads((folder / f"{rank}.json").read_text()) for rank in range(4)]


@pytest.mark.parametrize(
    ("scenario", "value"),
    [
        ("random_collectives", [0, 1, 2, 3]),
        ("same_as_torch_distributed", "hccl"),
        ("data_parallel_training", [[1.5, 1.5]]),
        ("two_groups", None),
        ("windows", [103, 100, 101, 102]),
        ("restart", [0, 1, 2, 3]),
    ],
)
def test_every_rank_gets_the_value(scenario, value, finished):
    assert [outcomes[scenario] for outcomes in finished[1]] == [value] * 4


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("windows_apart", ["collective: windows cannot be shared between the processes"]),
        ("disagreement", ["16 on ranks 0, 1 and 3; 8 on rank 2", f"kernels.py:{line_of('hccl.all_reduce')}"]),
        ("deadlock", ["deadlock: no rank can proceed. Ranks 0, 2 and 3", "rank 1 ended"]),
        ("exception", ["KeyError: 'lost'", "raised on rank 3 of 4"]),
        ("silence", ["timed out after 1 s", "lacks a commit from rank 2"]),
        ("silence_outside_spawn", ["timed out after 0.5 s", "lacks a commit from rank 0"]),
        ("wrong_size", ["torchrun started 4 processes"]),
    ],
)
def test_every_rank_gets_the_error(scenario, words, finished):
    for outcomes in finished[1]:
        assert all(word in outcomes[scenario] for word in words), outcomes[scenario]


@pytest.mark.skipif(not importlib.util.find_spec("ziglang"), reason="needs the extra cpp")
def test_a_cpp_kernel_gives_what_torch_distributed_does(finished):
    assert [outcomes["from_cpp"] for outcomes in finished[1]] == [True] * 4


def test_a_killed_rank_is_named_by_the_others(finished):
    for rank in (0, 2, 3):
        assert "collective: rank 1 is gone" in finished[1][rank]["killed"]


def test_no_window_file_is_left(finished):
    assert not list(finished[0].glob("jumar-windows-*"))
