"""The commands as torchrun starts them: the same call in each process, with its rank in the environment."""

import json
import os

import pytest

LAUNCHES_ITS_OWN_KERNEL = """
    import os, signal
    import numpy as np
    import asc

    @asc.jit
    def overrun(y, at: asc.ConstExpr):
        tensor = asc.GlobalTensor()
        tensor.set_global_buffer(y)
        tensor.set_value(at, 1)

    rank = int(os.environ.pop("RANK"))
    overrun[rank + 1](np.zeros(1, np.int8), 100 + rank)
"""


def as_rank(jumar, rank, *args, script=LAUNCHES_ITS_OWN_KERNEL):
    variables = {"RANK": str(rank), "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    return jumar(*args, "script.py", script=script, **variables)


@pytest.mark.parametrize(
    ("args", "marks"),
    [
        (["check", "--json", "out/a.json"], {"a.json": "bytes 100 to", "a.rank1.json": "bytes 101 to"}),
        (["emit", "-o", "out"], {"overrun.cpp": "(100", "overrun.rank1.cpp": "(101"}),
        (
            ["profile", "--json", "out/a.json", "--trace", "out/b", "--html", "out/c.html"],
            {"a.json": '"blocks": 1', "a.rank1.json": '"blocks": 2'}
            | dict.fromkeys(["b", "b.rank1", "c.html", "c.rank1.html"], "overrun"),
        ),
    ],
)
def test_each_rank_writes_its_own_files(jumar, tmp_path, args, marks):
    (tmp_path / "out").mkdir()
    for rank in range(2):
        as_rank(jumar, rank, *args)
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert written.keys() == marks.keys()
    assert all(mark in written[name] for name, mark in marks.items())


def test_a_rank_that_is_stopped_still_reports(jumar, tmp_path):
    script = LAUNCHES_ITS_OWN_KERNEL + "    signal.raise_signal(signal.SIGTERM)\n    print('went on')"
    done = as_rank(jumar, 1, "profile", "--json", "a.json", script=script)
    assert (done.returncode, done.stdout) == (130, "")
    assert "torchrun stopped this process" in done.stderr
    assert len(json.loads((tmp_path / "a.rank1.json").read_text())["launches"]) == 1


def test_a_pipe_keeps_its_name(jumar, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with open(reader) as pipe:
        as_rank(jumar, 1, "check", "--json", "pipe", script="")
        assert json.load(pipe)["findings"] == []
