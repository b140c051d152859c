import subprocess
import sys
from pathlib import Path


def campaign(module, count):
    command = [sys.executable, "-m", f"tests.fuzz.{module}", "0", str(count)]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-2000:]
    return run.stdout


def test_random_kernels_give_a_result_or_a_clean_error():
    summary = campaign("campaign", 150)
    for outcome in ("'result'", "'out-of-bounds'", "'invalid-argument'", "'source error'"):
        assert outcome in summary


def test_meanings_keep_to_their_footprints():
    assert int(campaign("footprints", 150).split()[-1]) > 100
