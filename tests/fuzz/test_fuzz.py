import subprocess
import sys
from pathlib import Path


def test_random_kernels_give_a_result_or_a_clean_error():
    command = [sys.executable, "-m", "tests.fuzz.campaign", "0", "150"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-2000:]
    for outcome in ("'result'", "'out-of-bounds'", "'invalid-argument'", "'source error'"):
        assert outcome in run.stdout
