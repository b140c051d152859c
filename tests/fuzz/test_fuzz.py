import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz import footprints
from tests.fuzz.kernels import Writer


def campaign(module, count, first=0):
    command = [sys.executable, "-m", f"tests.fuzz.{module}", str(first), str(count)]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-2000:]
    return run.stdout


def test_random_kernels_give_a_result_or_a_clean_error():
    summary = campaign("campaign", 150)
    for outcome in ("'result'", "'out-of-bounds'", "'invalid-argument'", "'source error'"):
        assert outcome in summary


def test_random_cpp_kernels_cannot_reach_the_host():
    pytest.importorskip("ziglang")
    summary = campaign("cpp_campaign", 40)
    for outcome in ("'result'", "'out-of-bounds'", "'invalid-argument'"):
        assert outcome in summary


def test_random_simt_kernels_cannot_reach_the_host():
    pytest.importorskip("ziglang")
    summary = campaign("cpp_campaign", 8, first=76)  # four of each kind
    assert "'result'" in summary and "'out-of-bounds'" in summary


def test_meanings_keep_to_their_footprints():
    assert int(campaign("footprints", 150).split()[-1]) > 100


@pytest.mark.parametrize("count", [1, 9, 33])
def test_a_formulas_comparison_writes_only_the_bytes_of_its_count(count, monkeypatch):
    monkeypatch.setenv("JUMAR_CHIP", "Ascend910B1")
    dst, src = (f"asc.LocalTensor(asc.float32, asc.TPosition.VECIN, {start}, 64)" for start in (0, 1024))
    assert footprints.judge(f"asc.adv.sign({dst}, {src}, count={count})", Writer(0), count) == footprints.LAUNCHES
