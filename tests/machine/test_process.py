"""What only a whole process shows: the disk cache, Ctrl-C and threads."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import asc
from examples.add import add
from tests.machine.support import fault, tensor_at

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "add.py")


def start(cache):
    environment = {**os.environ, "JUMAR_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, EXAMPLE], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def succeeds(process):
    output = process.communicate()[0].decode()
    assert process.returncode == 0 and output.startswith("add:") and output.count("\n") == 1, output


def test_a_shared_damaged_or_unwritable_cache_only_costs_a_compilation(tmp_path):
    cache = tmp_path / "cache"
    for process in [start(cache), start(cache)]:
        succeeds(process)
    files = sorted(cache.glob("*.o"))
    intact = {path: path.read_bytes() for path in files}
    assert len(files) > 3
    files[0].write_bytes(b"")
    files[1].write_bytes(intact[files[1]][:-40])
    files[2].write_bytes(intact[files[3]])
    files[3].write_bytes(bytes(byte ^ (index == 200) for index, byte in enumerate(intact[files[3]])))
    untouched = files[-1].stat().st_ino
    succeeds(start(cache))
    assert {path: path.read_bytes() for path in cache.glob("*.o")} == intact
    assert files[-1].stat().st_ino == untouched
    succeeds(start(files[0] / "not a folder"))


@asc.jit
def endless(y, faulty: int):
    if asc.get_block_idx() == faulty:
        tensor_at(y).set_value(-1, 0)
    while tensor_at(y).get_value(0) == 0:
        pass


@pytest.fixture
def ctrl_c_is_heard():
    """A shell starts its background jobs with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.parametrize("blocks", [1, 8])
def test_ctrl_c_stops_an_endless_kernel(blocks, ctrl_c_is_heard):
    endless[blocks](np.ones(1, np.int32), -1)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless[blocks](np.zeros(1, np.int32), -1)
    endless[blocks](np.ones(1, np.int32), -1)


def test_a_fault_ends_the_other_cores_endless_loops():
    with fault("out-of-bounds", "set_value") as caught:
        endless[8](np.zeros(1, np.int32), 5)
    assert caught.value.core == "aiv5"


@pytest.mark.parametrize("blocks", [0, -1, 65536])
def test_the_block_count_has_limits(blocks):
    with pytest.raises(ValueError, match="65535"):
        endless[blocks](np.ones(1, np.int32), -1)


def test_threads_launch_side_by_side():
    def total(seed):
        x, z = np.full(1 << 18, seed, np.float32), np.empty(1 << 18, np.float32)
        for _ in range(5):
            add(x, x, z)
        return np.unique(z).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(8))) == [[2 * seed] for seed in range(8)]


def test_importing_asc_loads_nothing_heavy():
    code = (
        "import asc, sys; print([m for m in ('torch', 'tilelang', 'rich', 'ml_dtypes', 'numba') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
