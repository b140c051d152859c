import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def jumar(tmp_path):
    """Runs the command in a scratch folder; `script` is saved there as script.py first."""

    def call(*args, script=None, **variables):
        if script is not None:
            (tmp_path / "script.py").write_text(textwrap.dedent(script))
        return subprocess.run(
            [sys.executable, "-m", "jumar", *args],
            cwd=tmp_path,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            check=False,
        )

    return call


@pytest.fixture
def kernels(tmp_path):
    """A module for scripts to import. `race()` has a race, `fill(value)` has none, and `spin()` never ends."""
    path = tmp_path / "kernels.py"
    path.write_text(KERNELS)
    return path


KERNELS = """
import threading, time
import numpy as np
import asc

@asc.jit
def racing(x, spins: asc.ConstExpr):
    source = asc.GlobalTensor()
    source.set_global_buffer(x)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)
    asc.data_copy(tile, source, 64)
    asc.adds(tile, tile, 1.0, 64)
    if spins:
        source.set_value(63, 1.0)
        while source.get_value(0) == 0:
            pass

@asc.jit
def filling(y, value: asc.ConstExpr):
    out = asc.GlobalTensor()
    out.set_global_buffer(y)
    out.set_value(0, value)

def race(*ignored):
    racing[1](np.zeros(64, np.float32), False)

def spin():
    x = np.zeros(64, np.float32)
    def announce():
        while not x[63]:
            time.sleep(0.01)
        time.sleep(0.2)
        print("spinning", flush=True)
    threading.Thread(target=announce, daemon=True).start()
    racing[1](x, True)

def fill(value=1):
    filling[1](np.zeros(1, np.int32), value)
"""
